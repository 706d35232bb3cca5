"""What only a database server can get wrong. Each `Postgres` stands for a process."""

import asyncio
import time
from contextlib import AsyncExitStack

import pytest

pytest.importorskip("procrastinate", reason="needs the `cluster` extra")

from storage.postgres import jobs as postgres_jobs
from storage.postgres.database import LANES, WOKEN, Postgres, TakenOverError, current_job
from storage.postgres.listener import Listener
from storage.postgres.locks import AlreadyRunningError, Claim
from storage.schema import latest_version
from storage.sql import NotCreatedError, Signals, StorageError
from tests.stage.stage import until
from tests.storage.support import CHANNEL, ELSEWHERE, THREAD, query, wake


@pytest.fixture
async def process(postgres_url):
    async with AsyncExitStack() as stack:

        async def open_another(**options):
            database = await Postgres.open(postgres_url, **options)
            stack.push_async_callback(database.close)
            return database

        yield open_another


@pytest.fixture(autouse=True)
def _no_wait_for_a_claim(monkeypatch):
    monkeypatch.setattr("storage.postgres.locks._WAIT_FOR_PREDECESSOR", "50ms")


async def commit_wake(database, key, at=1.0):
    async with database.transaction(key) as tx:
        await wake(tx, key, at)


async def jobs(database):
    return await query(database, "SELECT queue_name, lock, status::text FROM procrastinate_jobs ORDER BY id")


async def someone_waits(database):
    await until(lambda: query(database, "SELECT 1 FROM pg_locks WHERE NOT granted"), "a wait for a lock")


async def test_processes_that_start_together_migrate_once(blank_postgres_url):
    databases = await asyncio.gather(*(Postgres.open(blank_postgres_url) for _ in range(4)))

    versions = await query(databases[0], "SELECT COUNT(*), MAX(version) FROM schema_versions")
    await asyncio.gather(*(database.close() for database in databases))
    assert versions == [(latest_version(), latest_version())]


async def test_a_reader_makes_no_tables(blank_postgres_url):
    for _ in range(2):
        with pytest.raises(NotCreatedError, match="nothing in the PostgreSQL database"):
            await Postgres.open(blank_postgres_url, read_only=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("INSERT INTO schema_versions VALUES (999)", "newer Greenroom"),
        ("DROP TABLE schema_versions", "Another program"),
    ],
)
async def test_a_database_that_is_not_ours_to_change_is_refused(process, change, message):
    await query(await process(), change)

    with pytest.raises(StorageError, match=message):
        await process()


@pytest.mark.parametrize(
    "login",
    ["greenroom:hunter2", "nobody:hunter2", "greenroom:hunter2%zz", "greenroom:a@hunter2", "greenroom:/hunter2"],
)
async def test_no_error_holds_the_password(postgres_server, login):
    url = f"postgresql://{login}@/missing?host={postgres_server.folder}&port=5432"

    with pytest.raises(StorageError, match="GREENROOM_DATABASE_URL") as raised:
        await Postgres.open(url)

    assert "hunter2" not in str(raised.value)
    assert raised.value.__cause__ is None


async def test_a_job_is_committed_with_its_wake_or_not_at_all(process):
    database = await process()
    with pytest.raises(LookupError):  # noqa: PT012
        async with database.transaction(CHANNEL) as tx:
            await wake(tx, CHANNEL)
            raise LookupError
    await commit_wake(database, THREAD)

    assert await jobs(database) == [("discord", THREAD, "todo")]


async def test_wakes_share_one_waiting_job_and_none_is_lost_behind_a_running_one(process):
    database = await process()
    await commit_wake(database, CHANNEL)
    await query(database, "UPDATE procrastinate_jobs SET status = 'doing'")
    for _ in range(5):
        await commit_wake(database, CHANNEL)

    assert await jobs(database) == [("discord", CHANNEL, "doing"), ("discord", CHANNEL, "todo")]


async def test_a_later_wake_has_no_job_until_it_is_due(process):
    database, later = await process(), time.time() + 3600
    await commit_wake(database, CHANNEL, later)
    await commit_wake(database, "slack/T/C", later)

    async with database.connection(None) as sql:
        assert await postgres_jobs.defer_due(sql, ["discord"], later - 1) == later
        assert await jobs(database) == []
        for _ in range(2):
            assert await postgres_jobs.defer_due(sql, ["discord"], later) is None
    assert await jobs(database) == [("discord", CHANNEL, "todo")]


async def test_looking_for_due_conversations_does_not_read_the_paused_ones(process):
    database = await process()
    await query(
        database,
        "INSERT INTO conversations (key, channel, platform, place, due_at)"
        " SELECT n, n, 'discord', '', 1000 + n FROM generate_series(1, 10000) AS n",
    )
    await query(database, "ANALYZE conversations")

    async with database.connection(Signals()) as sql:
        for _ in range(20):  # past the point where the statement is prepared and may get a general plan
            await postgres_jobs.defer_due(sql, ["discord"], 500.0)
        read = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'conversations'"
        assert (await sql(read))[0][0] < 200


async def test_a_job_that_was_taken_over_can_write_nothing(process):
    database = await process()
    await commit_wake(database, CHANNEL)
    ((job,),) = await query(database, "SELECT id FROM procrastinate_jobs")
    current_job.set(job)
    await commit_wake(database, CHANNEL, 2.0)
    await query(database, "DELETE FROM procrastinate_jobs")

    with pytest.raises(TakenOverError):
        await commit_wake(database, CHANNEL, 3.0)

    assert await query(database, "SELECT due_at FROM conversations") == [(2.0,)]


async def test_a_locked_channel_holds_up_its_threads_and_no_other_channel(process):
    one, other = await process(), await process()
    async with one.transaction(CHANNEL):
        held_up = [asyncio.create_task(commit_wake(other, f"{CHANNEL}/{number}")) for number in range(30)]
        await someone_waits(one)
        await commit_wake(other, ELSEWHERE)
        assert not any(task.done() for task in held_up)
    await asyncio.gather(*held_up)


async def test_forget_waits_for_a_thread_being_opened_and_erases_that_too(process):
    async def forget(database):
        async with database.transaction(CHANNEL) as tx:
            await tx.erasure.forget(CHANNEL, 2.0, 2.0)

    one, other = await process(), await process()
    async with one.transaction(THREAD) as tx:
        await wake(tx, THREAD)
        await tx.outbox.add(THREAD, "a secret", 1.0)
        forgetting = asyncio.create_task(forget(other))
        await someone_waits(one)
    await forgetting

    assert await query(one, "SELECT epoch, (SELECT COUNT(*) FROM outbox) FROM conversations") == [(1, 0)]


async def test_writers_that_take_rows_in_opposite_orders_do_not_deadlock(process):
    async def write(database, first, second):
        async with database.transaction(first) as tx:
            await wake(tx, first)
            await tx.spending.add(["all"], "2026-01-01", 1)
            await wake(tx, second)

    one, other = await process(), await process()
    await asyncio.gather(*(write(*each) for each in [(one, CHANNEL, THREAD), (other, THREAD, CHANNEL)] * 20))

    assert await query(one, "SELECT cost FROM spending") == [(40,)]


async def test_a_deadlock_is_a_storage_error_already_inside_the_transaction(process):
    database, both_hold = await process(), asyncio.Barrier(2)
    caught = []

    async def break_the_promise(first, second):
        async with database.transaction(first) as tx:
            await wake(tx, first)
            await both_hold.wait()
            try:
                await wake(tx, second)
            except StorageError as error:  # as `consume_inbox` tells it from a poison event
                caught.append(str(error))

    outcomes = await asyncio.gather(
        break_the_promise(CHANNEL, ELSEWHERE), break_the_promise(ELSEWHERE, CHANNEL), return_exceptions=True
    )

    assert ["deadlock detected" in text for text in caught] == [True]
    assert {type(outcome) for outcome in outcomes} == {type(None), StorageError}  # never a silent rollback


async def test_a_faulty_statement_is_a_bug_and_not_a_storage_error(process):
    with pytest.raises(Exception, match="division by zero") as raised:
        await query(await process(), "SELECT 1 / 0")

    assert not isinstance(raised.value, StorageError)


async def test_a_frozen_process_loses_its_locks(process):
    frozen, other = await process(patience=0.2), await process()
    with pytest.raises(StorageError):  # noqa: PT012
        async with frozen.transaction(CHANNEL) as tx:
            await wake(tx, THREAD)
            await commit_wake(other, CHANNEL)

    assert await query(frozen, "SELECT key FROM conversations") == [(CHANNEL,)]


async def test_a_read_sees_one_moment(process):
    database = await process()
    async with database.reading() as tx:
        await tx.conversations.get(CHANNEL)
        await commit_wake(database, CHANNEL)
        assert await tx.conversations.get(CHANNEL) is None


async def test_connections_that_died_in_the_pool_are_replaced_unnoticed(process, postgres_server, postgres_name):
    database = await process()
    await asyncio.gather(*(query(database, "SELECT pg_sleep(0.05)") for _ in range(8)))
    postgres_server.cut_connections(postgres_name)

    await commit_wake(database, CHANNEL)

    assert await query(database, "SELECT key FROM conversations") == [(CHANNEL,)]


@pytest.mark.parametrize(("channel", "told"), [(WOKEN, Signals(woken={CHANNEL: 0})), (LANES, Signals(lanes={THREAD}))])
async def test_another_process_is_told_also_after_a_lost_connection(
    process, postgres_server, postgres_name, channel, told
):
    one, other, heard, reconnected = await process(), await process(), [], asyncio.Event()
    other.listeners.append(heard.append)

    async def make_up():
        reconnected.set()

    async with Listener(other, channel) as listener:
        listening = asyncio.create_task(listener.run(make_up))
        postgres_server.cut_connections(postgres_name)
        await reconnected.wait()
        async with one.transaction(CHANNEL) as tx:
            await wake(tx, CHANNEL)
            await tx.outbox.add(THREAD, "{}", 1.0)
        await until(lambda: heard)
        listening.cancel()
        await asyncio.wait([listening])

    assert heard == [told]


@pytest.mark.parametrize(
    ("first", "second", "fix"),
    [
        (Claim("slack"), Claim("slack"), "leave that platform's tokens out"),
        (Claim("discord", (0, 1), 4), Claim("discord", (1, 2), 4), "with shard 1"),
        (Claim("discord", (0,), 2), Claim("discord", (2,), 4), "the same GREENROOM_DISCORD_SHARD_COUNT"),
        (Claim("discord"), Claim("discord", (1,), 2), "the same GREENROOM_DISCORD_SHARD_COUNT"),
    ],
)
async def test_claims_that_overlap_are_refused(process, first, second, fix):
    database = await process()
    async with Listener(database, LANES, [first]):
        with pytest.raises(AlreadyRunningError, match=fix):
            await Listener(database, LANES, [second]).__aenter__()


async def test_a_process_whose_claim_was_taken_while_it_was_cut_off_ends(process, postgres_server, postgres_name):
    database, claims = await process(), [Claim("slack")]
    async with Listener(database, LANES, claims) as first:
        postgres_server.cut_connections(postgres_name)
        async with Listener(database, LANES, claims):
            with pytest.raises(AlreadyRunningError):
                await first.run(lambda: asyncio.sleep(0))


async def test_a_task_that_is_cancelled_as_its_connection_comes_free_ends_and_gives_it_back(process):
    async def use(pool):
        async with pool.connection():
            await asyncio.Event().wait()

    async with (await process()).server.pool(1) as pool:
        for steps in range(6):
            held = await pool.getconn()
            waiting = asyncio.create_task(use(pool))
            await until(lambda: pool.get_stats()["requests_waiting"])
            await pool.putconn(held)
            for _ in range(steps):
                await asyncio.sleep(0)
            waiting.cancel()

            await until(waiting.cancelled, f"a cancellation after {steps} steps")
