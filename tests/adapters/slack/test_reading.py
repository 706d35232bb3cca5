from dataclasses import replace

import pytest

from adapters.slack.files import may_have_token
from bot.ports.chat import ChatError, ChatFault
from bot.ports.posts import Post, Speaker
from tests.servers.slack.server import Fault, SlackServer


@pytest.mark.parametrize("page_size", [3, 1000])
@pytest.mark.parametrize("where", ["channel", "channel paged backwards", "thread"])
async def test_history_gives_the_right_messages_however_it_is_paged(slack, where, page_size):
    slack.server.page_size, slack.server.pages_forward = page_size, where != "channel paged backwards"
    said = [await slack.people.say(slack.room, "Sam", "0")]
    room = await slack.people.thread(said[0]) if where == "thread" else slack.room
    said += [await slack.people.say(room, "Sam", str(number)) for number in range(1, 20)]

    async def read(limit, **bounds):
        return [int(message.text) for message in await slack.chat.history(slack.place(room), limit, **bounds)]

    assert await read(100) == list(range(20))
    assert await read(4) == [16, 17, 18, 19]
    assert await read(4, before=said[10].id) == [6, 7, 8, 9]
    assert await read(4, before=said[2].id) == [0, 1]
    assert await read(2, after=said[5].id) == [6, 7]
    assert await read(7, after=said[0].id) == list(range(1, 8))
    assert await read(4, after=said[19].id) == await read(0) == []


async def test_history_stops_paging_once_it_has_enough(slack):
    slack.server.page_size = 5
    said = [await slack.people.say(slack.room, "Sam", "hello") for _ in range(100)]
    await slack.chat.history(slack.place(), 5)
    await slack.chat.history(slack.place(), 5, after=said[0].id)
    assert len(slack.server.calls("conversations.history")) == 3


async def test_history_tells_us_from_other_apps_and_leaves_out_notices(slack):
    slack.server.admit_bot(slack.channel)
    await slack.post(Post("a **<** b"))
    await slack.post(Post("turn", Speaker("kai", "Kai", "AI Engineer")))
    await slack.people.say(slack.room, "Deploys", "done", bot=True)
    await slack.people.say(slack.room, "Sam", "hello", mention=True)
    found = await slack.chat.history(slack.place(), 10)
    assert [(one.text, one.ours, one.author.is_bot, one.mentions_bot) for one in found] == [
        ("a **<** b", True, True, False),
        ("turn", True, True, False),
        ("done", False, True, False),
        ("hello", False, False, True),
    ]


async def test_a_threads_root_keeps_the_place_it_was_said_in(slack):
    thread = await slack.thread()
    await slack.people.say(thread, "Sam", "reply")
    found = await slack.chat.history(slack.place(thread), 10)
    assert [one.place for one in found] == [slack.place(), slack.place(thread)]


async def shared(rig, name="notes.txt", data=b"x" * 100):
    await rig.people.say(rig.room, "Sam", "", files={name: data})
    (message,) = await rig.chat.history(rig.place(), 1)
    return message.attachments[0]


async def fault_of(rig, attachment, max_bytes=1000):
    with pytest.raises(ChatError) as raised:
        await rig.chat.download(attachment, max_bytes)
    return raised.value.fault


@pytest.mark.parametrize("name", ["notes.txt", "page.html"])
async def test_a_file_is_downloaded_up_to_its_bound(slack, name):
    assert await slack.chat.download(await shared(slack, name), 100) == b"x" * 100


async def test_a_large_file_is_refused_even_if_it_claims_to_be_small(slack):
    attachment = await shared(slack)
    assert await fault_of(slack, attachment, 99) is ChatFault.REJECTED
    assert slack.server.calls("download") == []
    assert await fault_of(slack, replace(attachment, size=1), 99) is ChatFault.REJECTED


@pytest.mark.parametrize("name", ["notes.txt", "page.html"])
@pytest.mark.parametrize("redirects", [False, True])
async def test_the_login_page_is_not_taken_for_the_file(slack, name, redirects):
    slack.server.scopes.discard("files:read")
    slack.server.login_redirects = redirects
    assert await fault_of(slack, await shared(slack, name)) is ChatFault.FORBIDDEN
    assert slack.server.calls("login") == []


async def test_a_deleted_file_is_gone(slack):
    attachment = await shared(slack)
    slack.server.workspace.uploads.clear()
    assert await fault_of(slack, attachment) is ChatFault.GONE


async def test_the_token_goes_to_no_other_server(slack):
    other = SlackServer()
    await other.start()
    try:
        assert await fault_of(slack, replace(await shared(slack), handle=f"{other.url}/files/F1")) is ChatFault.REJECTED
    finally:
        await other.stop()
    assert other.requests == []


def test_only_slacks_file_hosts_count_as_slack():
    allowed = ["https://files.slack.com/files-pri/a", "https://proxy.example/a"]
    allowed += ["https://files-origin.slack.com/files-pri/a", "https://acme.enterprise.slack.com/files-pri/a"]
    others = ["http://files.slack.com/a", "https://files.slack.com.example/a", "https://files.slack.com@a.example/"]
    others += ["https://files.slack.com:8443/a", "https://a.example/files.slack.com", "", "https://[", "/a"]
    others += ["http://files-origin.slack.com/a", "https://notslack.com/a", "https://acme.slack.com/api/auth.revoke"]
    assert [url for url in allowed + others if may_have_token(url, "https://proxy.example/api/")] == allowed


@pytest.mark.parametrize(
    ("sharing", "outsiders"),
    [
        ({"is_ext_shared": False}, False),
        ({"is_ext_shared": False, "is_shared": True, "is_org_shared": True}, False),
        ({"is_ext_shared": True, "is_shared": True, "is_org_shared": True}, True),
        ({"is_ext_shared": False, "is_shared": True}, True),
        ({"is_ext_shared": False, "is_pending_ext_shared": True}, True),
        ({"is_ext_shared": False, "pending_shared": ["T0THER"]}, True),
        ({}, True),
    ],
)
async def test_a_share_with_outsiders_counts_at_once(slack, sharing, outsiders):
    assert not await slack.chat.has_outsiders(slack.place())
    slack.channel.sharing = sharing
    assert await slack.chat.has_outsiders(slack.place()) is outsiders


async def test_outsiders_are_assumed_in_a_strangers_dm_and_when_slack_does_not_say(slack):
    slack.server.workspace.user("Guest", team="T0THER")
    for who in ("Sam", "Guest"):
        assert await slack.chat.has_outsiders(slack.place(await slack.people.dm(who))) is (who == "Guest")
    slack.server.fail("conversations.info", Fault(503))
    assert await slack.chat.has_outsiders(slack.place())


async def test_a_download_follows_three_redirects_and_only_within_slack(slack):
    attachment = await shared(slack)
    (upload,) = slack.server.workspace.uploads.values()
    upload.redirects = [attachment.handle, f"/files/{upload.id}", f"{attachment.handle}?again"]
    assert await slack.chat.download(attachment, 100) == upload.data
    upload.redirects = [attachment.handle] * 4
    assert await fault_of(slack, attachment) is ChatFault.FORBIDDEN
    other = SlackServer()
    await other.start()
    try:
        upload.redirects = [f"{other.url}/files/F1"]
        assert await fault_of(slack, attachment) is ChatFault.FORBIDDEN
    finally:
        await other.stop()
    assert other.requests == []


@pytest.mark.parametrize("described_in_time", [False, True])
async def test_a_slack_connect_stub_is_completed(slack, described_in_time):
    slack.people.admit_outsiders(slack.room)
    slack.server.fail("files.info", Fault(503), times=not described_in_time)
    attachment = await shared(slack)
    assert attachment.name == ("notes.txt" if described_in_time else "unnamed file")
    assert await slack.chat.download(attachment, 100) == b"x" * 100


async def test_a_channel_has_a_name_and_a_dm_has_none(slack):
    assert await slack.chat.name_of(slack.place(await slack.thread())) == "general"
    assert await slack.chat.name_of(slack.place(await slack.people.dm("Sam"))) == ""


async def test_only_a_messages_id_tells_a_time(slack):
    await slack.people.say(slack.room, "Sam", "hello")
    (message,) = await slack.chat.history(slack.place(), 1)
    assert [slack.chat.traits.time_of(id) for id in (message.id, "", "1.2.R3", "nan")] == [message.at, None, None, None]
