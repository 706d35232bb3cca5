"""Writes an answer of the Claude server as server-sent events."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterable
from dataclasses import astuple, is_dataclass

from aiohttp import web

from bot.ports.model import Usage
from tests.servers.claude_answers import (
    CutOff,
    Dropped,
    EndsEarly,
    ErrorInStream,
    Hang,
    Refusal,
    Searched,
    Stream,
    UseTools,
)
from tests.servers.claude_rules import signature, tokens_in

THINKING = "Let me work this out."
CHUNK_CHARS = 40
_ids = itertools.count(1)


class Message:
    def __init__(self, request, call, end_of_prompt, read, written):
        self._request, self._call = request, call
        self._response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        self._prompt_digest = end_of_prompt.through
        self._input = (end_of_prompt.tokens - read - written, read, written)
        self._pending = []
        self._index = -1
        self._output = THINKING
        self._searches = 0

    async def send(self, answer):
        fresh, read, written = self._input
        usage = {"input_tokens": fresh, "cache_read_input_tokens": read, "cache_creation_input_tokens": written}
        message = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "model": self._call.model}
        self._event("message_start", message={**message, "content": [], "usage": {**usage, "output_tokens": 1}})
        self._event("ping")
        self._block(
            {"type": "thinking", "thinking": "", "signature": ""},
            {"type": "thinking_delta", "thinking": THINKING},
            {"type": "signature_delta", "signature": signature(self._prompt_digest, THINKING)},
        )
        if reason := await self._content(answer):
            output = tokens_in(self._output)
            usage = {"output_tokens": output, "server_tool_use": {"web_search_requests": self._searches}}
            delta = {"stop_reason": reason, "stop_sequence": None}
            if isinstance(answer, Refusal):
                delta["stop_details"] = {"type": "refusal", "category": answer.category, "explanation": None}
            self._event("message_delta", delta=delta, usage=usage)
            self._event("message_stop")
            self._call.usage = Usage(self._call.model, fresh, output, read, written, self._searches)
        await self._flush()
        return self._response

    async def _content(self, answer):
        """Returns the stop reason, or None if the stream fails."""
        match answer:
            case UseTools(calls=calls):
                for name, arguments in calls:
                    self._tool("tool_use", name, arguments)
                return "tool_use"
            case Searched(text, pages):
                self._search(pages)
                return "pause_turn" if text is None else await self._content(text)
            case Refusal(text):
                await self._text([text])
                return "refusal"
            case CutOff(text, reason):
                await self._text([text])
                return reason
            case ErrorInStream() | EndsEarly() | Dropped() | Hang():
                return await self._text([answer.text, answer])
            case Stream(chunks):
                return await self._text(chunks)
            case dict():
                return await self._content(json.dumps(answer, ensure_ascii=False))
            case str():
                return await self._text(answer[at : at + CHUNK_CHARS] for at in range(0, len(answer), CHUNK_CHARS))
        raise TypeError(f"not an answer: {answer!r}")

    async def _text(self, chunks):
        self._open({"type": "text", "text": ""})
        is_live = isinstance(chunks, AsyncIterable)
        async for chunk in chunks if is_live else one_by_one(chunks):
            if not isinstance(chunk, str):
                return await self._fail(instance_of(chunk))
            self._output += chunk
            self._event("content_block_delta", index=self._index, delta={"type": "text_delta", "text": chunk})
            if is_live:
                await self._flush()
        self._event("content_block_stop", index=self._index)
        return "end_turn"

    async def _fail(self, fault):
        if isinstance(fault, ErrorInStream):
            self._event("error", error={"type": fault.type, "message": "The stream failed."})
        await self._flush()
        if isinstance(fault, Dropped):
            self._request.transport.close()
        if isinstance(fault, Hang):
            await asyncio.Event().wait()

    def _tool(self, kind, name, arguments):
        if name not in self._call.tools or self._call.must_answer:
            raise ValueError(f"the model may not call {name} in this request")
        text, call_id = json.dumps(arguments), f"toolu_{next(_ids)}"
        self._output += text
        deltas = ({"type": "input_json_delta", "partial_json": part} for part in ("", text[:5], text[5:]))
        self._block({"type": kind, "id": call_id, "name": name, "input": {}}, *deltas)
        return call_id

    def _search(self, pages):
        self._searches += 1
        call_id = self._tool("server_tool_use", "web_search", {"query": "a query"})
        results = [
            {"type": "web_search_result", "url": url, "title": title, "encrypted_content": "b3BhcXVl"}
            for url, title in (astuple(page) if is_dataclass(page) else page for page in pages)
        ]
        self._block({"type": "web_search_tool_result", "tool_use_id": call_id, "content": results})

    def _open(self, block):
        self._index += 1
        self._event("content_block_start", index=self._index, content_block=block)

    def _block(self, block, *deltas):
        self._open(block)
        for delta in deltas:
            self._event("content_block_delta", index=self._index, delta=delta)
        self._event("content_block_stop", index=self._index)

    def _event(self, kind, **fields):
        self._pending.append(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n")

    async def _flush(self):
        if not self._response.prepared:
            await self._response.prepare(self._request)
        if self._pending:
            await self._response.write("".join(self._pending).encode())
            self._pending.clear()


async def one_by_one(chunks):
    for chunk in chunks:
        yield chunk


def instance_of(answer):
    """A test may name a fault without calling it."""
    return answer() if isinstance(answer, type) else answer
