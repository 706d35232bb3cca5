"""The five sentinels."""

import pytest

from tests.stage.stage import until

MUTED, LINE = "Dropping character.", "Right then, aprons on."


async def is_voiced(stage, room=None):
    await stage.mention("Why is this query slow?", room)
    return stage.last(room).text.startswith("I SEE.")


async def is_ignored(stage, text, **options):
    before = len(stage.posts()), len(stage.calls())
    await stage.say(text, **options)
    return (len(stage.posts()), len(stage.calls())) == before


async def test_each_sentinel_works_in_any_case_with_one_line_and_no_scaffold(stage):
    await stage.command("agent-soul yoda")
    pairs = [
        ("serious mode", "resume personality"),
        ("Drop The Voice.", "RESUME SOUL!"),
        ("  serious mode! ", "bring it back."),
    ]
    for mute, resume in pairs:
        calls = len(stage.calls())
        await stage.say(mute)
        assert stage.last().text == MUTED
        assert not await is_voiced(stage)
        assert len(stage.calls()) == calls + 1  # the draft alone

        await stage.say(resume)
        assert stage.last().text == LINE
        assert await is_voiced(stage)


async def test_one_that_does_not_apply_gets_silence_and_no_call(stage):
    assert await is_ignored(stage, "serious mode", mention=True)
    assert await is_ignored(stage, "bring it back", mention=True)
    await stage.command("agent-soul yoda")
    assert await is_ignored(stage, "resume soul", mention=True)
    await stage.say("serious mode")
    assert await is_ignored(stage, "drop the voice", mention=True)


@pytest.mark.on("terminal")
async def test_nothing_but_the_whole_message_switches(stage):
    await stage.command("agent-soul yoda")
    for text in ("serious mode?", "Time for serious mode", "Production is down, be serious"):
        await stage.mention(text)
        assert stage.last().text.startswith("I SEE.")


@pytest.mark.needs("rooms")
async def test_without_a_mention_it_counts_only_from_someone_who_used_the_bot_within_the_hour(stage):
    await stage.command("agent-soul yoda")
    assert await is_ignored(stage, "serious mode", who="Bo")
    assert await is_ignored(stage, "serious mode", who="Bo")  # being ignored is not using the bot
    await stage.skip(3601)
    assert await is_ignored(stage, "serious mode")

    await stage.mention("serious mode", who="Bo")
    assert stage.last().text == MUTED


@pytest.mark.needs("threads")
async def test_the_one_person_in_its_thread_never_needs_a_mention(stage):
    await stage.command("agent-soul yoda")
    thread = await stage.driver.thread(await stage.say("A topic"))
    await stage.mention("Hello", thread)
    await stage.skip(3601)
    await stage.say("serious mode", thread)

    assert stage.last(thread).text == MUTED


@pytest.mark.needs("threads")
async def test_serious_mode_covers_a_channel_with_its_threads_and_no_other(stage):
    thread, other = await stage.driver.thread(await stage.say("A topic")), await stage.driver.channel("other")
    for room in (stage.room, other):
        await stage.command("agent-soul yoda", room)
    await stage.say("serious mode", thread)

    assert [await is_voiced(stage, room) for room in (thread, stage.room, other)] == [False, False, True]


async def test_serious_mode_lasts_until_a_soul_is_loaded(stage):
    await stage.command("agent-soul yoda")
    await stage.say("serious mode")
    await stage.skip(2 * 3600)
    await stage.command("greenroom status")
    assert "yoda" in stage.last().text
    assert "serious" in stage.last().text
    assert not await is_voiced(stage)

    await stage.command("agent-soul yoda")
    assert await is_voiced(stage)


@pytest.mark.on("terminal")
async def test_resuming_works_when_the_model_fails(stage):
    await stage.command("agent-soul yoda")
    await stage.say("serious mode")
    stage.script.on("voice a line", "Certainly!")
    await stage.say("bring it back")

    assert stage.last().text == "Back in character."
    assert await is_voiced(stage)


async def test_an_answer_being_written_when_the_soul_is_muted_comes_out_plain(stage):
    await stage.command("agent-soul yoda")
    gate = stage.script.hold("draft")
    await stage.mention("Why is this query slow?", wait=False)
    await gate.reached()
    await stage.say("serious mode", wait=False)
    await until(lambda: stage.last().text == MUTED)
    gate.open()
    await stage.idle()

    assert stage.last().text == "I see. Add an index on `user_id`."


@pytest.mark.on("terminal")
async def test_a_return_that_is_overtaken_by_another_mute_says_nothing(stage):
    await stage.command("agent-soul yoda")
    await stage.say("serious mode")
    gate = stage.script.hold("voice a line")
    await stage.say("bring it back", wait=False)
    await gate.reached()
    await stage.say("serious mode", wait=False)
    await until(lambda: len(stage.posts()) == 3)
    gate.open()
    await stage.idle()

    assert [post.text for post in stage.posts()[1:]] == [MUTED, MUTED]
