"""Each way that Claude fails, as people see it in a chat answer and in a panel."""

import time

import pytest

from tests.servers.claude import CutOff, Dropped, EndsEarly, ErrorInStream, Hang, Refusal, Status, Stream, TooLong
from tests.stage.script import QUESTION
from tests.stage.stage import until

pytestmark = pytest.mark.on("terminal")

ANSWER = "I see. Add an index on `user_id`."
TO_THE_PAUSE = ["Marcus", "Dmitri", "Marcus", "Eleanor", "Marcus", "Mara", "Marcus"]
PARTIAL = "Half of an ans"

# The fault, the words that name it, and how many attempts it is worth.
FAULTS = {
    "429": (Status(429), "rate limit", 8),
    "529": (Status(529), "overloaded", 8),
    "error in stream": (ErrorInStream(), "overloaded", 8),
    "ends early": (EndsEarly(), "broke off", 8),
    "dropped": (Dropped(), "broke off", 8),
    "cut off": (CutOff(""), "cut off", 2),  # with words before the limit, a chat answer is posted
    "invalid": (CutOff(reason="schema_enforcement_failed"), "not in the form", 2),
    "empty": (" ", "empty", 2),
    "refusal": (Refusal(PARTIAL), "declined", 1),
    "wrong key": (Status(401), "ANTHROPIC_API_KEY", 1),
    "retired": (Status(404), "GREENROOM_MODEL", 1),
    "too long": (TooLong(), "too long", 1),
    "spending cap": (Status(429, error_code="enforced_spend_limit_reached"), "spending limit", 1),
}
every_fault = pytest.mark.parametrize(("fault", "cause", "attempts"), FAULTS.values(), ids=FAULTS)


def all_ever_shown(stage, room=None):
    return "\n".join(text for post in stage.posts(room) for text in (post.text, *post.versions))


@every_fault
async def test_a_lasting_fault_in_chat_is_one_message_and_retry_answers(stage, fault, cause, attempts):
    stage.script.on("draft", fault)
    await stage.mention("Why is this query slow?")

    (notice,) = stage.posts()
    assert cause in notice.text
    assert "`retry`" in notice.text
    assert min(attempts, 2) <= len(stage.calls()) <= attempts

    stage.script.on("draft", ANSWER)
    await stage.mention("retry")
    assert stage.last().text == ANSWER
    assert PARTIAL not in all_ever_shown(stage) + stage.calls()[-1].text


@every_fault
async def test_a_lasting_fault_in_a_panel_is_one_message_and_retry_goes_on(stage, fault, cause, attempts):
    stage.script.on("interjection", fault)
    thread = await stage.panel()

    (notice,) = [post for post in stage.posts(thread) if cause in post.text]
    assert not notice.author
    assert "`retry`" in notice.text
    assert stage.speakers(thread) == TO_THE_PAUSE[:2]
    assert len(stage.calls("interjection")) <= attempts

    stage.script.on("interjection", "Over to you.")
    await stage.say("retry", thread)
    assert stage.speakers(thread) == TO_THE_PAUSE
    assert PARTIAL not in all_ever_shown(stage, thread) + stage.calls()[-1].text


@pytest.mark.parametrize("name", [name for name, (*_, attempts) in FAULTS.items() if attempts > 1])
async def test_a_passing_fault_is_never_seen(stage, name):
    fault, cause, _ = FAULTS[name]
    for task in ("draft", "frame", "research", "turn"):
        stage.script.on(task, fault, times=1)

    await stage.mention("Why is this query slow?")
    assert [post.text for post in stage.posts()] == [ANSWER]
    thread = await stage.panel()

    assert stage.speakers(thread) == TO_THE_PAUSE
    assert cause not in all_ever_shown(stage, thread)
    assert PARTIAL not in all_ever_shown(stage, thread)


async def test_a_hang_is_given_up_and_tried_again(stage):
    await stage.start(model_timeout=1, retry_seconds=30)
    stage.script.on("draft", Hang(), times=1)
    stage.script.on("turn", Hang(PARTIAL), times=1)

    await stage.mention("Why is this query slow?")
    assert stage.last().text == ANSWER
    assert stage.speakers(await stage.panel()) == TO_THE_PAUSE
    assert stage.calls()[0].abandoned


async def test_a_lasting_hang_is_named(stage):
    await stage.start(model_timeout=0.1, retry_seconds=0.1)
    stage.script.on("*", Hang())

    await stage.mention("Why is this query slow?")
    assert "took too long" in stage.last().text
    assert "interrupted. Claude took too long" in stage.last(await stage.panel()).text


async def test_an_answer_that_is_not_the_json_asked_for_is_never_a_turn(stage):
    stage.script.on("frame", '{"question": "Half of an ans')
    thread = await stage.panel()

    assert "malformed" in stage.last(thread).text
    assert not stage.speakers(thread)


async def test_the_wait_that_claude_asks_for_is_kept(stage):
    await stage.start(retry_seconds=5)
    times = []
    stage.script.on("draft", lambda call: times.append(time.monotonic()) or ANSWER)
    stage.script.on("draft", lambda call: times.append(time.monotonic()) or Status(429, retry_after=0.3), times=1)

    await stage.mention("Why is this query slow?")

    assert times[1] - times[0] >= 0.3


async def test_a_wait_past_the_deadline_is_passed_on_at_once(stage):
    stage.script.on("draft", Status(429, retry_after=900))
    await stage.mention("Why is this query slow?")

    assert "a wait of 900 s" in stage.last().text
    assert len(stage.calls()) == 1


@pytest.mark.parametrize("setting", ["ANTHROPIC_API_KEY", "GREENROOM_MODEL"])
async def test_a_wrong_setting_is_named_in_neutral_words_under_a_soul(stage, setting):
    await stage.command("agent-soul gordon-ramsay")
    if setting == "ANTHROPIC_API_KEY":
        stage.claude.key = "sk-rotated"
    else:
        stage.claude.retired.add("claude-sonnet-5-6")
    calls = len(stage.calls())

    await stage.mention("Why is this query slow?")

    assert stage.last().text.startswith("I could not answer.")
    assert setting in stage.last().text
    assert len(stage.calls()) == calls


@pytest.mark.on("discord", "slack")
async def test_a_preview_is_replaced_when_its_stream_fails(stage):
    async def fails_once_it_is_shown():
        yield f"{PARTIAL} " * 20
        await until(stage.posts, "the preview")
        yield ErrorInStream(type="billing_error")

    stage.script.on("draft", lambda call: Stream(fails_once_it_is_shown()))
    await stage.mention("Why is this query slow?")

    (post,) = stage.posts()
    assert PARTIAL in post.versions[0]
    assert PARTIAL not in post.text
    assert "out of credit" in post.text


@pytest.mark.on("discord")
async def test_a_stuck_panel_delays_no_other_conversation(stage):
    gate = stage.script.hold("research")
    await stage.command(f"voices {QUESTION}", wait=False)
    await gate.reached()

    await stage.mention("Why is this query slow?", who="Bo", wait=False)

    await until(lambda: stage.last().text == ANSWER, "the answer")
    assert not stage.speakers(stage.panel_room())
