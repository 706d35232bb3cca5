import random

from storage.sqlite.database import Sqlite


async def test_forget_leaves_no_stale_copy_in_a_well_used_file(tmp_path):
    """Rows that move between pages leave copies behind, which SQLite's `secure_delete` does not wipe."""
    chance, words = random.Random(1), {"forgotten": "CANARY", "kept": "others"}
    database = await Sqlite.open(tmp_path / "greenroom.db")
    try:
        async with database.transaction() as tx:
            for channel in words:
                await tx.conversations.wake(channel, channel, "terminal", "", 0)
            channels = chance.choices(list(words), k=2000)
            for number, channel in enumerate(channels):
                await tx.outbox.add(channel, words[channel] * chance.randint(2, 120), 0, name=str(number))
                earlier = chance.randint(0, number)
                await tx.outbox.revise(str(earlier), words[channels[earlier]] * chance.randint(2, 120), 0)

        async with database.transaction() as tx:
            await tx.erasure.forget("forgotten", 0, 0)

        stored = b"".join(path.read_bytes() for path in tmp_path.glob("greenroom.db*"))
        assert (b"others" in stored, b"CANARY" in stored) == (True, False)
    finally:
        await database.close()
