"""One MCP server: started at first use, kept for the next, and started again if it has died."""

import asyncio
import json
import time
from importlib import import_module
from typing import TYPE_CHECKING, Any

from adapters.mcp.entries import Entry
from bot.calls.toolbox import fenced
from bot.ports.evidence import EvidenceError, UnavailableError
from bot.ports.model import Tool

if TYPE_CHECKING:
    from mcp import types

    from adapters.mcp.connection import Connection

START_SECONDS = 20
CALL_SECONDS = 30
REST_SECONDS = 60  # after a failed start, so that a dead server does not hold up every answer
_CLOSE_SECONDS = 3
_SCHEMA_CHARS = 20_000
_COMPLAINT_CHARS = 1000
_REFUSED_AT_THE_TOP = ("oneOf", "anyOf", "allOf", "$schema")  # by models' APIs, which then refuse the whole request


class ServerError(UnavailableError):
    def __init__(self, name: str, fault: str) -> None:
        super().__init__(f"The MCP server {name} {fault}, so I went on without it.")
        self.fault = fault


class McpServer:
    def __init__(self, entry: Entry, *, shows_errors: bool = False) -> None:
        self.entry = entry
        self._shows_errors = shows_errors
        self._connections: list[Connection] = []  # the last is the current one, and the others are ending

    async def listed(self) -> list["types.Tool"]:
        """All that it has, allowed or not."""
        return (await self._connected()).tools

    async def tools(self) -> list[Tool]:
        allowed = {tool.name: tool for tool in await self.listed() if tool.name in self.entry.tools and is_usable(tool)}
        if not allowed:
            raise ServerError(self.entry.name, "has none of the tools that mcp.json allows")
        return [Tool(name, tool.description or "", _schema(tool)) for name, tool in sorted(allowed.items())]

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        if tool not in self.entry.tools:
            raise EvidenceError(f"That tool of {self.entry.name} is not allowed.")
        connection = await self._connected()
        from adapters.mcp.connection import ExpiredError

        try:
            async with asyncio.timeout(CALL_SECONDS):
                try:
                    text, has_failed = await connection.call(tool, arguments)
                except ExpiredError:
                    connection = await self._connected()
                    text, has_failed = await connection.call(tool, arguments)
        except TimeoutError:
            connection.end("was too slow")  # it may be stuck for good
            raise ServerError(self.entry.name, f"did not answer within {CALL_SECONDS} seconds") from None
        except ConnectionError:
            raise ServerError(self.entry.name, connection.fault) from None
        if has_failed:
            raise EvidenceError(f"{self.entry.name} reports an error:\n{fenced(text[:_COMPLAINT_CHARS])}")
        return text

    async def close(self) -> None:
        for connection in self._connections:
            connection.end("has been shut down")
        if tasks := [connection.task for connection in self._connections]:
            for stuck in (await asyncio.wait(tasks, timeout=_CLOSE_SECONDS))[1]:
                stuck.cancel()

    async def _connected(self) -> "Connection":
        if not self._connections:  # the SDK takes a second to import
            await asyncio.to_thread(import_module, "adapters.mcp.connection")
        from adapters.mcp.connection import Connection

        last = self._connections[-1] if self._connections else None
        if not last or (last.fault and (last.has_started or time.monotonic() > last.ended_at + REST_SECONDS)):
            last = Connection(self.entry, START_SECONDS, self._shows_errors)
            self._connections = [*(each for each in self._connections if not each.task.done()), last]
        await last.settled.wait()
        if last.fault:
            raise ServerError(self.entry.name, last.fault)
        return last


def is_usable(tool: "types.Tool") -> bool:
    return len(json.dumps(tool.input_schema)) <= _SCHEMA_CHARS


def _schema(tool: "types.Tool") -> dict[str, Any]:
    return {key: value for key, value in tool.input_schema.items() if key not in _REFUSED_AT_THE_TOP} | {
        "type": "object"
    }
