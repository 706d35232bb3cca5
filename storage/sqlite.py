"""The default database: one file, one writing process, every commit synced to disk."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Self, cast

import aiosqlite
from filelock import FileLock, Timeout

from storage.database import Database
from storage.schema import latest_version, upgrade_script
from storage.sql import DamagedError, Row, Signals, Sql, StorageError, Value, storable

# Checking reads the whole file, so a large one is left to `greenroom doctor`.
_CHECKED_AT_START_UP_TO = 64 * 2**20


class Sqlite(Database):
    for_update = ""  # one transaction runs at a time

    def __init__(self, path: Path, connection: aiosqlite.Connection, file_lock: FileLock | None) -> None:
        super().__init__()
        self.path = path
        self._connection = connection
        self._file_lock = file_lock
        self._turn = asyncio.Lock()

    @classmethod
    async def open(cls, path: Path, *, read_only: bool = False) -> Self:
        """A reader may run beside the one writer, and never migrates."""
        with _explained(path):
            file_lock = None if read_only else _claim(path)
            address = f"{_absolute(path).as_uri()}?mode={'ro' if read_only else 'rw'}"
            database = cls(path, await aiosqlite.connect(address, uri=True, isolation_level=None), file_lock)
            try:
                await (database._expect_latest() if read_only else database._prepare())
            except BaseException:
                await database.close()
                raise
        return database

    async def __call__(self, statement: str, /, *values: Value) -> list[Row]:
        return cast(list[Row], await self._connection.execute_fetchall(statement, storable(values)))

    @asynccontextmanager
    async def connection(self, signals: Signals | None) -> AsyncIterator[Sql]:
        async with self._turn:
            with _explained(self.path):
                if signals is None:
                    yield self
                    return
                try:
                    await self("BEGIN IMMEDIATE")
                    yield self
                    await self("COMMIT")
                except BaseException:
                    await self._connection.rollback()
                    raise
                if signals.erased:
                    await self("PRAGMA wal_checkpoint(TRUNCATE)")  # the log still holds what was deleted

    async def check(self) -> None:
        with _explained(self.path):
            if await self("PRAGMA quick_check(1)") != [("ok",)]:
                raise _damaged(self.path)

    async def backup(self, target: Path) -> None:
        """A consistent copy, also while another process writes. It gets its name only when it is whole."""
        partial = target.with_name(f"{target.name}.partial")
        with _explained(target):
            partial.unlink(missing_ok=True)
            partial.touch(mode=0o600)
            try:
                await self("VACUUM INTO ?", str(partial))
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)

    async def close(self) -> None:
        await self._connection.close()
        if self._file_lock:
            self._file_lock.release()

    async def _version(self) -> int:
        tables = {name for (name,) in await self("SELECT name FROM sqlite_master WHERE type = 'table'")}
        if tables and "schema_versions" not in tables:
            raise StorageError(f"{self.path} is another program's database. Move it, or set GREENROOM_HOME elsewhere.")
        return int((await self("SELECT MAX(version) FROM schema_versions"))[0][0]) if tables else 0

    async def _expect_latest(self) -> None:
        if upgrade_script("sqlite", await self._version(), str(self.path)):
            raise StorageError(f"{self.path} has an older format. Start Greenroom once to upgrade it.")

    async def _prepare(self) -> None:
        version = await self._version()
        script = upgrade_script("sqlite", version, str(self.path))
        if script or self.path.stat().st_size <= _CHECKED_AT_START_UP_TO:
            await self.check()
        if 0 < version < latest_version():
            await self.backup(self.path.with_name(f"{self.path.stem}.format-{version}.db"))
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
            await self(f"PRAGMA {pragma}")
        if script:
            await self._connection.executescript(f"BEGIN IMMEDIATE;\n{script}\nCOMMIT;")


def _absolute(path: Path) -> Path:
    return path.resolve()


def _claim(path: Path) -> FileLock:
    lock = FileLock(_absolute(path).with_suffix(".lock"), thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise StorageError(
            f"Another Greenroom is already using {path}. Stop it first, or set GREENROOM_HOME to another folder."
        ) from None
    if not path.exists():
        path.touch(mode=0o600)
    return lock


def _damaged(path: Path) -> DamagedError:
    return DamagedError(f"{path} is damaged, and has been left as it is. Move it aside and put a backup in its place.")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise _damaged(path) from error
        if code == sqlite3.SQLITE_FULL:
            raise StorageError(
                f"The disk that holds {path} is full. Free some space; nothing stored is lost."
            ) from error
        if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_BUSY):
            raise StorageError(
                f"Cannot use {path}: {error}. Check its permissions and the disk's free space."
            ) from error
        raise
    except OSError as error:
        raise StorageError(
            f"Cannot use {path}: {error.strerror}. Check its folder, and the disk's free space."
        ) from error
