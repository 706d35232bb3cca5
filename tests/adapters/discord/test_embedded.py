"""All that a message shows, alike as it arrives and in history."""

import pytest
from discord import MessageType

from adapters.discord.embedded import embedded_text
from tests.platforms.driver import Room
from tests.servers.discord import openapi
from tests.servers.discord.model import SUPPRESS_EMBEDS, Kind

EMBED = {
    "provider": {"name": "CI"},
    "author": {"name": "Builder"},
    "title": "Build red",
    "url": "https://ci.example/7",
    "description": "Since <t:0:R>",
    "fields": [{"name": "Step", "value": "lint"}],
    "image": {"url": "https://ci.example/graph.png", "description": "A graph"},
    "video": {"url": "https://ci.example/run.mp4"},
    "footer": {"text": "main"},
}
SECTION = {
    "type": 9,
    "components": [{"type": 10, "content": "Queue is full"}],
    "accessory": {"type": 2, "label": "Runbook", "url": "https://wiki.example", "emoji": {"name": "📕"}},
}
LIST = {"type": 3, "placeholder": "Act", "options": [{"label": "Drain", "description": "slow", "default": True}]}
POLL = {
    "question": {"text": "Ship?"},
    "answers": [{"answer_id": n, "poll_media": {"text": text}} for n, text in enumerate(("Yes", "No"))],
    "results": {"is_finalized": True, "answer_counts": [{"id": 0, "count": 3}]},
}
VOICE = {"id": "1", "filename": "voice.ogg", "size": 9, "url": "/voice.ogg", "duration_secs": 11.6}
CASES = [
    (
        {"embeds": [EMBED]},
        "> CI\n> Builder\n> **Build red** https://ci.example/7\n> Since 1970-01-01 00:00 UTC\n> **Step**: lint\n"
        "> [Picture: A graph]\n> [Video, not shown]\n> main",
    ),
    ({"content": "Hidden", "flags": SUPPRESS_EMBEDS, "embeds": [EMBED]}, ""),
    ({"embeds": [{"type": "hologram"}]}, "> [A card that cannot be read: hologram]"),
    ({"embeds": [{"components": [{"type": 17, "components": [{"type": 10, "content": "In"}]}]}]}, "> In"),
    (
        {"components": [{"type": 17, "components": [SECTION, {"type": 14}, {"type": 1, "components": [LIST]}]}]},
        "Queue is full\n[Button: 📕 Runbook https://wiki.example]\n* * *\n[List: Act (Drain - slow [selected])]",
    ),
    (
        {"components": [{"type": 12, "items": [{"description": "Before"}]}, {"type": 13, "name": "a.log"}]},
        "[Picture or video: Before]\n[File: a.log]",
    ),
    (
        {"components": [{"type": 99, "items": ["x"], "accessory": 5, "components": {"type": 10, "content": "In"}}]},
        "[An element of type 99 that cannot be read]\nIn",
    ),
    ({"poll": POLL}, "[Poll, closed: Ship?]\n- Yes (votes: 3)\n- No (votes: 0)"),
    (
        {"poll": POLL | {"results": None, "allow_multiselect": True}},
        "[Poll, several answers allowed: Ship?]\n- Yes\n- No",
    ),
    ({"sticker_items": [{"name": "Wave"}]}, "[Sticker: Wave]"),
    ({"flags": 8192, "attachments": [VOICE]}, "[Voice message: 12 s, not transcribed]"),
    ({"attachments": [VOICE | {"description": "Rain"}]}, "[Description of voice.ogg: Rain]"),
    ({"content": "Done", "type": 20, "interaction": {"name": "deploy"}}, "[Answer to the command: deploy]"),
    ({"activity": {"type": 1}, "application": {"name": "Chess"}}, "[Invitation to an activity: Chess]"),
    (
        {"content": "Hi", "reactions": [{"emoji": {"id": "5", "name": "ok"}, "count": 2}], "thread": {"name": "More"}},
        "[Reactions: :ok: 2]\n[Thread: More]",
    ),
    ({"message_snapshots": [{"message": {"embeds": [{"title": "Red"}]}}]}, "> [Forwarded message]\n> > **Red**"),
    ({"type": 4, "content": "Plans"}, "[Ana changed the name to: Plans]"),
    ({"type": 46, "embeds": [{"title": "Yes won"}]}, "[A poll by Ana has closed]\n\n> **Yes won**"),
    ({"type": 999}, "[A notice of type 999 from Discord]"),
    ({"hologram": {}}, "[A message whose content cannot be read]"),
]
# Of a message's fields, those that a reader is shown some other way, or not at all.
NOT_EMBEDDED = {
    *("id", "channel_id", "author", "timestamp", "edited_timestamp", "mentions", "mention_roles", "mention_everyone"),
    *("mention_channels", "pinned", "tts", "application_id", "webhook_id", "nonce", "position", "resolved", "call"),
    *("interaction_metadata", "lobby_member", "message_reference", "referenced_message"),
}
ALSO_EMBEDDED = {"stickers", "shared_client_theme", "role_subscription_data", "purchase_notification"}


async def test_each_element_is_shown_live_and_in_history(bot, driver, room):
    live = [await bot.host.event((await driver.say_raw(room, "Ana", fields)).id) for fields, _ in CASES]
    assert [message.embedded for message in live] == [shown for _, shown in CASES]
    await bot.start(listen=False)
    assert await bot.chat.history(bot.place(room), 100) == live


@pytest.mark.skipif(not openapi.DESCRIPTION.exists(), reason="Discord's OpenAPI description is not beside the project")
def test_every_field_of_the_schema_is_accounted_for():
    fields = set(openapi.described("MessageResponse")["properties"])
    assert fields - NOT_EMBEDDED - ALSO_EMBEDDED <= {name for case, _ in CASES for name in case}


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"stickers": [{"name": "Wave"}]}, "[Sticker: Wave]"),
        ({"shared_client_theme": {"colors": []}}, "[A shared colour theme]"),
        ({"type": 25, "role_subscription_data": {"tier_name": "Gold"}}, "[Someone subscribed: Gold]"),
        (
            {"type": 44, "purchase_notification": {"guild_product_purchase": {"product_name": "Hat"}}},
            "[Someone bought: Hat]",
        ),
    ],
)
def test_rare_elements(fields, shown):
    assert embedded_text(fields) == shown


async def test_no_notice_is_a_persons_message(bot, driver, room):
    kinds = [kind.value for kind in MessageType if kind.value not in (0, 19, 20, 21, 23)]
    for kind in kinds:
        await driver.say_raw(room, "Ana", {"type": kind, "content": "stop"}, mention=True)
    await bot.catches_up()
    notices = await bot.chat.history(bot.place(room), 100)
    assert len(notices) == len(kinds)
    assert all(each.author.is_bot and each.embedded and not (each.text or each.mentions_bot) for each in notices)


async def test_a_forward_brings_its_files_calls_nobody_and_is_not_followed(bot, driver, server, room):
    elsewhere = await driver.say(await driver.channel("private"), "Ben", "Since corrected")
    files = server.upload(driver.stored(room), driver.person("Ben"), {"a.log": b"boom"})
    snapshot = {"content": f"<@{server.bot.id}> stop <@{driver.person_id('Ben')}>", "attachments": files}
    reference = {"type": 1, "channel_id": elsewhere.room.channel, "message_id": elsewhere.id}
    fields = {"message_snapshots": [{"message": snapshot}], "message_reference": reference}
    said = await driver.say_raw(room, "Ana", fields)
    message = await bot.host.event(said.id)
    assert message.embedded == "> [Forwarded message]\n> @Greenroom stop @Ben\n> [File: a.log]"
    assert (message.mentions_bot, message.mentioned, message.reply_to) == (False, (), "")
    server.file_signature += 1
    files[0]["url"] = files[0]["url"].replace("hm=0", "hm=1")
    assert await bot.chat.download(message.attachments[0], 100) == b"boom"
    assert not [request for request in server.requests if elsewhere.room.channel in request.path]


async def test_a_forwarded_aside_is_left_out_with_its_files(bot, driver, server, room):
    files = server.upload(driver.stored(room), driver.person("Ben"), {"a.log": b"boom"})
    snapshot = {"content": "// between us", "attachments": files}
    said = await driver.say_raw(room, "Ana", {"message_snapshots": [{"message": snapshot}]})
    message = await bot.host.event(said.id)
    assert (message.embedded, message.attachments) == ("> [Forwarded message]\n> [An aside, left out]", ())


async def test_a_cards_pictures_and_files_are_fetched_from_discords_copy_only(bot, driver, server, room):
    names = ("graph.png", "before.png", "run.log", "logo.png")
    uploads = server.upload(driver.stored(room), driver.person("Ana"), {name: name.encode() for name in names})
    graph, before, log, logo = ({"url": f"{server.url}/senders-choice", "proxy_url": each["url"]} for each in uploads)
    file = {"type": 13, "name": "run.log", "size": 7, "file": log | {"url": log["proxy_url"], "attachment_id": "1"}}
    fields = {
        "embeds": [
            {"image": graph, "thumbnail": logo},
            {"image": {"url": logo["url"]}},
            {"type": "link", "image": logo},
        ],
        "components": [
            {"type": 17, "components": [{"type": 12, "items": [{"media": before}, {"media": graph}]}, file]}
        ],
    }
    message = await bot.host.event((await driver.say_raw(room, "CI", fields, bot=True)).id)
    assert [await bot.chat.download(each, 100) for each in message.attachments] == [n.encode() for n in names[:3]]
    assert (message.attachments[0].name, message.attachments[0].media_type) == ("graph.png", "image/png")


async def test_a_forum_post_shows_its_title(bot, driver, server):
    forum = server.add_channel(driver.guild, "help", Kind.FORUM)
    post = Room(forum.id, server.add_thread(forum, "Why is login slow?").id)
    first, second = [await bot.hears(post, "Ana", text) for text in ("As above", "Anyone?")]
    assert (first.embedded, second.embedded) == ("[Title: Why is login slow?]", "")
    await bot.start(listen=False)
    assert await bot.chat.history(first.place, 5) == [first, second]


async def test_a_thread_begins_with_the_card_it_hangs_off_without_a_title_of_ours(worker, driver, server, room):
    fields = {"embeds": [{"title": "Red"}], "thread": {"name": "Old words", "owner_id": server.bot.id}}
    thread = await driver.thread(await driver.say_raw(room, "CI", fields, bot=True))
    assert [message.whole_text for message in await worker.chat.history(worker.place(thread), 5)] == ["> **Red**"]
