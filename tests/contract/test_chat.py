"""Ordinary conversation."""


async def test_a_mention_is_answered_without_its_marks(stage):
    await stage.mention("Why is this query slow?")

    assert [post.text for post in stage.posts()] == ["I see. Add an index on `user_id`."]
    assert len(stage.calls()) == 1


async def test_soul(stage):
    await stage.command("agent-soul gordon-ramsay")
    await stage.mention("Why is this query slow?")
    assert [post.text for post in stage.posts()] == [
        "---\nloading...\nsoul attached: gordon-ramsay\n---\n\nRight then, aprons on.",
        "I SEE. Add an index on `user_id`.",
    ]
