"""The WebSocket side: identify, shards, heartbeats, and resuming with replay."""

import asyncio
import json
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

DISPATCH, HEARTBEAT, IDENTIFY, RESUME, INVALID_SESSION, HELLO, HEARTBEAT_ACK = 0, 1, 2, 6, 9, 10, 11
GUILDS, GUILD_MESSAGES, DIRECT_MESSAGES, MESSAGE_CONTENT = 1, 1 << 9, 1 << 12, 1 << 15
OTHER_PRIVILEGED = 1 << 1 | 1 << 8


@dataclass(eq=False)
class Session:
    id: str
    shard: tuple
    intents: int
    outbox: asyncio.Queue | None  # frames, or a code to close with; None while the socket is away
    sequence: int = 0
    replay: deque = field(default_factory=lambda: deque(maxlen=2000))

    def serves(self, guild):
        return (int(guild.id) >> 22 if guild else 0) % self.shard[1] == self.shard[0]

    def send(self, event, text):
        self.sequence += 1
        frame = f'{{"op":{DISPATCH},"t":"{event}","s":{self.sequence},"d":{text}}}'
        self.replay.append((self.sequence, frame))
        if self.outbox:
            self.outbox.put_nowait(frame)


class Gateway:
    def __init__(self, world):
        self.world = world
        self.sessions = {}
        self.identifies = []  # the shard of each
        self.resumes = 0
        self.recommended_shards = 1
        self.repeat_events = False
        self._changed = asyncio.Event()

    def dispatch(self, event, data, guild):
        is_message = event.startswith("MESSAGE_")
        needed = (GUILD_MESSAGES if guild else DIRECT_MESSAGES) if is_message else GUILDS
        needed = 0 if event == "INTERACTION_CREATE" else needed
        for session in self.sessions.values():
            if session.serves(guild) and session.intents & needed == needed:
                hidden = is_message and guild and not session.intents & MESSAGE_CONTENT
                for _ in range(1 + self.repeat_events):
                    session.send(event, json.dumps(data | {"content": ""} if hidden else data))

    async def online(self, shards=1):
        while sum(session.outbox is not None for session in self.sessions.values()) < shards:
            self._changed.clear()
            await self._changed.wait()

    def drop(self, *, resumable, code=4000):
        for session in self.sessions.values():
            if session.outbox:
                session.outbox.put_nowait(code)
                session.outbox = None
        if not resumable:
            self.sessions.clear()

    async def serve(self, request):
        socket = web.WebSocketResponse(timeout=1)
        await socket.prepare(request)
        outbox = asyncio.Queue()
        writer = asyncio.create_task(_write(socket, outbox))
        outbox.put_nowait(json.dumps({"op": HELLO, "d": {"heartbeat_interval": 41250}}))
        session = None
        try:
            while (frame := await socket.receive()).type is WSMsgType.TEXT:
                packet = json.loads(frame.data)
                if packet["op"] == HEARTBEAT:
                    outbox.put_nowait(json.dumps({"op": HEARTBEAT_ACK}))
                elif packet["op"] not in (IDENTIFY, RESUME) or session:
                    self.world.violations.append(f"gateway: unexpected opcode {packet['op']}")
                elif packet["d"]["token"] != self.world.token:
                    outbox.put_nowait(4004)
                else:
                    session = (self._identify if packet["op"] == IDENTIFY else self._resume)(packet["d"], outbox)
                    self._changed.set()
            if session and session.outbox is outbox and frame.type is WSMsgType.CLOSE and frame.data in (1000, 1001):
                del self.sessions[session.id]
        finally:
            if session and session.outbox is outbox:
                session.outbox = None
            outbox.put_nowait(1000)
            await writer
        return socket

    def _identify(self, data, outbox):
        world = self.world
        shard = tuple(data.get("shard", (0, 1)))
        self.identifies.append(shard)
        if not 0 <= shard[0] < shard[1]:
            return outbox.put_nowait(4010)
        if data["intents"] & (OTHER_PRIVILEGED | (0 if world.content_intent else MESSAGE_CONTENT)):
            return outbox.put_nowait(4014)
        self.sessions = {id: old for id, old in self.sessions.items() if old.outbox or old.shard != shard}
        session = Session(f"session-{len(self.identifies)}", shard, data["intents"], outbox)
        self.sessions[session.id] = session
        guilds = [guild for guild in world.guilds.values() if session.serves(guild)]
        ready = {"v": 10, "user": world.bot.json(), "session_id": session.id, "shard": shard}
        ready |= {"resume_gateway_url": world.gateway_url, "application": {"id": world.application_id, "flags": 0}}
        session.send("READY", json.dumps(ready | {"guilds": [{"id": g.id, "unavailable": True} for g in guilds]}))
        for guild in guilds:
            session.send("GUILD_CREATE", json.dumps(world.guild_json(guild) | {"unavailable": False}))
        return session

    def _resume(self, data, outbox):
        session = self.sessions.get(data["session_id"])
        if session is None or session.replay[0][0] > data["seq"] + 1:
            return outbox.put_nowait(json.dumps({"op": INVALID_SESSION, "d": False}))
        self.resumes += 1
        session.outbox = outbox
        for sequence, frame in session.replay:
            if sequence > data["seq"]:
                outbox.put_nowait(frame)
        session.send("RESUMED", "{}")
        return session


async def _write(socket, outbox):
    with suppress(ConnectionError):
        while isinstance(item := await outbox.get(), str):
            await socket.send_str(item)
        await socket.close(code=item)
