"""Past a limit the refusal is clear and costs nothing. Below it, a long thread still works."""

import pytest

from adapters.claude.model import PROMPT_CHARS
from bot.chat.when_to_answer import MOST_WAITING
from bot.files.attachments import MAX_CHARACTERS
from bot.panel import replies
from bot.panel.request import LONGEST_QUESTION
from tests.stage.stage import until


@pytest.mark.on("slack")
async def test_a_question_is_taken_up_to_its_limit(stage):
    await stage.command(f"voices {'x' * (LONGEST_QUESTION + 1)}")
    assert f"the limit is {LONGEST_QUESTION:,}" in stage.last().text
    assert not stage.calls()

    await stage.panel("x" * LONGEST_QUESTION)
    assert "x" * LONGEST_QUESTION in stage.calls("frame")[0].text


@pytest.mark.on("discord")
async def test_an_attachment_past_the_limit_is_abridged_and_named(stage):
    await stage.mention("What is wrong here?", files={"app.log": b"a" * (MAX_CHARACTERS + 1)})

    assert f"`app.log` has {MAX_CHARACTERS + 1:,} characters" in stage.last().text
    assert "characters are left out here" in stage.calls()[-1].text


@pytest.mark.on("discord")
async def test_only_so_many_messages_wait_for_an_answer(stage):
    gate = stage.script.hold("draft")
    for number in range(MOST_WAITING + 1):
        await stage.mention(f"Question {number}?", wait=False)
    await until(lambda: any("still to answer" in post.text for post in stage.posts()), "the refusal")

    gate.open()
    await stage.idle()
    assert len(stage.calls()) == MOST_WAITING


@pytest.mark.on("discord")
async def test_a_panel_at_its_longest_ends_and_says_so(stage, monkeypatch):
    thread = await stage.panel()
    ((entries,),) = await stage.sql("SELECT COUNT(*) FROM panel_entries")
    monkeypatch.setattr(replies, "MOST_ENTRIES", entries)
    calls = len(stage.calls())

    await stage.say("Dmitri, what about the indexes?", thread)

    assert "Start another with `/voices`" in stage.last(thread).text
    assert len(stage.calls()) == calls


@pytest.mark.slow
@pytest.mark.on("discord")
async def test_a_thread_of_a_thousand_messages_drops_its_oldest_turns_but_the_facilitators(stage):
    await stage.start(pause_window=600)
    thread = await stage.panel()
    for number in range(1000):
        await stage.say(f"Remark {number:04}. " + "The reads keep growing. " * 15, thread, "Bo", wait=False)
    await stage.idle()
    await stage.skip(3600)

    closing = stage.turns(thread)[-1]
    prompt = (stage.calls("recommendation") or stage.calls("space map"))[-1].text
    assert "Facilitator" in closing.role
    assert "Remark 0999" in prompt
    assert "The pause of marcus" in prompt
    assert "Remark 0000" not in prompt
    assert max(len(call.text) for call in stage.calls()) < PROMPT_CHARS * 1.05
