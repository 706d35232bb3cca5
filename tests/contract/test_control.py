"""Who may end whose work, and what a request carries over to the next."""

import pytest

from bot.conversation.access import RateLimit
from bot.panel.wording import duration
from bot.ports.events import Person, Place
from tests.servers.claude import Status
from tests.stage.script import QUESTION
from tests.stage.stage import until


@pytest.mark.on("slack")
async def test_a_bystanders_reset_does_not_end_a_panel(stage):
    await stage.panel(inline=True)
    await stage.say("Go on.")
    await stage.command("greenroom reset", who="Bo")
    assert await stage.sql("SELECT phase FROM panels") == [("closed",)]
    await stage.command("greenroom reset")
    assert await stage.sql("SELECT phase FROM panels") == [("stopped",)]


@pytest.mark.on("slack")
async def test_a_person_stops_only_their_own_answer_and_a_manager_anyones(stage):
    drafting = stage.script.hold("draft")
    await stage.mention("ANAS?", wait=False)
    await drafting.reached()
    await stage.command("greenroom stop", who="Bo", wait=False)
    await until(lambda: stage.told("can stop this answer"))
    await stage.mention("BOS?", who="Bo", wait=False)
    await stage.command("greenroom stop", who="Bo", wait=False)
    await until(lambda: stage.told("Stopped."))
    drafting.open()
    await stage.idle()
    assert [call.last.split()[-1] for call in stage.calls("draft")] == ["ANAS?"]

    drafting = stage.script.hold("draft")
    await stage.mention("AGAIN?", wait=False)
    await drafting.reached()
    await stage.command("greenroom stop", who="Maya")
    assert not await stage.sql("SELECT 1 FROM errands")


@pytest.mark.on("terminal")
async def test_retry_after_reset_sends_nothing_of_the_old_session(stage):
    await stage.mention("SECRET?")
    stage.script.on("draft", Status(401), times=1)
    await stage.mention("And then?")
    await stage.command("greenroom reset")
    await stage.command("greenroom retry")
    assert len(stage.calls("draft")) == 2
    assert "nothing to retry" in stage.last().text


@pytest.mark.on("terminal")
async def test_flags_count_in_a_question_that_the_bot_asked_for(stage):
    await stage.command("voices")
    await stage.say(f"{QUESTION} --with kai,mara --wait 60h")
    assert "--with" not in stage.opening().text
    assert {"Kai", "Mara"} == set(stage.speakers()) - {"Marcus"}
    assert "in 2 days 12 hours" in stage.turns()[-1].footer


@pytest.mark.on("discord")
async def test_a_models_link_shows_its_host_and_its_export_loads_nothing(stage):
    stage.script.on("turn", "See [bank.com](https://evil.test/a) ![](https://evil.test/?q=secret) <img src=x> \x1b[2J")
    room = await stage.panel()
    assert "bank.com (evil.test)" in stage.turns(room)[1].text
    await stage.command("greenroom export", room)
    (export,) = stage.last(room).files.values()
    assert b"evil.test" in export
    assert not [part for part in (b"![", b"<img", b"\x1b") if part in export]


@pytest.mark.parametrize(
    ("seconds", "shown"),
    [(60 * 3600, "2 days 12 hours"), (86_399.5, "24 hours"), (5400, "1 hour 30 minutes"), (600, "10 minutes")],
)
def test_a_wait_is_shown_as_long_as_it_is(seconds, shown):
    assert duration(seconds) == shown


def test_setting_the_clock_back_does_not_lengthen_a_rate_limit():
    limit, request = RateLimit(1), (Place("slack", "T", "C"), Person("U", "Ana"))
    assert not limit.refusal(*request, 10_000)
    assert not limit.refusal(*request, 10_000 - 3600)
    assert "in 60 seconds" in limit.refusal(*request, 10_001 - 3600)
