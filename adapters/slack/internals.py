"""Every use of what slack_sdk does not document. `tests/adapters/slack/test_internals.py` checks each one.

The SDK's Socket Mode client has no public way to hold one connection only. Left to reconnect, it retries a spent URL
or a revoked token for ever, takes seconds to notice a drop, and tells no listener that events may have been missed.
"""

import asyncio
import logging
import sys
from collections.abc import Callable
from typing import Any

from aiohttp import WSMsgType
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from adapters.common.network import proxy_for
from adapters.slack.api import SDK_LOG, Api, Json
from adapters.slack.faults import not_connected


class _FailureLog(logging.Logger):
    """The SDK tells only its logger why a connection could not be made."""

    def __init__(self, on_failure: Callable[[BaseException], None]) -> None:
        super().__init__(SDK_LOG.name, SDK_LOG.level)
        self._on_failure = on_failure

    def exception(self, *_: Any, **__: Any) -> None:
        if error := sys.exception():
            self._on_failure(error)


class SingleConnection(SocketModeClient):
    """The SDK's client, which here ends where it would reconnect."""

    def __init__(self, api: Api, app_token: str, heartbeat: float) -> None:
        super().__init__(app_token, SDK_LOG, api.client, auto_reconnect_enabled=False, ping_interval=heartbeat)
        self._greeted = asyncio.Event()
        self.handling: set[asyncio.Task[object]] = set()
        self.hello: Json = {}
        self.ended = asyncio.Event()
        self.reason = ""

    async def connect_to(self, url: str) -> None:
        """Returns once Slack has said hello or hung up. Raises `SlackError` if no connection could be made."""

        def give_up(error: BaseException) -> None:
            raise not_connected(error, "Slack's WebSocket") from None

        self.wss_uri = url  # or the SDK would ask for one itself, and hide Slack's refusal
        self.proxy = proxy_for(url)
        self.logger = _FailureLog(give_up)
        try:
            await self.connect()  # type: ignore[no-untyped-call]
        finally:
            self.logger = SDK_LOG
        await self._greeted.wait()

    async def monitor_current_session(self) -> None:
        """The SDK's monitor reconnects. aiohttp's heartbeat closes a silent socket, which ends `receive_messages`."""

    async def receive_messages(self) -> None:
        """The SDK's loop goes on waiting after the socket has closed."""
        socket = self.current_session
        assert socket is not None
        try:
            async for frame in socket:
                if frame.type is WSMsgType.TEXT:
                    await self.enqueue_message(frame.data)
                elif frame.type is WSMsgType.PING:
                    await socket.pong(frame.data)
        except OSError:
            pass
        # Behind what is already queued, so that Slack's own reason is read first.
        await self.enqueue_message('{"type": "disconnect"}')

    async def run_message_listeners(self, message: Json, raw_message: str) -> None:
        """The SDK answers `disconnect` by reconnecting, before any listener has seen it."""
        if message.get("type") == "hello":
            self.hello = message
            self._greeted.set()
        elif message.get("type") == "disconnect":
            self.reason = self.reason or message.get("reason", "")
            self._greeted.set()
            self.ended.set()
        elif not self.closed and (task := asyncio.current_task()):
            self.handling.add(task)
            task.add_done_callback(self.handling.discard)
            await super().run_message_listeners(message, raw_message)

    async def close(self) -> None:
        """The SDK leaves its listeners running."""
        self.closed = True
        for task in self.handling:
            task.cancel()
        await asyncio.gather(*self.handling, return_exceptions=True)
        await super().close()  # type: ignore[no-untyped-call]
