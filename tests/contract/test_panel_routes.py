"""Who answers the team: at the pause, and after the closing."""

import pytest

from bot.panel.wording import INVITATION
from tests.stage.script import persona_of, task_of

pytestmark = pytest.mark.on("terminal")
ANSWERS = ("probe", "bring-in", "reframe", "facilitator-reacts", "recommendation", "space map")


def answers(stage):
    return [f"{task_of(call)} {persona_of(call)}" for call in stage.calls() if task_of(call) in ANSWERS]


def read_as(stage, intent, persona="none"):
    stage.script.on("route", {"intent": intent, "persona": persona})


@pytest.mark.parametrize(
    ("reply", "reading", "answer"),
    [
        ("Why so sure, Eleanor?", ("reframe", "mara"), "probe eleanor"),
        ("What would Soleil say?", ("probe", "mara"), "bring-in soleil"),
        ("Is the index claim true?", ("probe", "dmitri"), "probe dmitri"),
        ("Can we hear about naming?", ("probe", "soleil"), "bring-in soleil"),
        ("Marcus, isn't this really about hiring?", ("reframe", "none"), "reframe marcus"),
        ("Close it out", ("bring-in", "nobody"), "facilitator-reacts marcus"),
    ],
)
async def test_a_reply_takes_its_route_and_code_outranks_the_model_on_names(stage, reply, reading, answer):
    read_as(stage, *reading)
    await stage.panel()
    await stage.say(reply)

    assert answers(stage) == [answer, "recommendation marcus"]
    assert reply in stage.calls(answer.split()[0])[0].last


async def test_each_persona_addressed_answers_but_three_at_most(stage):
    await stage.start(pause_window=600)
    await stage.panel()
    await stage.say("Mara, Kai, Jonas: thoughts?")
    await stage.say("Dmitri, why?", who="Bo")
    await stage.skip(601)

    assert answers(stage) == ["probe mara", "probe dmitri", "bring-in kai", "recommendation marcus"]
    assert all("4 to 6 sentences" in call.last for call in stage.calls("probe") + stage.calls("bring-in"))


async def test_whoever_is_asked_answers_before_those_who_are_only_spoken_of(stage):
    await stage.panel()
    await stage.say("I follow Dmitri, Eleanor and Mara so far. Kai, what have they missed?")

    assert answers(stage) == ["bring-in kai", "probe dmitri", "probe eleanor", "recommendation marcus"]


async def test_the_facilitator_answers_last_since_it_leads_into_the_closing(stage):
    await stage.panel()
    await stage.say("Marcus, can we hear from Kai?")

    assert answers(stage) == ["bring-in kai", "facilitator-reacts marcus", "recommendation marcus"]


@pytest.mark.on("discord", "slack", "terminal")
async def test_the_thread_stays_live_with_no_second_pause(stage):
    thread = await stage.panel()
    for text in ("You pick", "That ignores cost.", "Kai, your view?", "Kai, go deeper", "Can we get a new map?"):
        await stage.say(text, thread, "Bo")

    assert answers(stage)[2:] == ["facilitator-reacts marcus", "bring-in kai", "probe kai", "space map marcus"]
    assert len(stage.calls("pause")) == len(stage.told(INVITATION, thread)) == 1
    assert "angles" in stage.opening().text


@pytest.mark.on("discord")
async def test_thanks_and_people_talking_to_each_other_get_no_answer(stage):
    thread = await stage.panel()
    await stage.say("You pick", thread)
    calls = len(stage.calls())
    for text in ("Thanks, Marcus!", "👍", "@Ana can you file the ticket?"):
        await stage.say(text, thread, "Bo")
    assert len(stage.calls()) == calls

    read_as(stage, "silence")
    await stage.say("Dmitri was right, Bo. I'll file it.", thread)
    assert stage.last(thread).text == INVITATION


async def test_an_unrelated_request_after_the_closing_is_ordinary_chat(stage):
    await stage.panel()
    await stage.say("You pick")
    read_as(stage, "unrelated")
    await stage.say("Why is my UNRELATED query slow?")
    assert "Add an index" in stage.last().text

    read_as(stage, "probe", "dmitri")
    await stage.say("Dmitri, why?")
    assert "UNRELATED" not in stage.calls("probe")[0].text


@pytest.mark.parametrize(
    ("text", "intent"),
    [("Dmitri, thanks for digging into that!", "silence"), ("Dmitri, bitte wartet auf die anderen.", "hold")],
)
async def test_a_personas_name_in_front_does_not_make_thanks_or_a_hold_a_probe(stage, text, intent):
    thread = await stage.panel()
    read_as(stage, intent)
    await stage.say(text, thread, "Bo")
    assert answers(stage) == []


@pytest.mark.parametrize(
    ("intent", "persona", "answer"),
    [("facilitator-reacts", "none", "facilitator-reacts marcus"), ("bring-in", "kai", "bring-in kai")],
)
async def test_a_name_that_a_teammate_shares_calls_the_persona_only_if_it_is_read_so(stage, intent, persona, answer):
    thread = await stage.panel()
    await stage.say("👍", thread, "Kai")
    read_as(stage, intent, persona)
    await stage.say("Kai, our tills lose power weekly.", thread, "Bo")
    assert answers(stage)[0] == answer
