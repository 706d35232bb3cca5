import pytest

from tests.adapters.discord.support import Bot, Clock
from tests.platforms.discord import DiscordDriver


@pytest.fixture
async def driver():
    driver = DiscordDriver(Clock())
    await driver.start()
    yield driver
    await driver.stop()


@pytest.fixture
def server(driver):
    return driver.server


@pytest.fixture
async def room(driver):
    return await driver.channel("general")


@pytest.fixture
async def thread(driver, room):
    return await driver.thread(await driver.say(room, "Ana", "Where the thread starts"))


@pytest.fixture
async def idle(driver):
    """A bot that has not been started."""
    bot = Bot(driver)
    yield bot
    await bot.stop()


@pytest.fixture
async def bot(idle):
    await idle.start()
    return idle


@pytest.fixture
async def worker(idle):
    """A bot with no gateway."""
    await idle.start(listen=False)
    return idle
