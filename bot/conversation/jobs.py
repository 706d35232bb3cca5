"""A piece of work that waits on the network between two transactions."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bot.calls.budget import Payer
from bot.calls.client import ModelClient
from bot.conversation.locked import LockedConversation, Logs, lock_conversation
from bot.ports.events import Place
from bot.ports.model import profile_of
from bot.ports.tools import Offer, Reader
from souls.moved import keeps_old_members

if TYPE_CHECKING:
    from bot.conversation.services import Services

EvidenceSource = Callable[["Job", Reader], Awaitable[Offer]]


class SupersededError(Exception):
    """The conversation has moved on, and no longer wants this job's result."""


@dataclass(frozen=True)
class Work:
    key: str  # the same for the same work, also after a restart
    payer: Payer
    run: Callable[["Job"], Awaitable[None]]
    fail: Callable[[LockedConversation, str], Awaitable[None]]  # records a cause, so that it is not planned again


@keeps_old_members
class Job:
    """What running work may read and call. It changes the conversation only through `commit`."""

    def __init__(self, services: "Services", place: Place, epoch: int, work: Work, logs: Logs) -> None:
        self.place = place
        self.client = ModelClient(services.caller, work.payer, place.key, epoch, work.key)
        self.profile = profile_of(services.model)
        self.settings = services.settings
        self.database = services.database
        self.clock = services.clock
        self.characters = services.characters
        self.history = services.history
        self.platforms = services.platforms
        self.repositories = services.repositories
        self.sources = services.registry.sources
        self._services = services
        self._epoch = epoch
        self._logs = logs

    @asynccontextmanager
    async def commit(self) -> AsyncIterator[LockedConversation]:
        async with lock_conversation(self._services, self.place.key, self._logs) as locked:
            if locked.conversation.epoch != self._epoch:
                raise SupersededError
            yield locked
