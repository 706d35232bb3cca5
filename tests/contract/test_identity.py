"""SOUL.md opens every request, and a session keeps the one it began with."""

import pytest

from souls.identity import DEFAULT_IDENTITY

RULE = "Never suggest deleting files. Café rules apply."


def write(stage, text, encoding="utf-8"):
    (stage.home / "SOUL.md").write_bytes(text.encode(encoding))


async def identity_of_next_answer(stage, room=None):
    before = len(stage.calls())
    await stage.mention("Why is this query slow?", room)
    (identity,) = {call.system[0] for call in stage.calls()[before:]}
    return identity


async def test_it_comes_first_in_every_request_of_souls_chat_and_panels(stage):
    write(stage, RULE)
    await stage.command("agent-soul yoda")
    await stage.mention("Why is this query slow?")
    await stage.command("voices", mode="decide")
    await stage.say("What would it cost?", stage.panel_room())

    for task in ("voice a line", "draft", "voice a span", "find the question", "research", "recommendation", "memo"):
        assert stage.calls(task), task
    assert {call.system[0] for call in stage.calls()} == {RULE}


async def test_an_edit_applies_from_the_next_session(stage):
    write(stage, "First.")
    await stage.command("agent-soul yoda")
    assert await identity_of_next_answer(stage) == "First."

    write(stage, "Second.")
    await stage.start()
    await stage.command("agent-soul batman")
    assert stage.calls()[-1].system[0] == "First."
    assert await identity_of_next_answer(stage) == "First."

    await stage.command("greenroom reset")
    assert await identity_of_next_answer(stage) == "Second."

    write(stage, "Third.")
    await stage.skip(3601)
    assert await identity_of_next_answer(stage) == "Third."


@pytest.mark.on("discord")
async def test_a_panel_keeps_the_one_it_began_with(stage):
    write(stage, "First.")
    room = await stage.panel(mode="decide")
    write(stage, "Second.")
    await stage.say("What would it cost?", room)

    assert stage.calls("recommendation")
    assert {call.system[0] for call in stage.calls()} == {"First."}


@pytest.mark.on("terminal")
async def test_seeded_empty_and_missing_are_the_same_text(stage):
    path = stage.home / "SOUL.md"
    for change in (path.touch, lambda: path.write_text(" \n"), path.unlink):
        change()
        await stage.command("greenroom reset")
        assert await identity_of_next_answer(stage) == DEFAULT_IDENTITY


@pytest.mark.on("terminal")
async def test_it_arrives_whole_however_it_was_saved(stage):
    text = "Be brief.\n" * 1650 + RULE + "\nBe kind." * 1850
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        write(stage, text.replace("\n", "\r\n"), encoding)
        await stage.command("greenroom reset")
        assert await identity_of_next_answer(stage) == text


async def test_one_that_cannot_be_read_stops_every_call_and_is_named(stage):
    write(stage, "x" * 100_001)
    await stage.mention("Why is this query slow?")
    assert "SOUL.md" in stage.last().text
    assert "100,000" in stage.last().text
    assert str(stage.home) not in stage.last().text

    await stage.command("agent-soul yoda")
    assert stage.last().text.endswith("soul attached: yoda\n---")
    assert not stage.calls()
