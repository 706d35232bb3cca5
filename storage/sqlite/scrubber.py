"""Removes from the database's files what has been deleted from its tables, while the bot goes on writing.

Deleted text lingers in three places: a full-text index, the write-ahead log, and the gaps in pages (see `pages.py`).
`VACUUM` would clear the gaps, but it holds the only writer for as long as it takes to copy the whole file.

The file's `user_version` counts the transactions whose deletions are still to be scrubbed, so a restart loses none.
"""

import asyncio
import logging
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from storage.sql import DamagedError, Signals, Sql, StorageError
from storage.sqlite.errors import explained
from storage.sqlite.pages import Pages
from storage.sqlite.turns import uninterrupted
from storage.sqlite.writer import Writer

log = logging.getLogger(__name__)

T = TypeVar("T")

_PAGES_AT_ONCE = 2048
_INDEX_PAGES_AT_ONCE = 100
# Every full merge adds a level to an FTS5 index, and older SQLites call one with 2,000 levels malformed. A level takes
# at least two bytes of the index's structure record.
_REBUILD_PAST_BYTES = 3000
_SEARCH_INDEXES = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE%USING fts5%'"


async def count_owed(sql: Sql, change: int = 0) -> int:
    ((owed,),) = await sql("SELECT user_version FROM pragma_user_version")
    if change:
        await sql(f"PRAGMA user_version = {owed + change}")
    return int(owed)


class Scrubber:
    def __init__(self, path: Path, writer: Writer, connect_reader: Callable[[], sqlite3.Connection]) -> None:
        self._path = path
        self._writer = writer
        self._connect_reader = connect_reader
        self._pages: Pages | None = None
        self._one_at_a_time = asyncio.Lock()
        self._attempts: set[asyncio.Task[bool]] = set()

    async def scrub(self) -> bool:
        """A caller that stops waiting does not stop the work."""
        self._attempts.add(attempt := asyncio.create_task(self._attempt()))
        attempt.add_done_callback(self._attempts.discard)
        return await asyncio.shield(attempt)

    async def stop(self) -> None:
        for attempt in self._attempts:
            attempt.cancel()
        await asyncio.gather(*self._attempts, return_exceptions=True)

    def close(self) -> None:
        if self._pages:
            self._pages.close()

    async def _attempt(self) -> bool:
        try:
            async with self._one_at_a_time:
                async with self._writer.transaction(Signals()) as sql:
                    owed = await count_owed(sql)
                if not owed:
                    return True
                await self._merge_search_indexes()
                with explained(self._path):
                    if not await self._sweep():
                        return False
                async with self._writer.transaction(Signals()) as sql:
                    await count_owed(sql, -owed)
                return True
        except DamagedError:
            raise
        except StorageError as error:
            log.warning("Could not clear what was erased out of the files: %s", error)
            return False

    async def _merge_search_indexes(self) -> None:
        """FTS5 only marks a word as deleted, until the segments that hold the word and the mark are merged."""
        async with self._writer.transaction(Signals()) as sql:
            tables = await sql(_SEARCH_INDEXES)
        for (table,) in tables:
            pages = -_INDEX_PAGES_AT_ONCE  # a negative number starts a merge of everything
            while await self._merge(table, pages):
                pages = _INDEX_PAGES_AT_ONCE

    async def _merge(self, table: str, pages: int) -> bool:
        """Whether there was anything to merge."""
        async with self._writer.transaction(Signals(), is_bulk=True) as sql:
            if await sql(f"SELECT 1 FROM {table}_data WHERE id = 10 AND length(block) > ?", _REBUILD_PAST_BYTES):
                await sql(f"INSERT INTO {table} ({table}) VALUES ('rebuild')")
                return False
            ((before,),) = await sql("SELECT total_changes()")
            await sql(f"INSERT INTO {table} ({table}, rank) VALUES ('merge', ?)", pages)
            ((after,),) = await sql("SELECT total_changes()")
        return bool(after - before >= 2)

    async def _sweep(self) -> bool:
        """False if another program's reader keeps the log from being emptied."""
        pages = self._pages = self._pages or Pages(self._path)
        if not pages.can_be_told_apart():
            async with self._writer.alone():
                if not await self._writer.empty_log():
                    return False
                await self._writer.run_in_thread("VACUUM")
                return await self._writer.empty_log()
        with closing(self._connect_reader()) as reader:
            async with self._writer.alone():
                if not await self._freeze_file(reader, pages):
                    return False
            for first in range(1, pages.count() + 1, _PAGES_AT_ONCE):
                await _in_thread(pages.clear_gaps, range(first, first + _PAGES_AT_ONCE))
            await _in_thread(pages.sync)
            # A page that was written meanwhile has carried its gap into the log, perhaps under another number.
            async with self._writer.alone():
                rewritten = await _in_thread(pages.in_log)
                reader.rollback()
                if not await self._freeze_file(reader, pages):
                    return False
                await _in_thread(pages.clear_gaps, sorted(rewritten))
                self._writer.run("PRAGMA shrink_memory")  # a cached page would bring its gap back
            await _in_thread(pages.sync)
        return True

    async def _freeze_file(self, reader: sqlite3.Connection, pages: Pages) -> bool:
        """While a read that began on an empty log stays open, no checkpoint of any process writes to the file."""
        if not await self._writer.empty_log():
            return False
        await _in_thread(reader.executescript, "BEGIN; SELECT 1 FROM schema_versions")
        return pages.is_log_empty()


async def _in_thread(function: Callable[..., T], *arguments: object) -> T:
    """The file must stay frozen and open until the thread has finished with it."""
    return await uninterrupted(asyncio.get_running_loop().run_in_executor(None, function, *arguments))
