"""Passing faults of a platform: each post still arrives once, in order, and delays nobody else."""

import asyncio

import pytest

from adapters.slack import outbound, render
from bot.chat import answer as answering
from bot.config.errors import UNEXPECTED
from bot.runtime import dispatch
from bot.runtime.delivery import GIVE_UP_AFTER
from tests.platforms.driver import Trouble
from tests.servers.claude import Stream
from tests.servers.slack.server import Fault
from tests.servers.slack.sockets import Envelope
from tests.stage.stage import until

pytestmark = pytest.mark.needs("server")

ANSWER = "I see. Add an index on `user_id`."
TO_THE_PAUSE = ["Marcus", "Dmitri", "Marcus", "Eleanor", "Marcus", "Mara", "Marcus"]
LONG = [f"Paragraph {number}." + " More words." * 60 for number in range(12)]


def texts(stage, room=None):
    return [post.text for post in stage.posts(room)]


def paragraphs(stage):
    return "\n\n".join(texts(stage)).split("\n\n")


async def postponed(stage):
    await until(lambda: stage.sql("SELECT 1 FROM outbox WHERE not_before > ?", stage.clock() + 30))


@pytest.mark.parametrize("trouble", [kind for kind in Trouble if kind is not Trouble.BLOCKED])
async def test_turns_and_long_answers_arrive_once_and_in_order(stage, trouble):
    speaking = stage.script.hold("turn", persona="eleanor")
    await stage.command("voices Should we split the API?", wait=False)
    await speaking.reached()
    await until(lambda: len(stage.turns(stage.panel_room())) == 3)
    stage.driver.trouble(trouble, times=2)
    speaking.open()
    await stage.idle()
    thread, shown = stage.panel_room(), len(texts(stage))

    stage.script.on("draft", "\n\n".join(LONG))
    stage.driver.trouble(trouble, times=2)
    await stage.mention("Explain it all.")

    assert stage.speakers(thread) == TO_THE_PAUSE
    assert "\n\n".join(texts(stage)[shown:]).split("\n\n") == LONG


async def test_two_answers_with_the_same_words_are_not_taken_for_one(stage):
    await stage.mention("Why is this query slow?")
    stage.driver.trouble(Trouble.SERVER_ERROR)

    await stage.mention("And this one?")

    assert texts(stage) == [ANSWER, ANSWER]


async def test_a_long_rate_limit_is_kept_across_a_restart_and_delays_no_other_channel(stage):
    stage.driver.trouble(Trouble.RATE_LIMITED, wait=600)
    await stage.mention("Why is this query slow?", wait=False)
    await postponed(stage)
    await stage.start()

    await stage.mention("And here?", other := await stage.driver.channel("other"))
    await stage.skip(500)
    assert (texts(stage), texts(stage, other)) == ([], [ANSWER])

    await stage.skip(100)
    assert texts(stage) == [ANSWER]


@pytest.mark.on("discord")
async def test_a_thread_limit_of_136_seconds_is_told_and_kept_across_a_restart(stage):
    server = stage.driver.server
    server.fail("POST", "/threads", status=429, wait=136)

    await stage.panel()
    assert "starts in about 2 minutes" in stage.opening().footer
    await stage.start()
    await stage.skip(100)
    assert (len(server.sent("POST", "/threads")), stage.calls()) == (1, [])

    await stage.skip(36)
    assert len(server.sent("POST", "/threads")) == 2
    assert sum("asks the panel" in text for text in texts(stage)) == 1
    assert stage.speakers(stage.panel_room()) == TO_THE_PAUSE
    assert "Paused" in stage.opening().footer


@pytest.mark.on("slack")
async def test_a_post_that_outlived_a_long_downtime_is_still_retried(stage):
    stage.driver.trouble(Trouble.RATE_LIMITED, wait=600)
    await stage.mention("Why is this query slow?", wait=False)
    await postponed(stage)
    await stage.stop()
    stage.clock.offset += 2 * GIVE_UP_AFTER
    stage.driver.trouble(Trouble.SERVER_ERROR)

    await stage.start()
    await stage.idle()

    assert texts(stage) == [ANSWER]


@pytest.mark.on("slack")
async def test_an_outage_past_the_deadline_leaves_the_post_to_retry(stage, monkeypatch):
    monkeypatch.setattr("bot.runtime.delivery.GIVE_UP_AFTER", 0)
    monkeypatch.setattr("bot.runtime.delivery.FIRST_BACKOFF", 0.001)
    stage.driver.trouble(Trouble.SERVER_ERROR, times=6)
    await stage.mention("Why is this query slow?")
    assert texts(stage) == []

    await stage.mention("retry")

    assert (texts(stage), len(stage.calls())) == ([ANSWER], 1)


@pytest.mark.on("slack")
async def test_a_post_in_doubt_is_repeated_where_history_cannot_be_read(stage):
    drafting = stage.script.hold("draft")
    await stage.mention("Why is this query slow?", wait=False)
    await drafting.reached()
    stage.driver.trouble(Trouble.SERVER_ERROR)
    stage.driver.server.fail("conversations.history", Fault(error="missing_scope"))

    drafting.open()
    await stage.idle()

    assert texts(stage) == [ANSWER]


async def test_a_preview_left_by_a_crash_becomes_the_answer(stage, monkeypatch):
    async def half():
        yield LONG[0] + "\n\n"
        await asyncio.Event().wait()

    monkeypatch.setattr(answering, "PREVIEW_EVERY", 0.02)
    stage.script.on("draft", Stream(half()))
    stage.driver.trouble(Trouble.STORED_THEN_DROPPED)
    await stage.mention("Explain it all.", wait=False)
    (preview,) = await until(stage.posts)
    await stage.stop()
    stage.script.on("draft", "\n\n".join(LONG))

    await stage.start()
    await stage.idle()

    assert paragraphs(stage) == LONG
    assert (stage.posts()[0].id, stage.posts()[0].footer) == (preview.id, "")


async def test_a_model_that_hangs_in_one_thread_delays_no_other(stage):
    stuck = stage.script.hold("frame")
    await stage.command("voices Should we split the API?", wait=False)
    await stuck.reached()

    await stage.mention("Why is this query slow?", wait=False)

    assert await until(lambda: ANSWER in texts(stage))


@pytest.mark.on("slack")
async def test_slacks_twin_events_and_retries_make_one_call_and_one_reply(stage):
    server = stage.driver.server
    asked = await stage.mention("Why is this query slow?")
    await stage.start()

    repeats = server.announce(stage.driver.stored(asked))
    await stage.driver.acknowledged(*repeats)
    await stage.driver.acknowledged(*(server.sockets.send(Envelope(one.kind, one.payload, 2)) for one in repeats))
    await stage.idle()

    assert [one.payload["event"]["type"] for one in repeats] == ["message", "app_mention"]
    assert (texts(stage), len(stage.calls())) == ([ANSWER], 1)


@pytest.mark.on("slack")
async def test_an_event_that_meets_a_bug_does_not_block_its_conversation(stage, monkeypatch):
    async def take_message(locked, message, address):
        if "poison" in message.text:
            raise ZeroDivisionError
        return await real(locked, message, address)

    real, stage.expects_bugs = dispatch.take_message, True
    monkeypatch.setattr(dispatch, "take_message", take_message)

    await stage.mention("poison")
    await stage.mention("Why is this query slow?")

    assert texts(stage) == [UNEXPECTED, ANSWER]


@pytest.mark.on("slack")
@pytest.mark.parametrize("step", ["parts", "render"])
async def test_a_post_that_meets_a_bug_does_not_block_its_conversation(stage, monkeypatch, step):
    def failing(post, *rest):
        return 1 / 0 if "poison" in post.text else real(post, *rest)

    module, stage.expects_bugs = (render if step == "parts" else outbound), True
    real = getattr(module, step)
    monkeypatch.setattr(module, step, failing)
    monkeypatch.setattr("bot.runtime.delivery.FIRST_BACKOFF", 0.001)
    stage.script.on("draft", "poison", times=1)

    await stage.mention("Say it.")
    await stage.mention("Why is this query slow?")

    assert texts(stage) == [f"A message was not posted. {UNEXPECTED}", ANSWER]


@pytest.mark.on("discord")
async def test_an_unreadable_event_costs_no_login(stage):
    server, stage.expects_bugs = stage.driver.server, True
    server.gateway.dispatch("MESSAGE_CREATE", {"type": 0, "channel_id": stage.room.channel}, stage.driver.guild)
    server.gateway.dispatch("INTERACTION_CREATE", {"type": 2, "id": "1"}, stage.driver.guild)

    await stage.mention("Why is this query slow?")

    assert (texts(stage), len(server.gateway.identifies)) == ([ANSWER], 1)


@pytest.mark.on("discord")
async def test_a_message_outlasts_a_failed_look_up_of_its_thread(stage):
    thread = await stage.driver.thread(await stage.say("Morning."))
    stage.driver.stored(thread).archived = True  # so the next session is not told of it
    await stage.start()
    stage.driver.stored(thread).archived = False
    stage.driver.server.fail("GET", "/channels/{channel_id}", status=503)

    await stage.mention("Why is this query slow?", thread)

    assert texts(stage, thread) == [ANSWER]
