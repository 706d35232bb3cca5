"""The cluster's database: the same SQL on a pool of connections, with each commit's signals sent to every process."""

import asyncio
import itertools
import json
import re
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Self
from weakref import WeakValueDictionary

import psycopg
from psycopg import AsyncConnection, AsyncRawCursor
from psycopg.pq import TransactionStatus

from storage.database import Database, Transaction
from storage.postgres.connections import Server
from storage.postgres.jobs import defer, exists
from storage.postgres.locks import channel_of, lock_for_writing
from storage.postgres.schema import expect_latest, migrate
from storage.sql import Dialect, Row, Signals, Sql, StorageError, Value, storable

POOL_SIZE = 10
WOKEN = "greenroom_woken"  # NOTIFY channels; a payload is the sender, a space, and a conversation or a lane
LANES = "greenroom_lanes"

# The Procrastinate job that the current task works for. Once that has been taken over, the task can write nothing.
current_job: ContextVar[int | None] = ContextVar("current_job", default=None)


class TakenOverError(StorageError):
    pass


class Statements:
    dialect: Dialect = "postgres"
    for_update = "FOR UPDATE"

    def __init__(self, server: Server, connection: AsyncConnection) -> None:
        self.connection = connection
        self._server = server

    async def __call__(self, statement: str, /, *values: Value) -> list[Row]:
        # Explained here, and not only as the transaction ends, so that no caller takes a deadlock for its own bug.
        with self._server.explained():
            cursor = AsyncRawCursor(self.connection)
            await cursor.execute(_numbered(statement), [int(v) if isinstance(v, bool) else v for v in storable(values)])
            return await cursor.fetchall() if cursor.rownumber is not None else []


class Postgres(Database):
    beyond_scrubbing = (
        "It is gone from the tables, but PostgreSQL keeps deleted bytes on its disk until it reuses the space, "
        "and in any archive of its log."
    )

    def __init__(self, server: Server) -> None:
        super().__init__()
        self.server = server
        self.sender = secrets.token_hex(4)
        self.clock: Callable[[], float] = time.time
        self._pool = server.pool(POOL_SIZE)
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @classmethod
    async def open(cls, url: str, *, patience: float = 0, read_only: bool = False) -> Self:
        """A reader never migrates. `patience` is how long a transaction may stand idle; 0 is for ever."""
        server = Server(url, patience)
        with server.explained():
            async with await server.connect() as connection:
                await (expect_latest if read_only else migrate)(connection, server.name)
        database = cls(server)
        await database._pool.open()
        return database

    async def close(self) -> None:
        await self._pool.close()

    def connection(self, signals: Signals | None) -> AbstractAsyncContextManager[Sql]:
        return self._begun("") if signals is None else self.writing(signals, "")

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[Transaction]:
        async with self._begun("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY") as sql:
            yield Transaction(sql, Signals())

    @asynccontextmanager
    async def writing(self, signals: Signals, conversation: str) -> AsyncIterator[Statements]:
        channel = channel_of(conversation)
        begin = f"BEGIN ISOLATION LEVEL READ COMMITTED; {lock_for_writing(channel)}"
        # Queueing here first keeps a channel that is busy or stuck to one of the pool's connections.
        async with self._turns.setdefault(channel, asyncio.Lock()), self._begun(begin) as sql:
            job = current_job.get()
            if job and not await exists(sql, job):
                raise TakenOverError("This worker was silent for too long, and another has taken the conversation.")
            yield sql
            if sql.connection.info.transaction_status is TransactionStatus.INERROR:
                raise StorageError(f"A transaction in {self.server.name} failed. Nothing of it was written.")
            await self._publish(sql, signals)

    async def _publish(self, sql: Sql, signals: Signals) -> None:
        """A wake in the future gets no job: the workers find it by its due time, and until then it costs nothing."""
        now = self.clock()
        due = [key for key, at in signals.woken.items() if at <= now]
        if due:
            await defer(sql, due)
        if notes := [(WOKEN, key) for key in due] + [(LANES, lane) for lane in signals.lanes]:
            await sql(
                "SELECT pg_notify(note ->> 0, ? || ' ' || (note ->> 1)) FROM json_array_elements(?) AS note",
                *(self.sender, json.dumps(notes)),
            )

    @asynccontextmanager
    async def _begun(self, begin: str) -> AsyncIterator[Statements]:
        """Commits on a clean exit. A connection that died while it lay in the pool costs the caller nothing."""
        with self.server.explained():
            for is_last_try in (False, True):
                async with AsyncExitStack() as stack:
                    connection = await stack.enter_async_context(self._pool.connection())
                    try:
                        await connection.execute(begin.encode(), prepare=False)
                    except psycopg.Error:
                        if is_last_try or not connection.broken:
                            raise
                        await self._pool.drain()  # the others have most likely died with it
                        continue
                    yield Statements(self.server, connection)
                    if connection.broken:
                        raise StorageError(f"The connection to {self.server.name} was lost. Nothing was written.")
                    return


@lru_cache(maxsize=512)
def _numbered(statement: str) -> bytes:
    """`?` becomes `$1`, `$2` and so on, except inside quotes."""
    numbers = itertools.count(1)
    return re.sub(r"('[^']*')|\?", lambda found: found[1] or f"${next(numbers)}", statement).encode()
