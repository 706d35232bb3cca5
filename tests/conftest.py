import logging

import pytest

from tests.platforms.discord import DiscordDriver
from tests.platforms.slack import SlackDriver
from tests.platforms.terminal import TerminalDriver

pytest_plugins = ["tests.postgres.plugin"]

# A new adapter joins the contract suite by adding its driver here.
DRIVERS = [DiscordDriver, SlackDriver, TerminalDriver]


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*traits): only on platforms whose driver has these, such as `threads`")
    config.addinivalue_line("markers", "on(*platforms): only on these platforms")


def pytest_generate_tests(metafunc):
    if "driver_class" in metafunc.fixturenames:
        traits = [trait for mark in metafunc.definition.iter_markers("needs") for trait in mark.args]
        only = metafunc.definition.get_closest_marker("on")
        drivers = [driver for driver in DRIVERS if all(getattr(driver, f"has_{trait}") for trait in traits)]
        drivers = [driver for driver in drivers if not only or driver.platform in only.args]
        metafunc.parametrize("driver_class", drivers, ids=[driver.platform for driver in drivers])


@pytest.fixture
async def stage(make_stage, driver_class, tmp_path, caplog):
    """A running bot. A test fails if the bot met an exception that it had no plan for."""
    async with make_stage(driver_class, tmp_path / "home") as stage:
        yield await stage.start()
    surprises = [r for r in caplog.get_records("call") if r.levelno >= logging.ERROR and r.exc_info]
    assert not surprises or getattr(stage, "expects_bugs", False), logging.Formatter().format(surprises[0])
