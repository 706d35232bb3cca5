"""Connecting to PostgreSQL, and saying what went wrong in words that hold no password and no stored text."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg import AsyncConnection
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.types.numeric import IntLoader
from psycopg_pool import AsyncConnectionPool, PoolTimeout

from storage.sql import DamagedError, StorageError

_SETTING = "GREENROOM_DATABASE_URL"
# A peer that vanishes is noticed within half a minute, not the system's two hours.
_UNLESS_GIVEN = {
    "application_name": "greenroom",
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_SESSION = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
# SQLSTATEs that say nothing about the statement: connection, read-only standby, idle too long, login, no such database,
# deadlock or serialisation, no privilege, out of resources, lock not available, shutdown or cancellation, I/O.
_NOT_OUR_FAULT = ("08", "25006", "25P03", "28", "3D", "3F", "40", "42501", "53", "55", "57", "58")
_CORRUPT = ("XX001", "XX002")


class _Pool(AsyncConnectionPool):
    """Our one use of psycopg's internals: that the pool's `connection()` goes through `getconn`."""

    async def getconn(self, timeout: float | None = None) -> AsyncConnection:
        """On Python 3.11 the pool loses a cancellation that comes with the connection, and the task runs on."""
        task = asyncio.current_task()
        assert task
        cancellations = task.cancelling()
        connection = await super().getconn(timeout)
        if task.cancelling() > cancellations:
            await self.putconn(connection)
            raise asyncio.CancelledError
        return connection


class Server:
    def __init__(self, url: str, patience: float) -> None:
        """A transaction left idle for `patience` seconds is ended, so that a frozen process keeps no lock."""
        given = _parse(url)
        self.name = f"the PostgreSQL database {given.get('dbname', '')}".rstrip()
        self._password = given.get("password", "")
        self._conninfo = make_conninfo("", **(_UNLESS_GIVEN | given | {"client_encoding": "UTF8"}))
        self._session = f"{_SESSION}; SET idle_in_transaction_session_timeout = {round(patience * 1000)}"

    async def connect(self) -> AsyncConnection:
        with self.explained():
            connection = await AsyncConnection.connect(self._conninfo)
            try:
                await self._configure(connection)
            except BaseException:
                await connection.close()
                raise
        return connection

    def pool(self, size: int) -> AsyncConnectionPool:
        # Giving up on a reconnection early keeps the pool's back-off short; the next request starts another.
        return _Pool(
            self._conninfo,
            min_size=1,
            max_size=size,
            open=False,
            configure=self._configure,
            timeout=10,
            reconnect_timeout=2,
        )

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Trouble that is worth another try becomes `StorageError`. A fault in a statement stays the bug that it is."""
        try:
            yield
        except PoolTimeout:
            raise StorageError(f"No connection to {self.name} came free. Check that the server is running.") from None
        except psycopg.Error as error:
            state = error.sqlstate or ""
            if state in _CORRUPT:
                raise DamagedError(f"There is damage in {self.name}. Restore a backup.") from None
            is_lost = not state and isinstance(error, psycopg.OperationalError | psycopg.InterfaceError)
            if not (is_lost or state.startswith(_NOT_OUR_FAULT)):
                raise
            # The lines after the first can quote a row.
            cause = error.diag.message_primary or str(error).partition("\n")[0]
            cause = " ".join((cause.replace(self._password, "[secret]") if self._password else cause).split())
            fix = "Nothing of it was written" if state.startswith("40") else f"Check the server, and {_SETTING}"
            raise StorageError(f"Cannot use {self.name}: {cause.rstrip('.')}. {fix}.") from None

    async def _configure(self, connection: AsyncConnection) -> None:
        await connection.set_autocommit(True)
        connection.adapters.register_loader("numeric", IntLoader)  # the type of a SUM of integers
        await connection.execute(self._session.encode())


def _parse(url: str) -> dict[str, str]:
    problem = StorageError(
        f"{_SETTING} is not a PostgreSQL URL. Write postgresql://user:password@host/database, "
        "with any @ / ? or % in the password percent-encoded."
    )
    # libpq would take part of such a password for the host or the database, which errors name.
    login, _, _ = url.partition("://")[2].rpartition("@")
    if not url.startswith(("postgresql://", "postgres://")) or (":" in login and any(sign in login for sign in "@/?")):
        raise problem
    try:
        return {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, ValueError):
        raise problem from None
