import asyncio

import pytest

from bot.ports.chat import ChatError, ChatFault
from bot.ports.posts import Button, File, Post, Speaker
from tests.adapters.discord.support import DMITRI
from tests.platforms.driver import Room
from tests.servers.discord.model import SUPPRESS_EMBEDS, Can, Kind
from tests.servers.discord.webhooks import add_webhook

either_voice = pytest.mark.parametrize("speaker", [None, DMITRI], ids=["bot", "persona"])


@either_voice
async def test_a_long_code_block_arrives_in_balanced_parts_that_rejoin(worker, driver, room, speaker):
    code = [f"    value_{n} = compute(**kwargs)  # line {n}" for n in range(300)]
    await worker.post(room, Post("```py\n" + "\n".join(code) + "\n```", speaker))
    parts = [seen.text.split("\n") for seen in driver.messages(room)]
    assert all(lines[0] == "```py" and lines[-1] == "```" for lines in parts)
    assert [line for lines in parts for line in lines[1:-1]] == code
    assert driver.messages(room)[-1].files["code.py"].decode().splitlines() == code


async def test_only_the_ping_is_live_and_nothing_unfurls_by_any_way_of_posting(bot, driver, server, room):
    loud = f"@everyone @here <@&1> <@{driver.person_id('Ben')}> https://example.com"
    asked = await driver.say(room, "Ben", "Hello")
    [sent] = await bot.post(room, Post(loud, reply_to=asked.id))
    await bot.chat.edit(bot.place(room), sent.id, Post(loud + " again"))
    await bot.chat.open_thread(bot.place(room), sent.id, loud)
    await bot.post(room, Post(loud, DMITRI))
    token = (await bot.command(room)).token
    await bot.post(room, Post(loud, token=token))
    await bot.post(room, Post(loud, token=token, private_to=driver.person_id("Ana")))
    bot.host.refuse = loud
    await driver.command(room, "Ana", "voices")
    await bot.post(room, Post(loud, ping=driver.person_id("Ana")))
    ours = [seen for seen in driver.messages(room) if seen.ours]
    assert [seen.pinged for seen in ours] == [[], [], [], [], [], ["Ana"]]
    assert all(server.messages[seen.id].flags & SUPPRESS_EMBEDS for seen in ours)


@pytest.mark.parametrize(
    "name", ["Clyde", "discord-mod", "DisDISCORDcord", "N" * 81, "😀" * 81, "everyone", "```", " "]
)
async def test_a_name_that_discord_refuses_is_made_legal(worker, driver, server, room, name):
    await worker.post(room, Post("My turn.", Speaker("x", name, "")))
    assert [seen.text for seen in driver.messages(room)] == ["My turn."]
    assert [request.status for request in server.sent("POST", "{webhook_token}")] == [200]


async def test_one_webhook_serves_a_channel_its_threads_and_a_restart(worker, driver, server, room, thread):
    add_webhook(server, driver.stored(room), driver.person("Maya"))
    await asyncio.gather(worker.post(room, Post("One", DMITRI)), worker.post(thread, Post("Two", DMITRI)))
    await worker.start(listen=False)
    await worker.post(thread, Post("Three", DMITRI))
    assert [(seen.author, seen.role, seen.text) for seen in driver.messages(thread)] == [
        ("Dmitri", "Staff Backend Engineer", "Two"),
        ("Dmitri", "Staff Backend Engineer", "Three"),
    ]
    assert len(server.sent("POST", "/webhooks")) == 1
    assert not server.sent("POST", "/messages")


async def test_a_deleted_webhook_is_replaced(worker, driver, server, room):
    await worker.post(room, Post("One", DMITRI))
    next(iter(server.webhooks.values())).deleted = True
    await worker.post(room, Post("Two", DMITRI))
    await worker.post(room, Post("Three", DMITRI))
    assert [request.status for request in server.sent("POST", "{webhook_token}")] == [200, 404, 200, 200]
    assert [message.ours for message in await worker.chat.history(worker.place(room), 9)] == [True] * 3


@pytest.mark.parametrize("obstacle", ["permission", "cap", "dm", "name"])
async def test_a_persona_falls_back_to_its_label(worker, driver, server, room, obstacle):
    if obstacle == "permission":
        driver.forbid_personas()
    elif obstacle == "cap":
        for _ in range(15):
            add_webhook(server, driver.stored(room), driver.person("Maya"))
    elif obstacle == "dm":
        room = await driver.dm("Ana")
    else:
        server.fail("POST", "{webhook_token}", status=400, code=50035, times=2)
    for text in ("One", "Two"):
        [sent] = await worker.post(room, Post(text, DMITRI))
        assert server.messages[sent.id].content == f"**Dmitri** *(Staff Backend Engineer)*\n{text}"
    assert [(seen.author, seen.text) for seen in driver.messages(room)] == [("Dmitri", "One"), ("Dmitri", "Two")]
    assert len(server.sent("GET", "/webhooks")) <= 1


async def test_an_avatar_is_uploaded_once_and_again_only_when_it_changes(idle, server, room, tmp_path):
    shown = []
    for picture in (b"first", b"first", b"second"):
        (tmp_path / "dmitri.png").write_bytes(picture)
        await idle.start(listen=False, avatars={"dmitri": tmp_path / "dmitri.png"})
        [sent] = await idle.post(room, Post("Hello", DMITRI))
        shown.append(server.messages[sent.id].avatar_url)
    first, second = (f"https://cdn.discordapp.com/emojis/{emoji['id']}.png" for emoji in server.emojis)
    assert shown == [first, first, second]


async def test_personas_with_no_picture_share_one_for_their_colour(worker, server, room):
    guests = [Speaker(key, key, "Guest", "#dc2626") for key in ("secret-one", "secret-two")]
    sent = [(await worker.post(room, Post("Hello", guest)))[0] for guest in guests]
    [emoji] = server.emojis
    assert emoji["name"].startswith("colour_dc2626_")
    assert all(emoji["id"] in server.messages[each.id].avatar_url for each in sent)


@pytest.mark.parametrize("picture", [None, b"x" * 300_000, b"fine"], ids=["missing", "huge", "outage"])
async def test_a_failed_avatar_does_not_cost_the_message(idle, driver, server, room, tmp_path, picture):
    if picture:
        (tmp_path / "dmitri.png").write_bytes(picture)
    if picture == b"fine":
        server.fail("POST", "/emojis")
    await idle.start(listen=False, avatars={"dmitri": tmp_path / "dmitri.png"})
    await idle.post(room, Post("Hello", DMITRI))
    assert [(seen.author, seen.text) for seen in driver.messages(room)] == [("Dmitri", "Hello")]


async def test_a_reply_still_posts_when_it_cannot_be_one(worker, driver, server, room):
    asked = await driver.say(room, "Ana", "Question")
    await worker.post(room, Post("As a reply", reply_to=asked.id))
    assert (await worker.chat.history(worker.place(room), 1))[0].reply_to == asked.id
    server.delete_message(server.messages[asked.id])
    await worker.post(room, Post("To a deleted message", reply_to=asked.id))
    server.revoke(driver.guild, Can.READ_MESSAGE_HISTORY)
    await worker.post(room, Post("Without history", reply_to=asked.id))
    assert [seen.text for seen in driver.messages(room)] == ["As a reply", "To a deleted message", "Without history"]


@pytest.mark.parametrize("obstacle", ["permission", "size"])
async def test_a_refused_file_does_not_cost_the_text(worker, driver, server, room, obstacle):
    if obstacle == "permission":
        server.revoke(driver.guild, Can.ATTACH_FILES)
    await worker.post(
        room, Post("The export", files=(File("panel.md", "x" * (11 << 20 if obstacle == "size" else 1)),))
    )
    [seen] = driver.messages(room)
    assert (seen.text, seen.files) == ("The export", {})
    assert "Attach Files" in seen.footer


async def test_an_edit_replaces_everything_even_in_an_archived_thread(worker, driver, server, thread):
    [sent] = await worker.post(thread, Post("Half", footer="writing", buttons=(Button("Go", "go"),), unfinished=True))
    server.change(driver.stored(thread), archived=True)
    await worker.chat.edit(worker.place(thread), sent.id, Post("Whole", files=(File("a.md", "é"),)))
    [seen] = driver.messages(thread)
    assert (seen.versions, seen.footer, seen.buttons, seen.files) == (["Half", "Whole"], "", [], {"a.md": "é".encode()})


@pytest.mark.parametrize("title", ["Should we? " * 30, "😀" * 300, "two\nlines", " \n\u200b", "forbidden fruit"])
async def test_any_title_opens_one_thread(worker, server, room, title):
    server.blocked_words = ["forbidden"]
    [sent] = await worker.post(room, Post("Opening"))
    for _ in range(2):
        assert await worker.chat.open_thread(worker.place(room), sent.id, title) == worker.place(
            Room(room.channel, sent.id)
        )


async def test_no_thread_where_there_can_be_none(worker, driver, server, room, thread):
    voice = Room(server.add_channel(driver.guild, "voice", Kind.VOICE).id)
    server.change(driver.stored(room), denied=Can.CREATE_PUBLIC_THREADS)
    for where in (await driver.dm("Ana"), thread, voice, room):
        [sent] = await worker.post(where, Post("Opening"))
        assert await worker.chat.open_thread(worker.place(where), sent.id, "Title") is None


async def test_silencing_the_bot_silences_its_personas(bot, driver, room):
    await bot.post(room, Post("Before", DMITRI))
    driver.forbid(room)
    await bot.catches_up()
    with pytest.raises(ChatError, match="Send Messages") as raised:
        await bot.post(room, Post("After", DMITRI))
    assert raised.value.fault is ChatFault.FORBIDDEN


async def test_typing_and_links(worker, driver, server, thread):
    await worker.chat.typing(worker.place(thread))
    dm = await driver.dm("Ana")
    assert server.typing == {thread.thread: 1}
    assert (
        worker.chat.link(worker.place(thread), "5")
        == f"https://discord.com/channels/{driver.guild.id}/{thread.thread}/5"
    )
    assert worker.chat.link(worker.place(dm), "5") == f"https://discord.com/channels/@me/{dm.channel}/5"
