"""Many tasks' transactions on one SQLite connection, with one sync to disk for all that are waiting.

Transactions take turns, each as a savepoint inside a shared one: the group. None returns before everything that it
wrote or saw is on disk, and if a group is lost, every transaction in it fails.

A statement on an index takes less time than handing it to a thread, so it runs on the event loop. Commits and bulk
work run on aiosqlite's thread.
"""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NoReturn, cast

import aiosqlite

from storage.sql import Dialect, Row, Signals, Sql, StorageError, Value, storable
from storage.sqlite.errors import explanation
from storage.sqlite.turns import Turns, uninterrupted

log = logging.getLogger(__name__)

BUSY_SECONDS = 5


class _Group:
    def __init__(self) -> None:
        self.ended = asyncio.Event()
        self.failure: Exception | None = None

    async def wait(self) -> None:
        """Puts off a cancellation until the group has ended."""
        cancellation = None
        while not self.ended.is_set():
            try:
                await self.ended.wait()
            except asyncio.CancelledError as error:
                cancellation = error
        if error_to_raise := cancellation or self.failure:
            raise error_to_raise


class Writer:
    def __init__(self, path: Path, connection: sqlite3.Connection, thread: aiosqlite.Connection) -> None:
        """`thread` drives the same `connection`. Only whoever has the turn uses either."""
        self._path = path
        self._connection = connection
        self._thread = thread
        self._turns = Turns()
        self._group: _Group | None = None
        self._commits: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def transaction(self, signals: Signals, *, is_bulk: bool = False) -> AsyncIterator[Sql]:
        """One that is cancelled in its block is undone. Past its block it commits, and is cancelled after that."""
        async with self._turns.take(signals.urgent):
            joined, member = self._group, _Member(self, signals, is_bulk)
            try:
                yield member
                member.keep()
            except BaseException:
                member.undo()
                raise
            finally:
                if (group := self._group) and (signals.urgent or group is not joined):
                    self._queue_commit(group, signals.urgent)
        if group:
            await group.wait()

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        """For what cannot run inside a transaction."""
        async with self._turns.take(urgent=False):
            await uninterrupted(asyncio.create_task(self._commit()))
            yield

    def run(self, statement: str, values: Sequence[Value] = ()) -> list[Row]:
        try:
            return self._connection.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            self._fail(error)

    async def run_in_thread(self, statement: str, values: Sequence[Value] = ()) -> list[Row]:
        try:
            return cast(list[Row], await self._thread.execute_fetchall(statement, values))
        except sqlite3.Error as error:
            self._fail(error)
        except asyncio.CancelledError:
            # The thread cannot be called back. It works in order, so it is free once it has answered this.
            await uninterrupted(asyncio.create_task(self._thread.execute_fetchall("SELECT 1")))
            if not self._connection.in_transaction:
                self._end_group(StorageError("A write to the database was interrupted."))
            raise

    async def empty_log(self) -> bool:
        """For whoever is `alone`. False if another program is reading, which nobody waits for."""
        self.run("PRAGMA busy_timeout = 0")
        try:
            ((is_busy, _, _),) = await self.run_in_thread("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self.run(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
        return not is_busy

    async def begin(self) -> _Group:
        if self._group is None:
            self._group = _Group()
            self.run("PRAGMA busy_timeout = 0")
            with suppress(sqlite3.Error):
                self._connection.execute("BEGIN IMMEDIATE")
            self.run(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
            if not self._connection.in_transaction:  # another program is writing, and the loop must not wait for it
                await self.run_in_thread("BEGIN IMMEDIATE")
        return self._group

    def abandon(self, failure: Exception) -> None:
        log.debug("Rolling back a group of transactions after %s", type(failure).__name__)
        self._end_group(failure)
        self._connection.rollback()

    def _fail(self, error: sqlite3.Error) -> NoReturn:
        plain = explanation(self._path, error)
        # After some failures, such as a full disk, SQLite has rolled back more than the statement.
        if not self._connection.in_transaction:
            self._end_group(plain or error)
        if plain:
            raise plain from error
        raise error

    def _queue_commit(self, group: _Group, urgent: bool) -> None:
        """It takes a turn like any other, so those that are waiting now get into the group."""

        def ended(commit: asyncio.Task[None]) -> None:
            self._commits.discard(commit)
            if commit.cancelled() and group is self._group:  # by a loop that is shutting down; its members still wait
                self._queue_commit(group, urgent)

        self._commits.add(commit := asyncio.create_task(self._commit_in_turn(group, urgent)))
        commit.add_done_callback(ended)

    async def _commit_in_turn(self, group: _Group, urgent: bool) -> None:
        async with self._turns.take(urgent):
            if group is self._group:
                await self._commit()

    async def _commit(self) -> None:
        if not self._group:
            return
        try:
            await self.run_in_thread("COMMIT")
        except Exception as error:
            self.abandon(error)
            return
        self._end_group(None)

    def _end_group(self, failure: Exception | None) -> None:
        if group := self._group:
            self._group, group.failure = None, failure
            group.ended.set()


class _Member:
    """One transaction. It needs no group until it first writes."""

    dialect: Dialect = "sqlite"
    for_update = ""  # one transaction runs at a time

    def __init__(self, writer: Writer, signals: Signals, is_bulk: bool) -> None:
        self._writer = writer
        self._is_bulk = is_bulk
        self._signals = signals
        self._group: _Group | None = None

    async def __call__(self, statement: str, /, *values: Value) -> list[Row]:
        self._expect_group_alive()
        if not (self._group or statement.startswith("SELECT")):
            group = await self._writer.begin()
            self._writer.run("SAVEPOINT member")
            self._group = group
        if self._is_bulk or self._signals.is_bulk:
            return await self._writer.run_in_thread(statement, storable(values))
        return self._writer.run(statement, storable(values))

    def keep(self) -> None:
        self._expect_group_alive()
        if self._group:
            self._writer.run("RELEASE member")

    def undo(self) -> None:
        if self._group and not self._group.failure:
            try:
                self._writer.run("ROLLBACK TO member")
                self._writer.run("RELEASE member")
            except Exception as error:
                self._writer.abandon(error)

    def _expect_group_alive(self) -> None:
        if self._group and self._group.failure:
            raise self._group.failure
