"""Typing, and the preview that a long answer has while it is written."""

import asyncio

import pytest

from bot.chat import answer as answering
from tests.servers.claude import ErrorInStream, Refusal, Stream
from tests.stage.stage import until

BEGINNING = "An index lets the planner skip most rows. " * 4 + "So"


@pytest.fixture(autouse=True)
def quick_previews(monkeypatch):
    monkeypatch.setattr(answering, "PREVIEW_EVERY", 0.02)


async def preview(stage, *ending, beginning=BEGINNING):
    """Returns once a preview shows. Setting the event lets the model go on to `ending`."""
    go_on, before = asyncio.Event(), len(stage.posts())

    async def chunks():
        yield beginning
        await go_on.wait()
        for chunk in ending:
            yield chunk

    stage.script.on("draft", lambda _: Stream(chunks()), times=1)
    await stage.mention("Explain indexes", wait=False)
    await until(lambda: len(stage.posts()) > before, "a preview")
    assert stage.last().footer == answering.STILL_WRITING
    return go_on


def shown(stage):
    return [(post.text, post.footer) for post in stage.posts()]


async def test_a_preview_is_replaced_in_place_by_the_answer(stage):
    go_on = await preview(stage, " add one.")
    assert stage.last().text == BEGINNING
    go_on.set()
    await stage.idle()

    assert shown(stage) == [(f"{BEGINNING} add one.", "")]


async def test_a_preview_shows_no_mark_and_no_span_before_its_voice(stage):
    await stage.command("agent-soul yoda")
    beginning = f'<voice kind="acknowledgment">I see.</voice> {BEGINNING * 3} add one. <voice kind="clos'
    (await preview(stage, 'ing">Good luck.</voice>', beginning=beginning)).set()
    await stage.idle()

    final = f"I SEE.\n\n{BEGINNING * 3} add one.\n\nGOOD LUCK."
    assert stage.last().text == final
    assert all(final.startswith(version) for version in stage.last().versions)
    assert len(stage.calls("voice a span")) == 2


async def test_an_answer_that_outgrows_its_preview_arrives_once_and_in_order(stage):
    rest = [f"\n\nParagraph {number}. " + "Rows are skipped. " * 16 + "Done." for number in range(20)]
    (await preview(stage, *rest)).set()
    await stage.idle()

    assert "\n\n".join(post.text for post in stage.posts()) == BEGINNING + "".join(rest)
    assert not any(post.footer for post in stage.posts())


async def test_a_broken_stream_starts_over_in_the_same_message(stage):
    (await preview(stage, ErrorInStream(""))).set()
    await stage.idle()

    assert shown(stage) == [("I see. Add an index on `user_id`.", "")]


async def test_after_a_failure_the_preview_becomes_the_error_and_is_forgotten(stage):
    stage.script.on("draft", Refusal(), times=1)
    (await preview(stage, ErrorInStream(""))).set()
    await stage.idle()
    ((text, footer),) = shown(stage)
    assert text.startswith("I could not answer.")
    assert not footer

    await stage.mention("Hello")
    assert "planner" not in stage.calls("draft")[-1].text
    assert "could not answer" not in stage.calls("draft")[-1].text


async def test_stop_replaces_the_preview_and_hangs_up_on_the_model(stage):
    await preview(stage)
    await stage.mention("Please stop")

    assert shown(stage) == [("This answer was stopped.", ""), ("Stopped.", "")]
    await until(lambda: stage.calls("draft")[0].abandoned, "the call to be dropped")
    assert len(stage.calls()) == 1


async def test_a_preview_left_by_a_crash_is_finished_in_place(stage):
    await preview(stage)
    await until(lambda: stage.sql("SELECT 1 FROM posted"))
    await stage.start()
    await stage.idle()

    assert shown(stage) == [("I see. Add an index on `user_id`.", "")]


@pytest.mark.on("discord")
async def test_it_shows_that_it_is_typing(stage):
    gate = stage.script.hold("draft")
    await stage.mention("Explain indexes", wait=False)
    await until(lambda: stage.driver.server.typing[stage.room.channel], "typing")
    assert not stage.posts()

    gate.open()
    await stage.idle()
    assert len(stage.posts()) == 1


@pytest.mark.on("terminal")
async def test_the_terminal_is_busy_until_the_answer(stage):
    gate = stage.script.hold("draft")
    await stage.mention("Explain indexes", wait=False)
    await until(lambda: stage.driver.screen.busy, "the spinner")
    gate.open()
    await until(lambda: not stage.driver.screen.busy, "the spinner to stop")

    assert len(stage.posts()) == 1
