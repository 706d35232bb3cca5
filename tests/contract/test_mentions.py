"""Every command works as a mention, talk stays talk, and replies for one person are private."""

import pytest

from bot.registry import REGISTRY

# One thing that each reply holds, in a place where nothing has happened yet.
REPLIES = {
    "help": "/agent-soul",
    "status": "Soul:",
    "usage": "today",
    "stop": "Nothing is running",
    "retry": "nothing to retry",
    "reset": "afresh",
    "export": "panel",
    "decisions": "Nothing is on record",
    "decided keep one service": "keep one service",
    "note": "no notes here",
    "persona": "Dmitri",
    "repo": "No repository is linked",
    "forget": "rase",
    "agent-soul yoda": "soul attached: yoda",
}


async def test_every_command_works_as_a_mention(stage):
    assert {line.split()[0] for line in REPLIES} >= set(REGISTRY.commands.verbs)
    for line, expected in REPLIES.items():
        before = len(stage.posts())
        await stage.mention(line, who="Maya")
        assert expected in "".join(post.text for post in stage.posts()[before:]), line

    await stage.mention("voices --decide Should we split the API?")
    assert stage.speakers(stage.panel_room())
    assert not stage.calls("draft")


@pytest.mark.needs("threads")
async def test_a_decision_can_be_recorded_by_a_mention_in_the_channel(stage):
    await stage.say("What would it cost?", await stage.panel(mode="decide"))
    await stage.mention("decided: keep one service")

    assert stage.last().text.startswith("Recorded")


async def test_a_sentence_that_starts_with_a_commands_word_is_answered(stage):
    sentences = ["help me name this", "Greenroom, status codes confuse me", "voices in the demo are too quiet"]
    for sentence in sentences:
        await stage.mention(sentence)

    assert [call.last.partition("\n> ")[2] for call in stage.calls()] == sentences


@pytest.mark.needs("private_posts")
@pytest.mark.parametrize("line", ["greenroom help", "greenroom status", "greenroom retry", "agent-soul yoda"])
async def test_help_status_and_refusals_are_private(stage, line):
    await stage.start(soul_changers="managers")
    await stage.command(line)

    assert {post.private_to for post in stage.posts()} == {"Ana"}
    assert not stage.calls()


@pytest.mark.on("slack")
async def test_on_slack_they_are_private_as_mentions_in_a_thread_too(stage):
    thread = await stage.driver.thread(await stage.say("A topic"))
    for line in ("help", "status", "agent-soul show all"):
        await stage.mention(line, thread)

    assert {post.private_to for post in stage.posts(thread)} == {"Ana"}
