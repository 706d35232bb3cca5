import pytest

pytest.importorskip("procrastinate", reason="needs the `cluster` extra")

from storage.postgres.copy import copy_database
from storage.postgres.database import Postgres
from storage.sql import StorageError
from storage.sqlite.database import Sqlite
from tests.storage.support import CHANNEL, query, wake

AWKWARD = "tab\t line\n \\N \\. 𝄞"


@pytest.fixture
async def home_database(tmp_path):
    database = await Sqlite.open(path := tmp_path / "greenroom.db")
    async with database.transaction() as tx:
        await wake(tx, CHANNEL, 1_800_000_000.123456)
        await tx.channels.attach_soul(CHANNEL, AWKWARD)
        for number in range(3):
            await tx.questions.add(CHANNEL, f"question {number}", 1.0, 2.0)
        await tx.questions.remove(3)
        await tx.outbox.add(CHANNEL, "", 1.0)
        await tx.posted.add(CHANNEL, "m1", 1, 0, 1.0)
    await database.close()
    return path


@pytest.fixture
async def target(blank_postgres_url):
    yield (database := await Postgres.open(blank_postgres_url))
    await database.close()


async def test_every_row_arrives_and_no_number_is_given_out_again(home_database, target):
    counts = await copy_database(home_database, target)

    source = await Sqlite.open(home_database, read_only=True)
    expected = {table: await query(source, f"SELECT * FROM {table} ORDER BY 1") for table in counts}
    await source.close()
    assert {table: await query(target, f"SELECT * FROM {table} ORDER BY 1") for table in counts} == expected
    assert (counts["questions"], counts["posted"], counts["memos"]) == (2, 1, 0)
    async with target.transaction() as tx:
        assert await tx.questions.add(CHANNEL, "", 1.0, 2.0) == 4


async def test_a_database_that_holds_anything_is_left_alone(home_database, target):
    async with target.transaction() as tx:
        await tx.spending.add(["all"], "2026-01-01", 1)

    with pytest.raises(StorageError, match="already data"):
        await copy_database(home_database, target)

    assert await query(target, "SELECT key FROM conversations") == []


async def test_a_copy_that_fails_halfway_leaves_nothing(home_database, target):
    await query(target, "ALTER TABLE questions ADD CHECK (id = 1)")

    with pytest.raises(Exception, match="check constraint"):
        await copy_database(home_database, target)

    assert await query(target, "SELECT key FROM conversations") == []


async def test_a_home_in_use_is_not_copied(home_database, target):
    running = await Sqlite.open(home_database)
    with pytest.raises(StorageError, match="Stop it first"):
        await copy_database(home_database, target)
    await running.close()
