"""A host that only records, and a bot made of it and the adapter."""

import asyncio
import itertools
import time

from bot.events import Place
from bot.posts import Speaker

DMITRI = Speaker("dmitri", "Dmitri", "Staff Backend Engineer")


class Clock:
    def __init__(self):
        self.ahead = 0

    def __call__(self):
        return time.time() + self.ahead


class RecordingHost:
    def __init__(self):
        self.events = []
        self.logins = []
        self.refuse = None
        self.private = False
        self.souls = []
        self.storing = None  # awaited with each event, before it counts as stored

    def refusal(self, event):
        return self.refuse

    def answers_privately(self, command):
        return self.private

    def suggest_souls(self, typed):
        return [soul for soul in self.souls if typed in soul[0]]

    async def receive(self, event):
        if self.storing:
            await self.storing(event)
        self.events.append(event)

    async def connecting(self, platform):
        self.logins.append(f"connecting {platform}")

    async def connected(self, platform):
        self.logins.append(f"connected {platform}")

    def hearing(self, platform, is_up):
        self.is_up = is_up

    async def event(self, event_id):
        await until(lambda: any(getattr(event, "id", "") == event_id for event in self.events))
        return next(event for event in self.events if getattr(event, "id", "") == event_id)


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


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.001)
