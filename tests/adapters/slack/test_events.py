import asyncio
from dataclasses import replace

import pytest

from adapters.slack import inbound
from bot.config.errors import SetupError
from bot.ports.events import Added, Deleted, Person
from bot.ports.posts import Post, Speaker
from tests.servers.slack.server import Fault
from tests.servers.slack.workspace import BOT_USER, TEAM
from tests.stage.stage import until


def raw(rig, text, **fields):
    event = {"type": "message", "channel": rig.room.channel, "user": rig.people.person_id("Sam"), "text": text}
    return rig.server.emit({**event, "ts": rig.server.workspace.stamp(), **fields})


@pytest.mark.parametrize("in_thread", [False, True])
async def test_a_mention_that_comes_twice_is_the_same_message(live, in_thread):
    room = await live.thread() if in_thread else live.room
    said = await live.people.say(room, "Sam", "agent-soul yoda", mention=True, files={"a.txt": b"a"})
    first, second = [event for event in await live.heard() if event.id == said.id]
    assert first == second
    assert (first.text, first.mentions_bot, first.place) == ("agent-soul yoda", True, live.place(room))
    assert (first.author, first.at) == (Person(live.people.person_id("Sam"), "Sam"), float(said.id))


async def test_an_event_is_acknowledged_only_once_it_is_stored(live):
    stored = asyncio.Event()
    live.host.storing = lambda _: stored.wait()
    envelope = raw(live, "hello")
    await live.people.acknowledged(live.server.emit({"type": "reaction_added"}))
    await until(lambda: live.server.calls("users.info"))
    await live.people.acknowledged(live.server.emit({"type": "reaction_added"}))
    assert not envelope.acknowledged.is_set()
    stored.set()
    assert [event.text for event in await live.heard()] == ["hello"]


async def test_an_event_that_was_not_stored_is_left_for_slacks_retry(live, caplog):
    async def fail_once(_):
        live.host.storing = None
        raise OSError("disk full, with a secret")

    live.host.storing = fail_once
    lost, kept = raw(live, "first"), raw(live, "second")
    await live.people.acknowledged(kept)
    assert not lost.acknowledged.is_set()
    live.server.sockets.retry()
    assert [event.text for event in await live.heard()] == ["second", "first"]
    assert "OSError" in caplog.text
    assert "secret" not in caplog.text


async def test_debug_logs_hold_no_token_and_no_text(slack, caplog):
    caplog.set_level("DEBUG")
    await slack.listen()
    await slack.people.say(slack.room, "Sam", "pineapple")
    await slack.post(Post("pineapple"))
    await slack.heard()
    assert not [word for word in ("pineapple", "xoxb", "xapp") if word in caplog.text]


async def test_lookups_that_never_answer_do_not_hold_up_the_acknowledgement(live, monkeypatch):
    assert inbound.NAMES_WAIT < inbound.REQUEST_WAIT < inbound.FORM_WAIT < inbound.ANSWER_WAIT < 3
    monkeypatch.setattr(inbound, "NAMES_WAIT", 0.05)
    live.server.hold("users.info")
    live.server.hold("conversations.info")
    raw(live, "hello", user_profile={"display_name": "Sammy"})
    await live.people.command(live.room, "Maya", "agent-soul", "yoda")
    assert [(event.author.name, event.author.manager) for event in await live.heard()] == [
        ("Sammy", False),
        ("maya", False),
    ]


async def test_a_slow_lookup_does_not_let_a_later_message_overtake(live):
    await live.people.say(live.room, "Maya", "0")
    await live.heard()
    gate = live.server.hold("users.info")
    await live.people.say(live.room, "Sam", "1")
    for number in range(2, 20):
        await live.people.say(live.room, "Maya", str(number))
    await live.people.acknowledged(live.server.emit({"type": "reaction_added"}))
    gate.set()
    assert [event.text for event in await live.heard()] == [str(number) for number in range(20)]
    assert len(live.server.calls("users.info")) == 2


async def test_notices_and_our_own_posts_and_edits_are_acknowledged_and_dropped(live):
    for subtype in ("channel_join", "channel_topic", "message_replied", "pinned_item"):
        raw(live, "notice", subtype=subtype)
    (mine,) = await live.post(Post("mine"))
    await live.chat.edit(live.place(), mine.id, Post("still mine"))
    await live.post(Post("mine", Speaker("kai", "Kai", "AI Engineer")))
    assert await live.heard() == []


@pytest.mark.parametrize("in_thread", [False, True])
async def test_an_edit_and_a_deletion_follow_their_message(live, in_thread):
    room = await live.thread() if in_thread else live.room
    said = await live.people.say(room, "Sam", "5k")
    await live.people.edit(said, "50k", mention=True)
    await live.people.delete_messages(said)
    first, edited, deleted = [event for event in await live.heard() if event.place == live.place(room)]
    assert edited.message == replace(first, text="50k", mentions_bot=True)
    assert (type(deleted), deleted.ids) == (Deleted, (said.id,))
    assert first.at < edited.at < deleted.at


async def test_a_new_reply_count_is_no_edit_and_a_tombstone_is_a_deletion(live):
    (root,) = await live.post(Post("mine"))
    thread = await live.people.thread(root)
    reply = live.people.stored(await live.people.say(thread, "Sam", "reply"))
    reply.versions.append({**reply.versions[-1], "reply_count": 1, "pinned_to": [live.room.channel]})
    live.server.announce_change(reply)
    await live.heard()
    await live.people.delete_messages(root)
    _, deleted = await live.heard()
    assert (deleted.place, deleted.ids) == (live.place(), (root.id,))
    assert [one.text for one in await live.chat.history(live.place(thread), 10)] == ["reply"]


@pytest.mark.parametrize("subtype", ["file_share", "me_message", "thread_broadcast"])
async def test_a_persons_words_count_under_any_subtype(live, subtype):
    raw(live, "hello", subtype=subtype)
    assert [event.text for event in await live.heard()] == ["hello"]


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        ("a &lt; b &amp;&amp; c &gt; d, &amp;lt;", "a < b && c > d, &lt;"),
        ("&lt;@U1&gt; &lt;!here&gt;", "<@U1> <!here>"),
        ("<https://example.com/?a=1&amp;b=2>", "https://example.com/?a=1&b=2"),
        ("<https://example.com|the docs>", "the docs (https://example.com)"),
        ("<http://main.py|main.py> <mailto:a@example.com|a@example.com>", "main.py a@example.com"),
        ("<!here> <!channel|channel> <!subteam^S1|@ops> <!subteam^S2>", "@here @channel @ops @group"),
        ("<#C9|random> <!date^1^{date}|1 Jan>", "#random 1 Jan"),
        (f"<@{BOT_USER}>: ask <@{BOT_USER}> later", "ask @Greenroom later"),
        ("<@U404>", "@U404"),
    ],
)
async def test_slacks_markup_becomes_plain_text(live, sent, read):
    raw(live, sent)
    assert [event.text for event in await live.heard()] == [read]


async def test_people_and_channels_are_named_but_private_channels_are_not(live):
    secret = live.server.workspace.channel("layoffs", "group")
    maya = live.people.person_id("Maya")
    raw(live, f"<@{maya}> see <#{live.room.channel}|> and <#{secret.id}>")
    (event,) = await live.heard()
    assert event.text == "@Maya see #general and #private-channel"
    assert (event.mentioned, event.mentions_bot) == ((Person(maya, "Maya", manager=True, admin=True),), False)


async def test_managers_are_our_admins_and_the_channels_creator(live):
    live.server.workspace.user("Guest", admin=True, team="T0THER")
    live.channel.creator = live.people.person_id("Ada")
    for who, teams in (("Grid", ["T0THER", TEAM]), ("Sibling", ["T0THER"])):
        live.server.workspace.user(who, admin=True, team="T0THER", extra={"enterprise_user": {"teams": teams}})
    for who in ("Maya", "Ada", "Sam", "Guest", "Grid", "Sibling"):
        await live.people.say(live.room, who, "hello")
    assert [event.author.name for event in await live.heard() if event.author.manager] == ["Maya", "Ada", "Grid"]
    assert [event.author.name for event in await live.heard() if event.author.admin] == ["Maya", "Grid"]


async def test_direct_messages_and_other_apps_are_marked(live):
    await live.people.say(await live.people.dm("Sam"), "Sam", "hello")
    await live.heard()
    await live.people.say(live.room, "Deploys", "done", bot=True)
    assert [(event.place.direct, event.author.is_bot) for event in await live.heard()] == [(True, False), (False, True)]


async def test_only_the_bots_own_invitation_is_an_addition(live):
    live.server.emit({"type": "member_joined_channel", "user": "U1", "channel": live.room.channel})
    room = await live.people.add_bot()
    assert [(type(event), event.place) for event in await live.heard()] == [(Added, live.place(room))]


@pytest.mark.parametrize("how", ["drop", "ask_to_reconnect"])
async def test_every_new_connection_is_reported(live, how):
    await until(lambda: "connected slack" in live.host.logins)
    live.server.fail("apps.connections.open", Fault(503))
    getattr(live.server.sockets, how)()
    await until(lambda: len(live.host.logins) == 3 and len(live.server.sockets.links) == 1)
    assert live.host.logins == ["connecting slack", "connected slack", "connected slack"]
    await live.people.say(live.room, "Sam", "back")
    assert [event.text for event in await live.heard()] == ["back"]


async def test_a_revoked_app_token_ends_listening(live):
    live.server.tokens["app"] = "xapp-new"
    await live.people.disconnect()
    with pytest.raises(SetupError, match="SLACK_APP_TOKEN"):
        await live.listening


async def test_socket_mode_switched_off_names_the_switch(slack):
    slack.server.sockets.enabled = False
    with pytest.raises(SetupError, match="Socket Mode"):
        await slack.chat.listen(slack.host)


async def test_closing_leaves_no_task_behind(slack):
    await slack.listen()
    slack.host.storing = lambda _: asyncio.Future()
    await slack.people.say(slack.room, "Sam", "hello")
    await until(lambda: slack.server.calls("users.info"))
    await slack.hang_up()
    await until(lambda: not slack.server.sockets.links)
    files = [task.get_coro().cr_code.co_filename for task in asyncio.all_tasks() - {asyncio.current_task()}]
    assert not [file for file in files if "slack_sdk" in file or "adapters" in file]
