import asyncio

import pytest

from bot.ports.posts import File, Post
from tests.adapters.terminal.support import DMITRI, QUESTION, RecordingHost
from tests.platforms.terminal import ROOM, TerminalDriver


@pytest.fixture
async def driver():
    driver = TerminalDriver()
    await driver.start()
    host = driver.host = RecordingHost()
    host.idle.clear()  # the bot never settles, and nothing may wait for it
    host.terminal = driver.adapter()
    listening = asyncio.create_task(host.terminal.listen(host))
    await driver.online()
    yield driver
    listening.cancel()
    await asyncio.wait([listening])
    await driver.stop()


async def test_people_speak_through_the_line_input(driver):
    ana = driver.person_id("Ana")
    seen = await driver.say(ROOM, "Bo", "Ask @Ana\nnow", mention=True, files={"a b.txt": b"hi"})
    await driver.command(ROOM, "Bo", "voices", "Why?", mode="map", with_="kai,mara", inline=True, wait="24h")
    message, command = driver.host.events
    assert (seen.id, seen.author, seen.text) == (message.id, "Bo", "Ask @Ana\nnow")
    assert [person.id for person in message.mentioned] == [ana]
    assert await driver.terminal.download(message.attachments[0], 10) == b"hi"
    assert command.text == "--map --with kai,mara --inline --wait 24h Why?"


async def test_edits_are_recorded_and_a_stale_button_still_presses(driver):
    sent = await driver.host.send(QUESTION)
    await driver.terminal.edit(driver.terminal.place, sent.id, Post("Chosen."))
    await driver.host.send(Post("Hi", speaker=DMITRI, ping="maya", files=(File("a.md", "a"),)))
    question, turn = driver.messages(ROOM)
    await driver.press(question, "Space Map", "Ana")
    assert (question.versions, question.buttons) == (["Which?", "Chosen."], [])
    assert (turn.author, turn.pinged, turn.files) == ("Dmitri", ["Maya"], {"a.md": b"a"})
    assert [event.value for event in driver.host.events] == ["map"]


async def test_messages_outlive_an_adapter(driver):
    await driver.say(ROOM, "Maya", "before")
    terminal = driver.adapter()
    await driver.say(ROOM, "Maya", "while away")
    assert [message.text for message in await terminal.history(terminal.place, 5)] == ["before", "while away"]
    assert len(driver.messages(ROOM)) == 2
    assert len(driver.host.events) == 1
