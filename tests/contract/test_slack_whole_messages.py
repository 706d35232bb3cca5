"""What a Slack message shows outside its text reaches the model, wherever the message stands."""

import pytest

from tests.stage.stage import until

pytestmark = pytest.mark.on("slack")

FIELDS = [{"type": "mrkdwn", "text": "*Host*\nweb-2"}]
ALERT = {
    "text": "Alert",
    "blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": "p99 is 3 s"}, "fields": FIELDS}],
}
ROWS = [[{"type": "raw_text", "text": "Basic"}, {"type": "raw_text", "text": "12"}]]
TABLE = {"attachments": [{"blocks": [{"type": "table", "rows": ROWS}]}]}


async def send(stage, fields, room=None, **options):
    seen = await stage.driver.say_raw(room or stage.room, "Ana", fields, **options)
    await until(lambda: seen.id in stage.bot.received)
    await stage.idle()


@pytest.mark.parametrize("in_thread", [False, True])
async def test_a_question_under_an_apps_alert_is_shown_the_alert(stage, in_thread):
    alert = await stage.driver.say_raw(stage.room, "Monitor", ALERT, bot=True)
    await stage.mention("What is wrong?", await stage.driver.thread(alert) if in_thread else None)
    assert "p99 is 3 s" in stage.calls()[-1].text
    assert "web-2" in stage.calls()[-1].text


async def test_pasted_cells_are_shown_as_a_table(stage):
    await send(stage, {"text": "Which is cheapest?", **TABLE}, mention=True)
    assert "| Basic | 12 |" in stage.calls()[-1].text


async def test_a_forward_with_no_comment_is_shown_with_its_file(stage):
    file = stage.driver.server.file_json(stage.driver.upload("build.log", b"lint failed on line 7"))
    forward = {"is_share": True, "author_name": "Ada", "text": "The build is red", "files": [file]}
    await send(stage, {"attachments": [forward]}, mention=True)
    assert "The build is red" in stage.calls()[-1].text
    assert "lint failed on line 7" in stage.calls()[-1].text


async def test_a_slack_connect_file_behind_a_redirect_is_read(stage):
    upload = stage.driver.upload("notes.txt", b"the lock is held twice")
    upload.redirects = [f"/files/{upload.id}"]
    await send(stage, {"text": "Why?", "files": [{"id": upload.id, "file_access": "check_file_info"}]}, mention=True)
    assert "the lock is held twice" in stage.calls()[-1].text


async def test_the_person_is_told_of_a_file_that_slack_withholds(stage):
    await send(stage, {"text": "Why?", "files": [{"id": "F1", "mode": "hidden_by_limit"}]}, mention=True)
    assert any("Upload a copy" in seen.text + seen.footer for seen in stage.posts())


async def test_a_table_in_a_reply_to_a_panel_is_weighed(stage):
    room = await stage.panel()
    await send(stage, {"text": "Here is what we pay today.", **TABLE}, room)
    assert any("| Basic | 12 |" in call.text for call in stage.calls("weigh"))


async def test_a_deleted_channel_takes_its_talk_and_its_panels_with_it(stage):
    await stage.mention("Is the plan sound?")
    await stage.panel()

    async def is_erased():
        return not await stage.sql("SELECT 1 FROM panels UNION SELECT 1 FROM sessions")

    assert not await is_erased()
    server = stage.driver.server
    server.remove_channel(server.workspace.channels[stage.room.channel])
    await until(is_erased, "the erasure")
