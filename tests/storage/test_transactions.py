"""What the core may assume of a transaction, on either database."""

import asyncio

import pytest

from storage.sql import Signals
from tests.storage.support import CHANNEL, THREAD, query, wake


async def test_a_commit_outlives_the_connection(open_database):
    database = await open_database()
    async with database.transaction(CHANNEL) as tx:
        await wake(tx, CHANNEL, 1_800_000_000.123456)
    await database.close()

    reader = await open_database(read_only=True)
    async with reader.reading() as tx:
        conversation = await tx.conversations.get(CHANNEL)
    await reader.close()

    assert conversation.due_at == 1_800_000_000.123456


async def test_an_exception_undoes_everything(database):
    async def fail():
        async with database.transaction(CHANNEL) as tx:
            await wake(tx, CHANNEL)
            raise LookupError

    with pytest.raises(LookupError):
        await fail()

    assert await query(database, "SELECT key FROM conversations") == []


async def test_a_cancelled_transaction_is_undone_and_lets_go(database):
    async def stall(written):
        async with database.transaction(CHANNEL) as tx:
            await wake(tx, CHANNEL)
            written.set()
            await asyncio.Event().wait()

    for _ in range(15):  # more than a pool has connections
        task = asyncio.create_task(stall(written := asyncio.Event()))
        await written.wait()
        task.cancel()
        await asyncio.wait([task])

    async with database.transaction(CHANNEL) as tx:
        assert await tx.conversations.get(CHANNEL) is None


async def test_listeners_are_told_who_has_work(database):
    heard = []
    database.listeners.append(heard.append)

    async with database.transaction(CHANNEL) as tx:
        await wake(tx, CHANNEL, 5.0)
        await tx.outbox.add(THREAD, "{}", 5.0)
        assert not heard

    assert heard == [Signals(woken={CHANNEL: 5.0}, lanes={THREAD})]


async def test_no_update_is_lost_between_a_channel_its_threads_and_its_lanes(database):
    async def count_up(name):
        async with database.transaction(name) as tx:
            soul = (await tx.channels.get(CHANNEL)).soul
            await asyncio.sleep(0)
            await tx.channels.attach_soul(CHANNEL, soul + "x")

    await asyncio.gather(*(count_up(name) for name in [CHANNEL, THREAD, f"{THREAD}#lane", ""] * 5))

    assert await query(database, "SELECT soul FROM channels") == [("x" * 20,)]


@pytest.mark.parametrize("text", ["", "100% of ? is $1 or %s", "'; DROP TABLE channels; --", "\\x00 \\N\t\n", "𝄞 é 漢"])
async def test_text_comes_back_as_it_went_in(database, text):
    async with database.transaction(CHANNEL) as tx:
        await tx.channels.attach_soul(CHANNEL, text)
        assert (await tx.channels.get(CHANNEL)).soul == text


async def test_what_no_database_can_hold_is_replaced(database):
    assert await query(database, "SELECT ?", "a\0b\ud800") == [("a\ufffdb?",)]


async def test_a_question_mark_or_percent_sign_in_a_statement_is_no_slot(database):
    assert await query(database, "SELECT 'it''s 5%?', ? + 1, ?", 2, True) == [("it's 5%?", 3, 1)]


async def test_a_sum_is_an_integer(database):
    async with database.transaction() as tx:
        await tx.spending.add(["a", "b"], "2026-01-01", 2**40)

    ((total,),) = await query(database, "SELECT SUM(cost) FROM spending")

    assert (total, type(total)) == (2**41, int)
