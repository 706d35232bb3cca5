"""Socket Mode: connections, envelopes and their acknowledgements."""

import asyncio
import itertools
import json
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from tests.servers.slack.workspace import APP


@dataclass(eq=False)
class Envelope:
    kind: str
    payload: dict
    attempts: int = 0
    acknowledged: asyncio.Event = field(default_factory=asyncio.Event)
    on_answer: object = None  # called with the acknowledgement's payload, if it has one


@dataclass(eq=False)
class Link:
    socket: web.WebSocketResponse
    transport: asyncio.Transport
    frames: asyncio.Queue = field(default_factory=asyncio.Queue)  # keeps the order without making senders wait


class Sockets:
    def __init__(self):
        self.links = []
        self.opened = 0
        self.app_id = APP
        self.enabled = True
        self.unacknowledged = {}  # by envelope id
        self.online = asyncio.Event()
        self._all = set()
        self._tickets = set()
        self._numbers = itertools.count(1)

    def ticket(self):
        self._tickets.add(ticket := str(next(self._numbers)))
        return ticket

    def send(self, envelope):
        """With no connection the envelope is only kept, for `retry`."""
        id = f"envelope-{next(self._numbers)}"
        self.unacknowledged[id] = envelope
        if self.links:
            frame = {"type": envelope.kind, "envelope_id": id, "payload": envelope.payload}
            frame["accepts_response_payload"] = envelope.kind != "events_api"
            if envelope.kind == "events_api":
                frame |= {"retry_attempt": envelope.attempts, "retry_reason": "timeout" if envelope.attempts else ""}
            self.links[-1].frames.put_nowait(frame)
        envelope.attempts += 1
        return envelope

    def retry(self):
        """Sends again each event that was not acknowledged, as Slack does up to three times."""
        waiting, self.unacknowledged = self.unacknowledged, {}
        return [self.send(one) for one in waiting.values() if one.kind == "events_api" and one.attempts <= 3]

    def ask_to_reconnect(self, reason="refresh_requested"):
        for link in self.links:
            link.frames.put_nowait({"type": "disconnect", "reason": reason})

    def drop(self):
        self.links.clear()
        self.online.clear()
        for link in self._all:
            link.transport.abort()

    async def handle(self, request):
        if request.match_info["ticket"] not in self._tickets:
            raise web.HTTPForbidden
        self._tickets.remove(request.match_info["ticket"])
        link = Link(web.WebSocketResponse(compress=False), request.transport)
        await link.socket.prepare(request)
        self._all.add(link)
        if self.enabled:
            self.links.append(link)
            self.opened += 1
            self.online.set()
            hello = {"num_connections": len(self.links), "connection_info": {"app_id": self.app_id}}
            link.frames.put_nowait({"type": "hello", **hello})
        else:
            link.frames.put_nowait({"type": "disconnect", "reason": "link_disabled"})
        writer = asyncio.create_task(self._write(link))
        try:
            with suppress(ConnectionError):
                async for frame in link.socket:
                    if frame.type is WSMsgType.TEXT:
                        self._acknowledge(json.loads(frame.data))
        finally:
            writer.cancel()
            self._all.discard(link)
            if link in self.links:
                self.links.remove(link)
            if not self.links:
                self.online.clear()
        return link.socket

    async def _write(self, link):
        with suppress(ConnectionError):
            while True:
                await link.socket.send_json(await link.frames.get())

    def _acknowledge(self, answer):
        if envelope := self.unacknowledged.pop(answer["envelope_id"], None):
            if answer.get("payload") and envelope.on_answer:
                envelope.on_answer(answer["payload"])
            envelope.acknowledged.set()
