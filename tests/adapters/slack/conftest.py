import asyncio
import itertools
import time
from contextlib import suppress

import pytest

from bot.ports.events import Place
from tests.platforms.host import RecordingHost
from tests.platforms.slack import SlackDriver
from tests.servers.slack.workspace import TEAM
from tests.stage.stage import until


class Rig:
    """An open adapter, the people's side of its Slack, and one channel."""

    def __init__(self):
        self.skew = 0
        self.people = SlackDriver(lambda: time.time() + self.skew)
        self.server = self.people.server
        self.host = RecordingHost()
        self.listening = None
        self._keys = (f"key-{number}" for number in itertools.count())

    async def start(self):
        await self.people.start()
        self.room = await self.people.channel("general")
        self.channel = self.server.workspace.channels[self.room.channel]
        self.chat = self.people.adapter()
        await self.chat.open()

    async def listen(self):
        self.listening = asyncio.create_task(self.chat.listen(self.host))
        await self.people.online()

    async def hang_up(self):
        if self.listening and not self.listening.done():
            self.listening.cancel()
            with suppress(asyncio.CancelledError):
                await self.listening
        await self.chat.close()

    async def restart(self):
        await self.hang_up()
        await until(lambda: not self.server.sockets.links)
        self.chat = self.people.adapter()
        await self.chat.open()
        await self.listen()

    def place(self, room=None):
        room = room or self.room
        return Place("slack", TEAM, room.channel, room.thread, direct=room.channel.startswith("D"))

    async def thread(self):
        return await self.people.thread(await self.people.say(self.room, "Maya", "root"))

    async def post(self, post, room=None):
        """Sends every part, and returns what appeared."""
        room = room or self.room
        before = len(self.people.messages(room))
        for part in self.chat.parts(post):
            await self.chat.send(self.place(room), part, next(self._keys))
        return self.people.messages(room)[before:]

    def blocks(self, seen):
        return self.people.stored(seen).versions[-1]["blocks"]

    async def heard(self):
        """The host's events, once every envelope is acknowledged."""
        await until(lambda: not self.server.sockets.unacknowledged)
        return self.host.events


@pytest.fixture
async def slack():
    rig = Rig()
    await rig.start()
    yield rig
    await rig.hang_up()
    await rig.people.stop()


@pytest.fixture
async def live(slack):
    await slack.listen()
    return slack
