"""When the bot answers, and when it keeps out of people's talk."""

import pytest

from tests.stage.stage import until


async def answers(stage, text, room, who="Ana", **options):
    before = len(stage.calls("draft"))
    await stage.say(text, room, who, **options)
    return len(stage.calls("draft")) > before


async def thread_with_ana(stage):
    thread = await stage.driver.thread(await stage.say("A slow query"))
    assert await answers(stage, "Why is it slow?", thread, mention=True)
    return thread


async def test_a_direct_message_needs_no_mention(stage):
    room = await stage.driver.dm("Ana")

    assert await answers(stage, "Why is it slow?", room)
    assert not await answers(stage, "// a note to myself", room)
    assert len(stage.posts(room)) == 1


@pytest.mark.needs("rooms")
async def test_in_a_channel_it_answers_only_when_asked(stage):
    assert not await answers(stage, "Why is it slow?", stage.room)
    assert await answers(stage, "Why is it slow?", stage.room, mention=True)
    assert not await answers(stage, "And now?", stage.room)
    assert len(stage.posts()) == 1


async def test_another_app_is_never_answered(stage):
    await stage.mention("Build failed", who="Jenkins", bot=True)
    await stage.mention("Hello")

    assert len(stage.calls()) == len(stage.posts()) == 1


@pytest.mark.on("discord")
async def test_a_mention_of_its_role_counts(stage):
    assert await answers(stage, f"<@&{stage.driver.guild.bot_role}> Why is it slow?", stage.room)
    assert stage.calls()[-1].last.endswith("> Why is it slow?")


@pytest.mark.needs("replies")
async def test_a_reply_to_it_is_answered_and_a_reply_to_a_person_is_not(stage):
    question = await stage.mention("Why is it slow?")

    assert await answers(stage, "Which column?", stage.room, "Bo", reply_to=stage.last())
    assert not await answers(stage, "Good question", stage.room, "Bo", reply_to=question)


@pytest.mark.needs("threads")
async def test_alone_in_a_thread_follow_ups_need_no_mention_until_someone_joins(stage):
    thread = await thread_with_ana(stage)
    assert await answers(stage, "Which column?", thread)
    await stage.say("Build passed", thread, "Jenkins", bot=True)
    assert await answers(stage, "And then?", thread)

    assert not await answers(stage, "I would cache it", thread, "Bo")
    assert not await answers(stage, "Would you?", thread)
    assert await answers(stage, "Is Bo right?", thread, mention=True)
    assert not await answers(stage, "See?", thread)


@pytest.mark.needs("threads")
async def test_a_follow_up_to_someone_else_is_left_to_them(stage):
    thread = await thread_with_ana(stage)
    stage.driver.person_id("Bo")

    assert not await answers(stage, "@Bo have a look", thread)


@pytest.mark.needs("threads")
async def test_asked_into_a_thread_of_several_it_answers_once(stage):
    thread = await stage.driver.thread(await stage.say("A slow query"))
    await stage.say("I would cache it", thread, "Bo")

    assert await answers(stage, "Is Bo right?", thread, mention=True)
    assert not await answers(stage, "There you go", thread)


@pytest.mark.needs("threads")
async def test_it_does_not_butt_into_a_thread_of_several_while_still_writing(stage):
    thread = await stage.driver.thread(await stage.say("A slow query"))
    await stage.say("I would cache it", thread, "Bo")
    gate = stage.script.hold("draft")
    await stage.mention("Is Bo right?", thread, wait=False)
    await gate.reached()
    aside = await stage.say("Let us see what it says", thread, wait=False)
    await until(lambda: stage.sql("SELECT 1 FROM inbox WHERE event = ? AND consumer IS NOT NULL", aside.id))
    gate.open()
    await stage.idle()

    assert len(stage.posts(thread)) == 1


@pytest.mark.needs("threads")
async def test_a_thread_on_its_answer_is_talk_with_it(stage):
    await stage.mention("Why is it slow?")

    assert await answers(stage, "Which column?", await stage.driver.thread(stage.last()))


@pytest.mark.needs("threads")
async def test_after_stop_it_answers_only_when_asked(stage):
    thread = await thread_with_ana(stage)

    assert not await answers(stage, "stop", thread)
    assert not await answers(stage, "Which column?", thread)
    assert await answers(stage, "Which column?", thread, mention=True)
    assert not await answers(stage, "And then?", thread)


@pytest.mark.needs("threads")
async def test_reset_does_not_change_whom_it_is_talking_with(stage):
    thread = await thread_with_ana(stage)
    await stage.mention("reset", thread)
    assert await answers(stage, "A new question", thread)

    await stage.say("Hello both", thread, "Bo")
    await stage.mention("reset", thread)
    assert await answers(stage, "Another one", thread, mention=True)
    assert not await answers(stage, "Bo, what do you think?", thread)


@pytest.mark.on("slack")
async def test_a_bare_mention_in_a_thread_asks_about_its_talk(stage):
    thread = await stage.driver.thread(await stage.say("Is UUIDv7 sortable?", who="Bo"))

    assert await answers(stage, "", thread, mention=True)
    assert "Is UUIDv7 sortable?" in stage.calls()[-1].text
    assert stage.calls()[-1].last.endswith("> [mentioned you, about what was said above]")
