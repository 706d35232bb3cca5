"""Deleted text leaves the SQLite file and its log, while other channels go on writing."""

import asyncio
import random
import sqlite3
import threading
from contextlib import closing

import pytest

from storage.sql import Signals
from storage.sqlite import scrubber
from storage.sqlite.database import Sqlite
from storage.sqlite.pages import Pages
from storage.subjects.erasure import PRUNED
from tests.storage.support import query, wake

WORDS = {"forgotten": "CANARY", "kept": "others"}


@pytest.fixture
async def database(tmp_path):
    yield (database := await Sqlite.open(tmp_path / "greenroom.db"))
    await database.close()


def stored(database):
    return b"".join(path.read_bytes() for path in database.path.parent.glob("greenroom.db*"))


async def wear(database, seed=1):
    """Rows that move between pages leave copies behind, which SQLite's `secure_delete` does not wipe."""
    chance = random.Random(seed)
    async with database.transaction("setup") as tx:
        for channel in WORDS:
            await wake(tx, channel)
        channels = chance.choices(list(WORDS), k=2000)
        for number, channel in enumerate(channels):
            await tx.outbox.add(channel, WORDS[channel] * chance.randint(2, 120), 0, name=str(number))
            earlier = chance.randint(0, number)
            await tx.outbox.revise(str(earlier), WORDS[channels[earlier]] * chance.randint(2, 120), 0)
        await tx.outbox.add("kept", "\x0d\x05" * 20_000, 0)  # overflow pages, full of what begins a b-tree page


async def forget(database):
    async with database.transaction("forgotten") as tx:
        await tx.erasure.forget("forgotten", 0, 0)


async def rewrite_the_rest(database):
    async with database.connection(Signals()) as sql:
        await sql("UPDATE outbox SET revision = revision + 1")


async def test_forget_leaves_no_stale_copy_in_a_well_used_file(database):
    await wear(database)

    async with database.transaction() as tx:
        await tx.erasure.forget("forgotten", 0, 0)

    assert (b"others" in stored(database), b"CANARY" in stored(database)) == (True, False)


@pytest.mark.parametrize("seed", [1, 2, 3])
async def test_a_scrub_clears_what_a_checkpoint_leaves_and_changes_no_row(database, seed):
    await wear(database, seed)
    await forget(database)
    await database("PRAGMA wal_checkpoint(TRUNCATE)")
    assert b"CANARY" in stored(database)
    rows = await query(database, "SELECT * FROM outbox ORDER BY id")

    assert await database.scrub()

    assert await query(database, "SELECT * FROM outbox ORDER BY id") == rows
    assert await database("PRAGMA integrity_check") == [("ok",)]
    assert b"CANARY" not in stored(database)


async def test_others_write_during_a_scrub_and_bring_no_copy_back(database, monkeypatch):
    await database("PRAGMA cache_size = -20000")
    await wear(database)
    await forget(database)
    sweeping, may_go_on, clear_gaps = threading.Event(), threading.Event(), Pages.clear_gaps

    def slowly(pages, numbers):
        sweeping.set()
        may_go_on.wait(30)
        clear_gaps(pages, numbers)

    monkeypatch.setattr(Pages, "clear_gaps", slowly)
    scrub = asyncio.create_task(database.scrub())
    assert await asyncio.to_thread(sweeping.wait, 30)
    await rewrite_the_rest(database)
    assert (await database("PRAGMA wal_checkpoint(PASSIVE)"))[0][2] == 0, "no page reaches the file meanwhile"
    may_go_on.set()

    assert await scrub
    assert b"CANARY" not in stored(database)
    await rewrite_the_rest(database)
    assert b"CANARY" not in stored(database)
    assert await database("PRAGMA integrity_check") == [("ok",)]


async def test_a_scrub_waits_for_a_reader_and_is_still_owed_after_a_restart(tmp_path):
    database = await Sqlite.open(tmp_path / "greenroom.db")
    await wear(database)
    with closing(sqlite3.connect(database.path)) as reader:
        reader.executescript("BEGIN; SELECT 1 FROM outbox")
        await forget(database)
        assert not await database.scrub()
        await database.close()
    assert b"CANARY" in stored(database)

    database = await Sqlite.open(database.path)
    assert await database.scrub()
    await database.close()

    assert b"CANARY" not in stored(database)


async def test_a_file_with_pointer_maps_is_rebuilt_and_never_written_to_directly(database, monkeypatch):
    await database("PRAGMA auto_vacuum = FULL")
    await database("VACUUM")
    await database("PRAGMA wal_checkpoint(TRUNCATE)")
    await wear(database)
    await forget(database)
    monkeypatch.delattr(Pages, "clear_gaps")

    assert await database.scrub()

    assert b"CANARY" not in stored(database)


@pytest.mark.parametrize("rebuild_past", [scrubber._REBUILD_PAST_BYTES, 0])
async def test_a_full_text_index_keeps_no_deleted_word(database, monkeypatch, rebuild_past):
    monkeypatch.setattr(scrubber, "_INDEX_PAGES_AT_ONCE", 1)
    monkeypatch.setattr(scrubber, "_REBUILD_PAST_BYTES", rebuild_past)
    await database("CREATE VIRTUAL TABLE search USING fts5(text)")
    for word in ("canary", "others", "canary"):
        await database("INSERT INTO search VALUES (?)", " ".join(f"{n}{word}" for n in range(2000)))

    async with database.writing(Signals(erased=True), "") as sql:
        await sql("DELETE FROM search WHERE rowid <> 2")

    assert b"canary" not in stored(database)
    assert await database("SELECT rowid FROM search WHERE search MATCH '7others'") == [(2,)]


async def test_erasing_and_pruning_read_no_whole_table(database):
    statements = set()
    database._writer._connection.set_trace_callback(statements.add)
    async with database.transaction("forgotten") as tx:
        await tx.outbox.add("forgotten", "", 0)
        await tx.erasure.trim("forgotten")
        await tx.erasure.forget("forgotten", 0, 0)
        for table in PRUNED.keys() - {"visits"}:
            await tx.erasure.prune_batch(table, 0, 1)
    database._writer._connection.set_trace_callback(None)

    tables = {name for (name,) in await database("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE TABLE%'")}
    ours = [statement for statement in statements if statement.startswith(("SELECT", "UPDATE", "DELETE"))]
    scans = {
        step: statement
        for statement in ours
        for *_, step in await database(f"EXPLAIN QUERY PLAN {statement}")
        if step.startswith("SCAN") and step.split()[1] in tables
    }
    assert len(ours) > 20
    assert not scans
