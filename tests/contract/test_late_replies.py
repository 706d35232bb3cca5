"""A reply is routed and weighed however late it comes: during the answers, the final stances, or a long wait."""

import pytest

from panel_agents.pause import HOUR
from tests.contract.test_panel_routes import read_as
from tests.stage.script import task_of
from tests.stage.stage import until

WORK = "List every reader that was never ported"
on_terminal = pytest.mark.on("terminal")


async def write_during(stage, task, text, intent="facilitator-reacts"):
    """Bo replies at the pause, and Cy writes while a call for `task` is in flight."""

    async def is_heard():
        return text in str(await stage.sql("SELECT payload FROM panel_entries"))

    thread, gate = await stage.panel(), stage.script.hold(task)
    await stage.say("Reads are 90%.", thread, "Bo", wait=False)
    await gate.reached()
    read_as(stage, intent)
    await stage.say(text, thread, "Cy", wait=False)
    await until(is_heard)
    gate.open()
    await stage.idle()
    return thread


async def test_a_reply_during_the_answers_is_answered_and_weighed_before_the_closing(stage):
    thread = await write_during(stage, "facilitator-reacts", "Eleanor, LATE is wrong.")

    assert stage.speakers(thread)[7:] == ["Marcus", "Eleanor", "Marcus"]
    assert any("LATE" in call.text for call in stage.calls("weigh"))
    assert ["LATE" in call.text for call in stage.calls("recommendation")] == [True]


@on_terminal
async def test_a_reply_during_the_final_stances_moves_no_closing_and_is_answered_after_it(stage):
    thread = await write_during(stage, "final stance", "Eleanor, LATE is wrong.")

    assert stage.speakers(thread)[7:] == ["Marcus", "Marcus", "Eleanor"]
    heard_by = {task_of(call) for call in stage.calls() if "LATE" in call.text}
    assert heard_by & {"weigh", "final stance", "recommendation"} == {"weigh"}


@on_terminal
@pytest.mark.parametrize("task", ["facilitator-reacts", "final stance"])
async def test_a_late_request_for_work_is_done(stage, task):
    await write_during(stage, task, WORK, "work")
    assert (len(stage.calls("draft")), len(stage.calls("recommendation"))) == (1, 1)


@on_terminal
@pytest.mark.parametrize(("text", "closings"), [("hold on", 0), ("Thanks!", 1)])
async def test_a_wish_to_wait_during_the_answers_holds_the_closing(stage, text, closings):
    await write_during(stage, "facilitator-reacts", text)
    assert len(stage.calls("recommendation")) == closings


@on_terminal
async def test_what_one_person_says_an_hour_apart_is_read_apart(stage):
    thread = await stage.panel(wait_for="2h")
    await stage.say("We have no DBA.", thread, "Bo")
    await stage.skip(HOUR)
    read_as(stage, "work")

    await stage.say(WORK, thread, "Bo")
    assert (len(stage.calls("draft")), len(stage.calls("recommendation"))) == (1, 0)

    await stage.skip(2 * HOUR)
    assert any("no DBA" in call.last for call in stage.calls("weigh"))
    assert stage.calls("recommendation")
