from dataclasses import replace

import pytest

from bot.ports.chat import ChatError, ChatFault
from bot.ports.events import Place
from bot.ports.posts import Post
from tests.adapters.discord.support import DMITRI
from tests.platforms.driver import Room
from tests.servers.discord.model import Can, Kind, User
from tests.stage.stage import until


@pytest.mark.parametrize(
    "form", ["<@{user}> {}", "<@{user}>, {}", "<@{user}>: {}", "<@!{user}>{}", "<@&{role}> {}", "{} <@&{role}>"]
)
async def test_the_bots_user_and_role_both_mention_it(bot, driver, server, thread, form):
    message = await bot.hears(
        thread, "Ana", form.format("agent-soul yoda", user=server.bot.id, role=driver.guild.bot_role)
    )
    assert (message.text, message.mentions_bot, message.mentioned) == ("agent-soul yoda", True, ())


async def test_markup_becomes_names_alike_live_and_in_a_workers_history(bot, driver, server, room):
    driver.person("Ben").nick = "Benny"
    role = server.add_role(driver.guild, "Design")
    code = f"`<@{server.bot.id}>`"
    typed = f"@Ben <@&{role}> <#{room.channel}> <#5> <:wave:12> <https://example.com> <t:0:R> {code}"
    live = await bot.hears(room, "Maya", typed, files={"notes.txt": b"hi"})
    assert live.text == f"@Benny @Design #general #channel :wave: https://example.com 1970-01-01 00:00 UTC {code}"
    assert (live.mentions_bot, [person.name for person in live.mentioned]) == (False, ["Benny"])
    assert (live.author.name, live.author.manager, live.author.roles) == ("Maya", True, (*driver.person("Maya").roles,))
    await bot.start(listen=False)
    assert await bot.chat.history(live.place, 5) == [live]


async def test_a_manager_is_whoever_may_manage_that_channel(bot, driver, server, room, thread):
    driver.person("Ada").roles.append(server.add_role(driver.guild, "Admins", Can.ADMINISTRATOR))
    server.change(driver.stored(room), allowed={driver.person_id("Ben"): Can.MANAGE_CHANNELS | Can.VIEW_CHANNEL})
    other = await driver.channel("other")
    cases = [(thread, "Ada"), (thread, "Ben"), (other, "Ben"), (thread, "Ana"), (await driver.dm("Maya"), "Maya")]
    assert [(await bot.hears(*case, "Hi")).author.manager for case in cases] == [True, True, False, False, False]


async def test_each_kind_of_place(bot, driver, server, room, thread):
    forum = server.add_channel(driver.guild, "ideas", Kind.FORUM)
    post = Room(forum.id, server.add_thread(forum, "An idea").id)
    private, dm, team = await driver.private_thread(room), await driver.dm("Ana"), driver.guild.id
    assert [(await bot.hears(where, "Ana", "Hi")).place for where in (room, thread, post, private, dm)] == [
        Place("discord", team, room.channel),
        Place("discord", team, room.channel, thread.thread),
        Place("discord", team, forum.id, post.thread),
        Place("discord", team, room.channel, private.thread, private=True),
        Place("discord", "", dm.channel, direct=True),
    ]
    assert [message.id for message in await bot.chat.history(bot.place(post), 5)] == [post.thread]


async def test_messages_in_an_unknown_thread_keep_their_order(idle, driver, server, thread):
    driver.stored(thread).archived = True
    await idle.start()
    driver.stored(thread).archived = False
    server.fail("GET", "/channels/{channel_id}", delay=0.02)
    await driver.say(thread, "Ana", "One")
    await idle.hears(thread, "Ana", "Two")
    assert [(event.text, event.place) for event in idle.host.events] == [
        (n, idle.place(thread)) for n in ("One", "Two")
    ]


async def test_ours_other_bots_and_notices_are_told_apart(bot, driver, server, room):
    channel = driver.stored(room)
    await bot.post(room, Post("Bot"))
    await bot.post(room, Post("Persona", DMITRI))
    server.say(channel, driver.person("Ana"), "", type=6)
    await driver.say(room, "Otherbot", "Other bot", bot=True)
    embeds = [{"title": "Build failed"}]
    server.say(channel, User("9", "Dmitri (Staff Backend Engineer)"), "", extra={"webhook_id": "9", "embeds": embeds})
    await bot.hears(room, "Ana", "See", reply_to=driver.messages(room)[0])
    live = list(bot.host.events)
    assert [(event.whole_text, event.ours, event.author.is_bot) for event in live] == [
        ("Bot", True, True),
        ("Persona", True, True),
        ("[Ana pinned a message]", False, True),
        ("Other bot", False, True),
        ("> **Build failed**", False, True),
        ("See", False, False),
    ]
    assert live[-1].reply_to == live[0].id
    await bot.start(listen=False)
    assert await bot.chat.history(bot.place(room), 10) == live


async def test_a_forwarded_message_is_quoted_and_is_no_reply(bot, driver, server, room):
    extra = {
        "message_snapshots": [{"message": {"content": "a\nb"}}],
        "message_reference": {"type": 1, "message_id": "5"},
    }
    message = await bot.host.event(server.say(driver.stored(room), driver.person("Ana"), "", extra=extra).id)
    assert (message.text, message.embedded, message.reply_to) == ("", "> [Forwarded message]\n> a\n> b", "")


async def test_history_pages_both_ways_and_a_thread_begins_with_its_starter(worker, driver, thread):
    ids = [thread.thread, *[(await driver.say(thread, "Ana", str(n))).id for n in range(230)]]

    async def read(limit, **bounds):
        return [message.id for message in await worker.chat.history(worker.place(thread), limit, **bounds)]

    assert await read(500) == await read(231) == ids
    assert await read(230) == ids[1:]
    assert await read(150, after=ids[10]) == ids[11:161]
    assert await read(3, after=ids[0]) == ids[1:4]
    assert await read(3, after="1") == ids[:3]
    assert await read(5, before=ids[20]) == ids[15:20]
    assert await read(5, before=ids[2]) == ids[:2]
    assert await read(5, before=ids[0]) == await read(5, after=ids[-1]) == await read(0) == []


async def test_times_follow_the_order_of_messages_even_on_a_stopped_clock(worker, driver, room):
    now = driver.clock() + 60
    driver.clock = lambda: now
    [sent] = await worker.post(room, Post("Pause"))
    await driver.say(room, "Ana", "Reply")
    pause, reply = await worker.chat.history(worker.place(room), 2)
    assert sent.at == pause.at < reply.at == pytest.approx(now, abs=0.001)


async def test_joining_a_server_names_a_channel_to_speak_in(bot, driver, server):
    system = await driver.add_bot()
    bare = server.add_guild("No system channel", channels=["first", "second"])
    await until(lambda: len(bot.host.events) == 2)
    await bot.start()
    await bot.catches_up()
    added = [event.place.channel for event in bot.host.events if event.type == "added"]
    assert added == [system.channel, next(iter(bare.channels))]


async def test_a_download_is_bounded_and_outlives_its_url(worker, driver, server, room):
    said = await driver.say(room, "Ana", "", files={"my notes.txt": b"x" * 200_000})
    [file] = (await worker.chat.history(worker.place(room), 1))[0].attachments
    assert (file.name, file.media_type, file.size) == ("my notes.txt", "text/plain", 200_000)
    server.file_signature += 1
    assert await worker.chat.download(file, 200_000) == b"x" * 200_000
    for claimed in (file, replace(file, size=1)):
        with pytest.raises(ChatError, match="larger") as raised:
            await worker.chat.download(claimed, 1000)
        assert raised.value.fault is ChatFault.REJECTED
    server.delete_message(server.messages[said.id])
    with pytest.raises(ChatError) as raised:
        await worker.chat.download(file, 200_000)
    assert raised.value.fault is ChatFault.GONE


async def test_an_admin_manages_the_server_and_not_just_a_channel(bot, driver, server, room):
    driver.person("Ada").roles.append(server.add_role(driver.guild, "Admins", Can.ADMINISTRATOR))
    driver.person("Ben").roles.append(server.add_role(driver.guild, "Mods", Can.MANAGE_CHANNELS))
    for who, is_admin in {"Maya": True, "Ada": True, "Ben": False}.items():
        assert (await bot.hears(room, who, "Hi")).author.admin is is_admin
        assert (await bot.command(room, who=who)).author.admin is is_admin


@pytest.mark.parametrize("listen", [True, False])
async def test_where_outsiders_may_be(idle, driver, server, room, thread, listen):
    news, dm = await driver.channel("news"), await driver.dm("Ana")
    driver.admit_outsiders(news)
    await idle.start(listen=listen)
    places = [*map(idle.place, (room, thread, news, dm)), replace(idle.place(room), channel="5")]
    assert [await idle.chat.has_outsiders(place) for place in places] == [False, False, True, True, True]
    assert [await idle.chat.name_of(place) for place in places] == ["general", "general", "news", "", ""]


async def test_a_public_server_has_outsiders_wherever_everyone_can_read(worker, driver, server, room):
    driver.guild.features.append("COMMUNITY")
    staff = await driver.channel("staff")
    server.change(driver.stored(staff), is_hidden=True)
    server.fail("GET", "/guilds/{guild_id}")
    answers = [await worker.chat.has_outsiders(worker.place(where)) for where in (staff, staff, room)]
    assert answers == [True, False, True]


async def test_an_id_tells_its_messages_time(bot, room):
    message = await bot.hears(room, "Ana", "Hi")
    assert [bot.chat.traits.time_of(id) for id in (message.id, "", "²", "press:1")] == [message.at, None, None, None]
