"""Every model call passes through here: a fair turn, a reservation, the call, its bill, and another try if it helps."""

import asyncio
import hashlib
import logging
import random
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Protocol
from weakref import WeakValueDictionary

from bot.calls.budget import Budget, Payer
from bot.codec import Codec
from bot.errors import StepError
from bot.ports.model import Model, ModelError, ModelFault, Reply, Request
from bot.settings import Settings
from storage.database import Database

log = logging.getLogger(__name__)

REPLY: Codec[Reply] = Codec(Reply)
MOST_ATTEMPTS = 8


class Listener(Protocol):
    def restart(self) -> None:
        """What has been heard so far is void."""

    def hear(self, text: str) -> None: ...


@dataclass(frozen=True)
class Line:
    """One job's way to the model."""

    caller: "Caller"
    payer: Payer
    conversation: str
    epoch: int
    job: str

    async def call(
        self, purpose: str, request: Request, listener: Listener | None = None, *, once: bool = False
    ) -> Reply:
        """Raises `StepError`. A job that is run again gets the replies it has already paid for."""
        return await self.caller.call(self, purpose, request, listener, once)


class Caller:
    def __init__(
        self, settings: Settings, database: Database, model: Model, budget: Budget, clock: Callable[[], float]
    ) -> None:
        self._patience = settings.retry_seconds
        self._database = database
        self._model = model
        self._budget = budget
        self._clock = clock
        self._turns = _Turns(settings.concurrent_calls)

    async def call(self, line: Line, purpose: str, request: Request, listener: Listener | None, once: bool) -> Reply:
        digest = hashlib.sha256(repr((purpose, request)).encode(errors="replace")).hexdigest()
        loop = asyncio.get_running_loop()
        deadline = loop.time() + self._patience
        attempt, enlarged = 0, False
        while True:
            try:
                async with self._turns.take(line.payer.channel):
                    return await self._attempt(line, purpose, request, digest, listener)
            except ModelError as error:
                attempt += 1
                log.warning("%s: %s", purpose, error)
                wait = max(error.retry_after, self._patience * 2 ** (attempt - MOST_ATTEMPTS) * random.uniform(0.5, 1))
                if error.fault is ModelFault.CUT_OFF and not (once or enlarged):
                    request, enlarged = replace(request, max_tokens=request.max_tokens * 2), True
                    continue
                may_wait = attempt < MOST_ATTEMPTS and loop.time() + wait < deadline
                if once or error.fault is not ModelFault.TRANSIENT or not may_wait:
                    raise StepError(str(error)) from None
            await asyncio.sleep(wait)

    async def _attempt(
        self, line: Line, purpose: str, request: Request, digest: str, listener: Listener | None
    ) -> Reply:
        if listener:
            listener.restart()
        worst = self._model.worst_case(request)
        async with self._database.transaction() as tx:
            if kept := await tx.replies.get(line.conversation, line.job, digest):
                return REPLY.load(kept)
            reservation = await self._budget.reserve(tx, line.payer, purpose, worst, self._clock())
        try:
            reply = await self._model.complete(request, listener.hear if listener else None)
        except ModelError as error:
            if error.usage:
                async with self._database.transaction() as tx:
                    await self._budget.settle(tx, reservation, error.usage)
            raise
        async with self._database.transaction() as tx:
            await self._budget.settle(tx, reservation, reply.usage)
            await tx.replies.keep(line.conversation, line.epoch, line.job, digest, REPLY.dump(reply))
        return reply


class _Turns:
    """Caps the calls in flight. One channel can hold only a share of them, so a busy one starves no other."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._overall = asyncio.Semaphore(most)
        self._shares: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def take(self, channel: str) -> AsyncIterator[None]:
        if not self._most:
            yield
            return
        share = self._shares.setdefault(channel, asyncio.Semaphore(max(self._most // 4, 1)))
        async with share, self._overall:
            yield
