"""A piece of work that waits on the network between two transactions."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from bot.calls.budget import Payer
from bot.calls.caller import Line
from bot.desk import Desk, Logs, open_desk
from bot.events import Place
from bot.services import Services


class SupersededError(Exception):
    """The conversation has moved on, and no longer wants this job's result."""


@dataclass(frozen=True)
class Work:
    key: str  # the same for the same work, also after a restart
    payer: Payer
    run: Callable[["Job"], Awaitable[None]]
    fail: Callable[[Desk, str], Awaitable[None]]  # records a cause, so that the work is not planned again


class Job:
    def __init__(self, services: Services, place: Place, epoch: int, work: Work, logs: Logs) -> None:
        self.services = services
        self.place = place
        self.line = Line(services.caller, work.payer, place.key, epoch, work.key)
        self._epoch = epoch
        self._logs = logs

    @asynccontextmanager
    async def commit(self) -> AsyncIterator[Desk]:
        async with open_desk(self.services, self.place.key, self._logs) as desk:
            if desk.conversation.epoch != self._epoch:
                raise SupersededError
            yield desk
