"""Runs `advance` for Procrastinate's jobs.

A job is never retried. A conversation stays due until its work is done, and every worker gives a new job to those
that are due and have none; that one rule covers timers, failures and shutdowns.
"""

import asyncio
import logging
from contextlib import AsyncExitStack, aclosing, suppress
from typing import NamedTuple

from procrastinate import App, JobContext, PsycopgConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job

from bot.config import logs
from bot.conversation.services import Services
from bot.runtime.engine import Engine
from storage.database import Transaction
from storage.postgres import jobs as postgres_jobs
from storage.postgres.database import WOKEN, Postgres, TakenOverError, current_job
from storage.postgres.listener import Listener
from storage.sql import DamagedError, Signals, StorageError

log = logging.getLogger(__name__)

# A conversation that waits for the model costs a coroutine, so there is room for every one of them to be slow.
CONVERSATIONS_AT_ONCE = 1000
# Procrastinate announces a new job, but not that the one ahead of it has let go of their lock.
_POLL_SECONDS = 0.25
_ROUND_SECONDS = 1
_AFTER_TROUBLE_SECONDS = 1
_AFTER_BUG_SECONDS = 5
_HEARTBEATS_PER_TIMEOUT = 5
# Its own connections, so that a heartbeat never queues behind a transaction.
_QUEUE_POOL_SIZE = 3


class _Advance(NamedTuple):
    task: asyncio.Task[None]
    nudge: asyncio.Event


class Worker:
    def __init__(self, services: Services, database: Postgres, engine: Engine) -> None:
        self._services = services
        self._database = database
        self._engine = engine
        self._timeout = services.settings.worker_timeout
        self._advancing: dict[str, _Advance] = {}
        self._next_round = 0.0
        self._hurry = asyncio.Event()
        self._damage: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._grace = 0.0

    async def run(self) -> None:
        """Until it is cancelled, or the database is damaged."""
        self._database.listeners.append(self._on_commit)
        try:
            async with aclosing(Listener(self._database, WOKEN)) as listener, AsyncExitStack() as ending:
                tasks = [asyncio.create_task(duty) for duty in (listener.run(self._nudge_all), self._stay_at_work())]
                # Listening ends last, so that a `stop` is heard while calls are finished. It ends even if we are
                # cancelled again, or it would go on waiting on a closed socket whose number another has taken.
                for task in tasks:
                    ending.push_async_callback(_end, task)
                done, _ = await asyncio.wait([*tasks, self._damage], return_when=asyncio.FIRST_COMPLETED)
                done.pop().result()
        finally:
            self._database.listeners.remove(self._on_commit)

    def drain_when_cancelled(self, seconds: float) -> None:
        """Calls in flight get so long to finish, and no other is started."""
        self._engine.draining = True
        self._grace = seconds

    def look_again(self) -> None:
        """For when the clock has jumped."""
        self._hurry.set()
        for advance in self._advancing.values():
            advance.nudge.set()

    async def _nudge_all(self) -> None:
        self.look_again()

    def _on_commit(self, signals: Signals) -> None:
        now = self._services.clock()
        for key, at in signals.woken.items():
            if at <= now and key in self._advancing:
                self._advancing[key].nudge.set()
            elif now < at < self._next_round:
                self._hurry.set()

    async def _stay_at_work(self) -> None:
        while True:
            try:
                await self._work_a_shift()
            except DamagedError:
                raise
            except (StorageError, ConnectorException) as error:
                log.warning("%s", error if isinstance(error, StorageError) else "The job queue could not be reached")
            await asyncio.sleep(_AFTER_TROUBLE_SECONDS)

    async def _work_a_shift(self) -> None:
        """One life of a Procrastinate worker. After any trouble it ends, and whatever it still held is taken over."""
        trouble = asyncio.Event()
        async with self._database.server.pool(_QUEUE_POOL_SIZE) as pool:
            app = App(connector=PsycopgConnector())
            postgres_jobs.delete_finished_jobs(app, trouble.set)
            app.task(name=postgres_jobs.TASK, pass_context=True)(self._job)
            await app.connector.open_async(pool)
            fetching = app.run_worker_async(
                queues=list(self._services.platforms.chats),
                concurrency=CONVERSATIONS_AT_ONCE,
                fetch_job_polling_interval=_POLL_SECONDS,
                update_heartbeat_interval=self._timeout / _HEARTBEATS_PER_TIMEOUT,
                stalled_worker_timeout=self._timeout,
                shutdown_graceful_timeout=self._timeout / 2,  # it sends no heartbeat meanwhile
                delete_jobs="always",
                install_signal_handlers=False,
            )
            tasks = [asyncio.create_task(duty) for duty in (fetching, self._make_rounds(app), trouble.wait())]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                done.pop().result()
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks, timeout=self._grace)
                for advance in self._advancing.values():
                    advance.task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    async def _job(self, context: JobContext, conversation: str) -> None:
        current_job.set(context.job.id)
        logs.conversation.set(conversation)
        log.debug("Advancing for job %s", context.job.id)
        if lost := self._advancing.get(conversation):  # taken over while we were silent, and now ours again
            lost.task.cancel()
        nudge = asyncio.Event()
        advance = _Advance(asyncio.create_task(self._advance(conversation, nudge)), nudge)
        self._advancing[conversation] = advance
        try:
            await advance.task
        finally:
            if self._advancing.get(conversation) is advance:
                del self._advancing[conversation]

    async def _advance(self, conversation: str, nudge: asyncio.Event) -> None:
        try:
            await self._engine.advance(conversation, nudge)
        except TakenOverError as error:
            log.warning("%s", error)
        except DamagedError as error:
            if not self._damage.done():
                self._damage.set_exception(error)
        except StorageError as error:
            log.error("%s", error)
            await asyncio.sleep(_AFTER_TROUBLE_SECONDS)
        except Exception:
            log.exception("Unexpected failure; trying again in %d s", _AFTER_BUG_SECONDS)
            await asyncio.sleep(_AFTER_BUG_SECONDS)

    async def _make_rounds(self, app: App) -> None:
        clock = self._services.clock
        while True:
            self._hurry.clear()
            self._next_round = clock() + _ROUND_SECONDS
            for job in await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=self._timeout):
                await self._take_over(job)
            async with self._database.connection(None) as sql:
                next_due = await postgres_jobs.defer_due(sql, self._services.platforms.chats.keys(), clock())
            self._next_round = min(self._next_round, next_due or self._next_round)
            with suppress(TimeoutError):
                async with asyncio.timeout(min(self._next_round - clock(), _ROUND_SECONDS)):
                    await self._hurry.wait()

    async def _take_over(self, job: Job) -> None:
        """With a new job, since a frozen worker comes back and would finish the old one under its new holder."""
        assert job.id
        assert job.lock
        signals = Signals()
        async with self._database.writing(signals, job.lock) as sql:
            if await postgres_jobs.remove(sql, job.id):
                await Transaction(sql, signals).conversations.raise_epoch(job.lock)
                signals.woken[job.lock] = 0
                log.warning("Taking %s over from a worker that has gone silent", job.lock)


async def _end(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
