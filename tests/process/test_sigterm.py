"""SIGTERM: what can finish does, the process ends within ten seconds, and the rest is finished after the next start."""

import asyncio
import signal

import pytest

from tests.stage.process import Production
from tests.stage.stage import until

pytestmark = [pytest.mark.slow, pytest.mark.needs("server")]

PROMISED_SECONDS = 10
ANSWER = "I see. Add an index on `user_id`."


@pytest.fixture
async def bot(driver_class, tmp_path):
    async with Production(driver_class, tmp_path / "home") as production:
        yield await production.start()


async def test_an_answer_under_way_is_posted_before_the_exit(bot):
    drafting = bot.script.hold("draft")
    await bot.driver.say(bot.room, "Ana", "Why is this query slow?", mention=True)
    await drafting.reached()

    ending = asyncio.create_task(bot.stop(signal.SIGTERM))
    await until(lambda: "Stopping" in bot.log.read_text())
    drafting.open()

    assert await ending == 0
    assert [post.text for post in bot.posts()] == [ANSWER]


async def test_a_model_and_a_platform_that_hang_do_not_hold_up_the_exit(bot):
    if bot.platform == "discord":
        bot.driver.server.fail_posts(delay=60)
    else:
        bot.driver.server.hold("chat.postMessage")
    await bot.driver.say(await bot.driver.channel("other"), "Ana", "Is anyone there?", mention=True)
    await until(lambda: bot.calls() and bot.calls()[0].usage)
    drafting = bot.script.hold("draft")
    await bot.driver.say(bot.room, "Ana", "Why is this query slow?", mention=True)
    await drafting.reached()

    assert await asyncio.wait_for(bot.stop(signal.SIGTERM), PROMISED_SECONDS) == 0
    assert "Traceback" not in bot.log.read_text()

    drafting.open()
    if bot.platform == "slack":
        bot.driver.server.hold("chat.postMessage").set()
    await bot.start()
    assert [post.text for post in await until(bot.posts)] == [ANSWER]
