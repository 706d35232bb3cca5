"""Passes what other processes commit to this one's listeners, over the connection that also holds its claims."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Self

from psycopg import AsyncConnection

from storage.postgres.database import LANES, Postgres
from storage.postgres.locks import AlreadyRunningError, Claim, stake
from storage.sql import Signals, StorageError

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1


class Listener:
    def __init__(self, database: Postgres, channel: str, claims: Sequence[Claim] = ()) -> None:
        self._database = database
        self._channel = channel
        self._claims = claims
        self._connection: AsyncConnection | None = None
        self._backend = 0

    async def __aenter__(self) -> Self:
        """For a process that must hold its claims before it does anything. Otherwise `run` connects."""
        await self._connect()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._disconnect()

    async def run(self, make_up_for_gap: Callable[[], Awaitable[None]]) -> None:
        """Ends only if another process has taken a claim while the connection was lost."""
        while True:
            try:
                if not (connection := self._connection):
                    connection = await self._connect()
                    log.info("Listening to %s", self._database.server.name)
                    await make_up_for_gap()
                await self._pass_on(connection)
            except AlreadyRunningError:
                raise
            except StorageError as error:
                log.warning("%s", error)
                if not await self._disconnect():
                    await asyncio.sleep(_RETRY_SECONDS)

    async def _pass_on(self, connection: AsyncConnection) -> None:
        with self._database.server.explained():
            async for note in connection.notifies():
                sender, _, key = note.payload.partition(" ")
                if sender != self._database.sender:
                    signals = Signals(lanes={key}) if self._channel == LANES else Signals(woken={key: 0})
                    self._database.tell_listeners(signals)

    async def _connect(self) -> AsyncConnection:
        server = self._database.server
        connection = await server.connect()
        try:
            with server.explained():
                query = "SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = %s"
                if (await connection.execute(query, [self._backend])).rowcount:
                    raise StorageError(f"Waiting for {server.name} to notice that our last connection is gone.")
                self._backend = connection.info.backend_pid
                for claim in self._claims:
                    await stake(connection, claim)
                await connection.execute(f"LISTEN {self._channel}".encode())
        except BaseException:
            await connection.close()
            raise
        self._connection = connection
        return connection

    async def _disconnect(self) -> bool:
        connection, self._connection = self._connection, None
        if connection:
            await connection.close()
        return connection is not None
