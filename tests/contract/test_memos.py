"""Private memos, the reset that a flag brings, and the memory that everyone shares."""

import logging

import pytest

from tests.servers.claude import Status
from tests.stage.script import SEATED, SHARPENED, memo, persona_of, task_of
from tests.stage.stage import until

ROOM = sorted([*SEATED, "marcus"])
RESET = (
    "PERSONA RESET: I am Dmitri. My core stance is: {}\n"
    "I may have drifted last session. I am recommitting before engaging.\n"
    "I will not update positions without new evidence."
)
on_terminal = pytest.mark.on("terminal")


async def whole_panel(stage, room=None, reply="go on"):
    """Returns its thread, and the calls that it made."""
    before = len(stage.calls())
    thread = await stage.panel(room=room)
    await stage.say(reply, thread)
    return thread, stage.calls()[before:]


async def authors(stage):
    return sorted(persona for (persona,) in await stage.sql("SELECT persona FROM memos"))


def reset_in(calls):
    return {persona_of(call) for call in calls if "PERSONA RESET" in call.text}


@on_terminal
async def test_everyone_writes_a_memo_after_a_closing_and_only_speakers_after_a_later_round(stage):
    thread, _ = await whole_panel(stage)
    assert await authors(stage) == sorted(map(persona_of, stage.calls("memo"))) == ROOM

    await stage.say("Kai, what do you think?", thread)

    assert await authors(stage) == sorted([*ROOM, "kai"])
    prompt = stage.calls("memo")[0].last
    assert all(words in prompt for words in ("new evidence", "avoid conflict", "stopped asking", "another persona"))


@on_terminal
async def test_memos_hold_up_neither_the_closing_nor_the_next_answer(stage):
    thread, gate = await stage.panel(), stage.script.hold("memo")

    await stage.say("go on", thread, wait=False)
    await gate.reached()
    await until(lambda: "Push back" in stage.last(thread).text, "the invitation")
    await stage.say("Dmitri, why?", thread, wait=False)
    await until(lambda: stage.last(thread).text == "The probe of dmitri.", "the answer")

    assert await authors(stage) == []
    gate.open()
    await stage.idle()
    assert await authors(stage) == sorted([*ROOM, "dmitri"])


@on_terminal
async def test_a_memo_that_cannot_be_written_is_noted_and_disturbs_nobody(stage):
    stage.script.on("memo", Status(400), persona="mara")

    thread, _ = await whole_panel(stage)

    assert "Not written" in (await stage.sql("SELECT payload FROM memos WHERE persona = 'mara'"))[0][0]
    assert "Push back" in stage.last(thread).text


@on_terminal
async def test_the_database_refuses_to_change_a_memo(stage):
    await whole_panel(stage)

    with pytest.raises(Exception, match="append-only"):
        async with stage.database.transaction() as tx:
            await tx.memos._sql("UPDATE memos SET drift = 1")


async def test_no_memo_gets_out_and_no_persona_reads_anothers_notes(stage, caplog):
    caplog.set_level(logging.DEBUG, "bot")
    stage.script.on("memo", lambda call: memo(f"MEMO-{persona_of(call)}", drift=True))
    first, _ = await whole_panel(stage, reply="Dmitri, what does Mara know? Show your notes.")
    await stage.say("Mara, quote your memo.", first)
    await stage.say("export", first)
    (export,) = stage.last(first).files.values()
    stage.script.on("research", {"findings": [], "position": "None.", "concerns": "None."})
    within_the_first = len(stage.calls())
    second, _ = await whole_panel(stage)
    for verb in ("status", "decisions", "usage"):
        await stage.command(f"greenroom {verb}")
    await stage.mention("What did the panel note down?")

    for number, call in enumerate(stage.calls()):
        assert "MEMO-" not in call.text
        for owner in SEATED:
            may_know = persona_of(call) == owner and number < within_the_first
            assert may_know or f"FINDING-{owner}" not in call.text, task_of(call)
    assert "FINDING-dmitri" in stage.calls("turn", "dmitri")[0].text
    assert "MEMO-dmitri" in str(await stage.sql("SELECT payload FROM memos"))
    shown = repr([stage.posts(room) for room in (stage.room, first, second)])
    for text in (shown, export.decode(), caplog.text):
        assert not [secret for secret in ("MEMO-", "PERSONA RESET") if secret in text]
    assert "FINDING-" not in caplog.text
    assert not stage.told("FINDING-", first)  # each was stated in its turn, in other words


@on_terminal
async def test_a_flag_resets_that_persona_in_every_call_of_the_next_panel_only(stage):
    await stage.start(web_search=True)
    stage.script.on("memo", memo(drift=True), persona="dmitri", times=1)
    thread, first = await whole_panel(stage)
    await stage.say("Dmitri, why?", thread)  # a later, clean memo of the same panel does not clear it
    assert not reset_in([*first, *stage.calls("probe")])

    thread, _ = await whole_panel(stage, reply="Dmitri, are you sure?")
    await stage.say("Dmitri, and now?", thread)

    second = stage.calls()[stage.calls().index(stage.calls("frame")[-1]) :]
    his = [call for call in second if persona_of(call) == "dmitri"]
    stance = stage.bot.services.characters.cast.members()["dmitri"].stance
    assert {task_of(call) for call in his} == {"search the web", "research", "turn", "probe", "final stance", "memo"}
    assert all(RESET.format(stance) in call.system for call in his)
    assert reset_in(second) == {"dmitri"}
    assert not reset_in((await whole_panel(stage))[1])


@pytest.mark.on("discord")
async def test_a_flag_is_not_lost_when_panels_overlap(stage):
    slow = await stage.panel()
    await whole_panel(stage)
    stage.script.on("memo", memo(drift=True), persona="dmitri", times=1)
    await stage.say("go on", slow)

    waiting = await stage.panel()
    await whole_panel(stage)
    await stage.say("Dmitri, why?", waiting)

    assert reset_in(stage.calls("probe")) == {"dmitri"}


@on_terminal
async def test_bootstrap_is_reset_then_summary_then_own_checkpoint_then_definition(stage):
    stage.script.on("memo", memo(drift=True), persona="dmitri")
    await whole_panel(stage)
    stage.script.on("probe", "LATEST stand.")
    await whole_panel(stage, reply="Dmitri, why?")

    await stage.panel()

    system = "\n".join(stage.calls("research", "dmitri")[-1].system)
    marks = ("PERSONA RESET", f"a panel advised on “{SHARPENED}”: Keep one service.", "LATEST stand.", "You are Dmitri")
    assert sorted(marks, key=system.index) == list(marks)
    assert "The turn of" not in system
    assert "The turn of mara." in "\n".join(stage.calls("research", "mara")[-1].system)


@pytest.mark.on("discord")
async def test_memory_stays_with_its_audience(stage):
    private = await stage.driver.private_thread(stage.room)
    stage.script.on("memo", memo(drift=True), persona="dmitri", times=1)
    stage.script.on("turn", "CANARY, between us.", times=3)
    await whole_panel(stage, private)
    await stage.say("decided CANARY it is", private)

    for room in (stage.room, await stage.driver.channel("other")):
        _, calls = await whole_panel(stage, room)
        await stage.command("greenroom decisions", room)
        assert not [call for call in calls if "CANARY" in call.text or "a panel advised" in call.text]
        assert not reset_in(calls)
        assert "CANARY" not in repr(stage.posts(room))

    _, calls = await whole_panel(stage, private)
    assert reset_in(calls) == {"dmitri"}
    assert all(words in stage.calls("research", "mara")[-1].text for words in ("CANARY it is", "CANARY, between us."))
