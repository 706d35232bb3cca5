"""A panel from the question to the invitation."""

from bot.panel.wording import INVITATION
from tests.stage.script import SHARPENED

TO_THE_PAUSE = ["Marcus", "Dmitri", "Marcus", "Eleanor", "Marcus", "Mara", "Marcus"]


async def test_a_panel_talks_pauses_and_recommends(stage):
    thread = await stage.panel()

    assert SHARPENED in next(post.text for post in stage.posts(thread) if "Question:" in post.text)
    assert stage.speakers(thread) == TO_THE_PAUSE
    assert stage.last(thread).text == "The pause of marcus. What do you say?"
    assert "Paused" in stage.opening().footer

    await stage.say("Dmitri, what about the indexes?", thread, "Bo")

    probe, closing, invitation = stage.posts(thread)[-3:]
    assert (probe.author, probe.role, probe.text) == ("Dmitri", "Staff Backend Engineer", "The probe of dmitri.")
    assert (closing.author, closing.role) == ("Marcus", "Facilitator — Recommendation")
    assert invitation.text == INVITATION
    assert "Keep one service." in stage.opening().text
