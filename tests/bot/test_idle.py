import asyncio

from bot.runtime import idle


async def test_a_long_wait_looks_a_few_times_a_second_and_a_short_one_ends_promptly(monkeypatch):
    pauses = []

    async def sleep(seconds):
        pauses.append(seconds)

    async def after_a_minute(*_):
        return sum(pauses) >= 60

    monkeypatch.setattr(asyncio, "sleep", sleep)
    monkeypatch.setattr(idle, "_is_idle", after_a_minute)
    await idle.wait_until_idle(None, None, None, gathering=False)

    assert (pauses[0], pauses[-1]) == (0.02, 0.25)
    assert len(pauses) < 300
