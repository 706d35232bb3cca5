"""Edits and deletions."""

from dataclasses import replace

import pytest

from bot.ports.posts import Post
from tests.adapters.discord.support import DMITRI
from tests.servers.discord.model import SUPPRESS_EMBEDS
from tests.stage.stage import until


async def heard(bot, kind, count):
    def events():
        return [event for event in bot.host.events if event.type == kind]

    await until(lambda: len(events()) >= count)
    await bot.catches_up()
    assert len(events()) == count
    return events()


@pytest.mark.parametrize("restart", [False, True])
async def test_an_edit_is_the_whole_message_once(bot, driver, server, thread, restart):
    said = await driver.say(thread, "Ana", "5k", files={"a.txt": b"a"})
    first = await bot.host.event(said.id)
    if restart:
        await bot.start()
    server.gateway.repeat_events = True
    await driver.edit(said, "50k", mention=True)
    await driver.edit(said, "5k")
    one, two = await heard(bot, "edited", 2)
    assert (one.message, two.message) == (replace(first, text="50k", mentions_bot=True), first)
    assert first.at < one.at < two.at


async def test_only_a_change_in_what_is_shown_is_an_edit(bot, driver, server, room):
    said = await driver.say(room, "Ana", "See https://a.example")
    stored = server.messages[said.id]
    await driver.edit(said, "Read https://a.example")
    server.update(stored, pinned=True, thread={"name": "More"}, reactions=[{"emoji": {"name": "👍"}, "count": 1}])
    for signature in "12":
        server.update(stored, embeds=[{"type": "link", "title": "A", "thumbnail": {"url": f"/a.png?{signature}"}}])
    stored.flags |= SUPPRESS_EMBEDS
    server.update(stored)
    edits = await heard(bot, "edited", 3)
    assert ["**A**" in edit.message.embedded for edit in edits] == [False, True, False]
    assert len({edit.at for edit in edits}) == 3


async def test_pinning_an_old_mention_and_editing_our_own_posts_are_no_edits(idle, driver, server, room):
    old = await driver.say(room, "Ana", "Why?", mention=True)
    await idle.start()
    server.update(server.messages[old.id], pinned=True)
    [ours], [personas] = await idle.post(room, Post("Half")), await idle.post(room, Post("Hello", DMITRI))
    await idle.chat.edit(idle.place(room), ours.id, Post("Whole"))
    server.update(server.messages[personas.id], edited=True, embeds=[{"title": "A"}])
    await heard(idle, "edited", 0)


async def test_an_update_that_holds_only_the_change_is_completed(bot, driver, server, room):
    said = await bot.hears(room, "Ana", "See")
    server.messages[said.id].extra["embeds"] = embeds = [{"title": "A"}]
    partial = {"id": said.id, "channel_id": room.channel, "guild_id": driver.guild.id, "embeds": embeds}
    server.gateway.dispatch("MESSAGE_UPDATE", partial, driver.guild)
    [edit] = await heard(bot, "edited", 1)
    assert edit.message == replace(said, embedded="> **A**")


async def test_deletions_of_one_of_many_and_of_a_place(bot, driver, room, thread):
    dm = await driver.dm("Ana")
    one, *many = [await driver.say(where, "Ana", "Oops") for where in (dm, thread, thread)]
    expected = [
        (bot.place(dm), (one.id,)),
        (bot.place(thread), tuple(each.id for each in many)),
        (bot.place(thread), ()),
        (bot.place(room), ()),
    ]
    await driver.delete_messages(one, *many)
    await driver.delete(thread)
    await driver.delete(room)
    assert {(event.place, event.ids) for event in await heard(bot, "deleted", 4)} == set(expected)


async def test_a_deletion_does_not_overtake_its_message(bot, driver, server, room):
    server.fail("GET", "/members/{user_id}", delay=0.05)
    said = await driver.say_raw(room, "CI", {"embeds": [{"title": f"<@{driver.person_id('Ben')}>"}]}, bot=True)
    await driver.delete_messages(said)
    await heard(bot, "deleted", 1)
    assert [event.type for event in bot.host.events if event.place == bot.place(room)] == ["message", "deleted"]
