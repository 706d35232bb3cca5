"""A bot made of the adapter and a host that only records."""

import asyncio
import itertools
import time

from bot.ports.events import Place
from bot.ports.posts import Speaker
from tests.platforms.host import RecordingHost

DMITRI = Speaker("dmitri", "Dmitri", "Staff Backend Engineer")


class Clock:
    def __init__(self):
        self.ahead = 0

    def __call__(self):
        return time.time() + self.ahead


class Bot:
    def __init__(self, driver):
        self.driver = driver
        self.host = RecordingHost()
        self.chat = self.listening = None
        self._keys = itertools.count()

    async def start(self, *, listen=True, **options):
        """Also restarts: nothing in memory is carried over."""
        await self.stop()
        self.chat = self.driver.adapter(**options)
        await self.chat.open()
        if listen:
            self.listening = asyncio.create_task(self.chat.listen(self.host))
            await self.driver.online()

    async def stop(self):
        if self.listening:
            self.listening.cancel()
            await asyncio.gather(self.listening, return_exceptions=True)
        if self.chat:
            await self.chat.close()
        self.chat = self.listening = None

    def place(self, room):
        guild = self.driver.stored(room).guild
        return Place("discord", guild.id if guild else "", room.channel, room.thread, direct=guild is None)

    async def post(self, room, post):
        parts = self.chat.parts(post)
        return [await self.chat.send(self.place(room), part, f"key-{next(self._keys)}") for part in parts]

    async def hears(self, room, who, text, **how):
        return await self.host.event((await self.driver.say(room, who, text, **how)).id)

    async def command(self, room, name="greenroom", text="status", who="Ana", **options):
        return await self.host.event((await self.driver.command(room, who, name, text, **options)).id)

    async def catches_up(self):
        """Returns once the gateway has delivered everything so far."""
        await self.hears(await self.driver.channel("elsewhere"), "Ana", "ping")
