"""The running bot: the `Host` that adapters talk to, and the tasks that keep it going."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from bot.catch_up import catch_up_platform, fall_behind
from bot.commands.parsing import answers_privately
from bot.delivery import Delivery
from bot.engine import Engine
from bot.errors import SetupError
from bot.events import Command, Event, Place
from bot.intake import Intake
from bot.ports.chat import Chat, ChatError
from bot.scheduler import LocalScheduler, Scheduler
from bot.services import Services
from panel_agents.pause import DAY, HOUR
from souls.matching import suggest
from storage.sql import DamagedError, StorageError

log = logging.getLogger(__name__)

# Discord resets a token after 1,000 logins in a day. These allow 300 + 86,400 / 150 = 876.
FREE_LOGINS = 300
SECONDS_BETWEEN_LATER_LOGINS = 150
# These add up to 8.5 s, inside the 10 s that a service manager commonly allows.
DRAIN_CALLS_SECONDS = 5.5
DRAIN_POSTS_SECONDS = 2
_HANG_UP_SECONDS = 0.5
_LONGEST_CLOSE = 5
_LONGEST_RECONNECT = 60
_SETTLED_POLL = 0.02


class Greenroom:
    def __init__(self, services: Services, scheduler: Callable[[Services, Engine], Scheduler] = LocalScheduler) -> None:
        self.services = services
        engine = Engine(services)
        self.scheduler = scheduler(services, engine)
        self.delivery = Delivery(services)
        self.listening = dict.fromkeys(services.chats, False)
        self._intake = Intake(services, engine)
        self._catching_up: dict[str, asyncio.Task[None]] = {}
        self._broken: set[str] = set()

    async def run(self, stop: asyncio.Event) -> None:
        """Until `stop` is set, a platform's input ends, or something happens that only the operator can fix."""
        for platform in self.services.chats:
            await fall_behind(self.services, platform)
        duties: list[Coroutine[Any, Any, Any]] = [stop.wait(), self.scheduler.run(), self.delivery.run(), self._prune()]
        tasks = [asyncio.create_task(duty) for duty in (*duties, *map(self._serve, self.services.chats.values()))]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        finally:
            await self._shut_down([*tasks, *self._catching_up.values()], may_drain=stop.is_set())

    async def _shut_down(self, tasks: list[asyncio.Task[Any]], may_drain: bool) -> None:
        """A platform that has gone silent is not waited for. What is cut short is finished after the next start."""
        log.info("Stopping")
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=_HANG_UP_SECONDS)
        await self.scheduler.drain(DRAIN_CALLS_SECONDS if may_drain else 0)
        await self.delivery.drain(DRAIN_POSTS_SECONDS if may_drain else 0)
        tasks += [asyncio.create_task(chat.close()) for chat in self.services.chats.values()]
        await asyncio.wait(tasks, timeout=_HANG_UP_SECONDS if may_drain else _LONGEST_CLOSE)
        while running := [task for task in tasks if task.cancel()]:
            await asyncio.wait(running, timeout=_SETTLED_POLL)
        await asyncio.gather(*tasks, return_exceptions=True)

    async def health(self) -> dict[str, bool]:
        try:
            async with asyncio.timeout(5), self.services.database.reading() as tx:
                await tx.conversations.get("")
        except (StorageError, TimeoutError):
            return {"database": False, **self.listening}
        return {"database": True, **self.listening}

    def refusal(self, event: Event) -> str | None:
        return self._intake.refusal(event)

    def answers_privately(self, command: Command) -> bool:
        return answers_privately(command)

    def suggest_souls(self, typed: str) -> list[tuple[str, str]]:
        words = {"random": "Let chance pick", "show all": "List every soul", "off": "Detach the soul"}
        choices = [(word, hint) for word, hint in words.items() if word.startswith(typed.strip().lower())]
        souls = suggest(typed, self.services.catalog.all(), 25 - len(choices))
        return [*choices, *((soul.name, soul.promise) for soul in souls)]

    async def receive(self, event: Event) -> None:
        await self._intake.receive(event)

    async def connecting(self, platform: str) -> None:
        while True:
            now = self.services.clock()
            async with self.services.database.transaction() as tx:
                logins = await tx.logins.since(platform, now - DAY)
                wait = logins[-1] + SECONDS_BETWEEN_LATER_LOGINS - now if len(logins) >= FREE_LOGINS else 0
                if wait <= 0:
                    await tx.logins.add(platform, now)
                    return
            log.warning("%d logins to %s in a day; waiting %d s before the next", len(logins), platform, wait)
            await asyncio.sleep(wait)

    async def connected(self, platform: str) -> None:
        await fall_behind(self.services, platform)
        if earlier := self._catching_up.get(platform):
            earlier.cancel()
        self._catching_up[platform] = asyncio.create_task(catch_up_platform(self.services, platform))
        self.listening[platform] = True
        log.info("Connected to %s", platform)

    def hearing(self, platform: str, is_up: bool) -> None:
        self.listening[platform] = is_up

    async def settled(self, place: Place, *, gathering: bool = False) -> None:
        while not await self._is_settled(place, gathering):  # noqa: ASYNC110 - the work may be another process's
            await asyncio.sleep(_SETTLED_POLL)

    async def _is_settled(self, place: Place, gathering: bool) -> bool:
        async with self.services.database.reading() as tx:
            # In this order, since a delivery can wake the conversation and the conversation can queue a delivery.
            before = await tx.outbox.is_idle(place.key)
            state = await tx.conversations.get(place.key)
            if not (before and await tx.outbox.is_idle(place.key)):
                return False
        if not state or state.due_at is None:
            return True
        return state.due_at > self.services.clock() and (gathering or not state.gathering)

    async def _serve(self, chat: Chat) -> None:
        """One platform's trouble leaves the others running."""
        loop, wait = asyncio.get_running_loop(), 1.0
        while True:
            began = loop.time()
            try:
                await chat.open()
                self.services.opened[chat.platform].set()
                await chat.listen(self)
                return
            except DamagedError:
                raise
            except SetupError as error:
                self._broken.add(chat.platform)
                if self._broken == self.services.chats.keys():
                    raise
                log.error("%s is off until this is fixed and Greenroom is restarted: %s", chat.platform, error)
                wait = float("inf")
            except (ChatError, StorageError) as error:
                log.warning("%s: %s", chat.platform, error)
            except Exception:
                log.exception("The connection to %s failed", chat.platform)
            self.listening[chat.platform] = False
            self.services.opened[chat.platform].clear()
            try:
                await chat.close()
            except Exception:
                log.exception("The connection to %s did not close", chat.platform)
            await (asyncio.Event().wait() if wait == float("inf") else asyncio.sleep(wait))
            wait = 1 if loop.time() - began > 2 * _LONGEST_RECONNECT else min(wait * 2, _LONGEST_RECONNECT)

    async def _prune(self) -> None:
        while True:
            if days := self.services.settings.retention_days:
                try:
                    async with self.services.database.transaction() as tx:
                        await tx.erasure.prune(self.services.clock() - days * DAY)
                except StorageError as error:
                    log.error("Could not prune: %s", error)
            await asyncio.sleep(HOUR)
