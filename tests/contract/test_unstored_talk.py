"""Talk that nothing consumes is never written, not even for a moment."""

import pytest

from storage.sqlite.database import Sqlite
from tests.stage.stage import until

pytestmark = pytest.mark.needs("server")


@pytest.fixture
def written(stage):
    """Every statement since the test began, with its values, and the bytes of the database's files."""
    if not isinstance(stage.database, Sqlite):
        pytest.skip("PostgreSQL's files are the server's")
    statements = []
    stage.database._writer._connection.set_trace_callback(statements.append)
    return lambda: b"".join([*map(str.encode, statements), *(f.read_bytes() for f in stage.home.glob("greenroom.db*"))])


async def test_talk_is_not_written_where_the_bot_has_been_added_or_used(stage, written):
    added = await stage.driver.add_bot()
    await until(lambda: stage.posts(added))
    await stage.mention("MEANT for the bot")
    under_answer = await stage.driver.thread(stage.last())
    await stage.say("A follow-up", under_answer)
    panel = await stage.panel()

    for room in (added, stage.room, under_answer):
        await stage.say("CANARY between colleagues", room, "Bo", files={"CANARY.txt": b"x"})
    for room in (panel, await stage.driver.dm("Ana")):
        await stage.say("// CANARY as an aside", room)

    assert b"MEANT" in written()
    assert b"CANARY" not in written()


async def test_a_message_finds_the_panel_that_was_asked_for_just_before_it(stage):
    await stage.mention("voices --inline Should we split the API?", wait=False)
    await stage.say("We have two people on call.", who="Bo")

    assert "two people on call" in stage.calls("turn")[-1].text


async def test_talk_that_is_read_back_is_not_written_either(stage, written):
    thread = await stage.panel()
    await stage.driver.disconnect()
    await stage.driver.say(stage.room, "Bo", "CANARY between colleagues")
    await stage.driver.say(thread, "Bo", "// CANARY as an aside")
    await stage.driver.say(thread, "Bo", "MEANT for the panel")
    await until(lambda: b"MEANT" in written())
    await stage.idle()

    assert b"CANARY" not in written()
