"""What a Discord message shows outside its text reaches the model, wherever the message stands."""

import pytest

from tests.stage.stage import until

pytestmark = pytest.mark.on("discord")

ALERT = {"embeds": [{"title": "Build red", "fields": [{"name": "Step", "value": "lint-imports"}]}], "webhook_id": "9"}
CARD = {"flags": 32768, "components": [{"type": 17, "components": [{"type": 10, "content": "Queue is full"}]}]}
POLL = {"poll": {"question": {"text": "Ship on Friday?"}, "answers": [{"poll_media": {"text": "Wait for QA"}}]}}


async def send(stage, fields, room=None, **options):
    seen = await stage.driver.say_raw(room or stage.room, "Ana", fields, **options)
    await until(lambda: seen.id in stage.bot.received)
    await stage.idle()


def forward(**message):
    return {"message_snapshots": [{"message": message}], "message_reference": {"type": 1, "message_id": "5"}}


@pytest.mark.parametrize("standing", ["replied to", "starts the thread", "said before"])
async def test_a_question_about_another_apps_card_is_shown_the_card(stage, standing):
    card = await stage.driver.say_raw(stage.room, "CI", ALERT | {"components": CARD["components"]}, bot=True)
    room = await stage.driver.thread(card) if standing == "starts the thread" else None
    await stage.mention("What is wrong?", room, reply_to=card if standing == "replied to" else None)
    assert all(words in stage.calls()[-1].text for words in ("Build red", "lint-imports", "Queue is full"))


async def test_the_askers_own_poll_and_an_unknown_element_are_shown(stage):
    await send(stage, {"content": "Which?", "components": [{"type": 99}], **POLL}, mention=True)
    assert all(words in stage.calls()[-1].text for words in ("Ship on Friday?", "Wait for QA", "cannot be read"))


async def test_a_forward_with_no_comment_is_shown_with_its_file_and_is_no_command(stage):
    dm = await stage.driver.dm("Ana")
    files = stage.driver.server.upload(stage.driver.stored(dm), stage.driver.person("Bo"), {"a.log": b"line 7 failed"})
    await send(stage, forward(content="/greenroom forget", attachments=files), dm)
    assert all(words in stage.calls()[-1].text for words in ("/greenroom forget", "line 7 failed"))


async def test_a_notice_is_read_and_never_answered(stage):
    dm = await stage.driver.dm("Ana")
    await send(stage, {"type": 6}, dm)
    assert not stage.posts(dm)
    await send(stage, {"type": 4, "content": "launch-plans"})
    await stage.mention("What just happened?")
    assert "Ana changed the name to: launch-plans" in stage.calls()[-1].text


async def test_a_panel_asked_about_a_card_is_shown_the_card(stage):
    await stage.ask_panel_about(await stage.driver.say_raw(stage.room, "CI", ALERT, bot=True))
    await stage.press(stage.last(stage.panel_room()), "Recommendation (convergent)")
    assert any("lint-imports" in call.text for call in stage.calls(persona="dmitri"))


async def test_a_forward_in_a_reply_to_a_panel_is_weighed(stage):
    room = await stage.panel()
    await send(stage, {"content": "Here is what support wrote.", **forward(content="Exports time out at 30 s")}, room)
    assert any("Exports time out at 30 s" in call.text for call in stage.calls("weigh"))
