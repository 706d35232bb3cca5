import pytest

from bot.ports.events import Command, Press
from bot.ports.posts import Button, File, Post
from tests.platforms.driver import Room
from tests.servers.slack.server import Fault

CHOICE = (Button("Yes", "mode:yes"), Button("No", "mode:no"))


async def test_a_command_keeps_its_whole_raw_text(live):
    live.people.person_id("Ada")
    question = "—decide “Should we” a < b? " + "x" * 300
    await live.people.command(live.room, "Maya", "voices", question, wait="@Ada", with_="dmitri,kai")
    (command,) = await live.heard()
    assert (command.name, command.text) == ("voices", f"--wait @Ada --with dmitri,kai {question}")
    assert [person.name for person in command.mentioned] == ["Ada"]
    assert (command.place, command.author.manager) == (live.place(), True)
    assert live.people.messages(live.room) == []


async def test_a_command_is_stamped_by_slacks_clock(live):
    live.skew = 86_400
    await live.people.command(live.room, "Sam", "greenroom", "help")
    after = await live.people.say(live.room, "Sam", "hello")
    assert 0 <= float(after.id) - live.host.events[0].at < 60


async def test_repeated_commands_and_presses_keep_their_ids(live):
    (seen,) = await live.post(Post("Pick", buttons=CHOICE))
    sam, button = live.server.workspace.user("Sam"), live.blocks(seen)[-1]["elements"][0]
    for _ in range(2):
        command = live.server.slash_command(live.channel, sam, "/voices", "why")
        press = live.server.press(live.people.stored(seen), button, sam)
        live.server.sockets.send(command)
        live.server.sockets.send(press)
    ids = [event.id for event in await live.heard()]
    assert ids[0:2] == ids[2:4]
    assert (len(ids), len(set(ids))) == (8, 4)


async def test_a_refused_command_or_press_is_answered_privately_and_goes_no_further(live):
    thread = await live.thread()
    (seen,) = await live.post(Post("Pick", buttons=CHOICE), thread)
    live.host.refuse = "Not here, <!channel>."
    await live.people.command(live.room, "Sam", "voices", "why")
    await live.people.press(seen, "Yes", "Sam")
    for room in (live.room, thread):
        answer = live.people.messages(room)[-1]
        assert (answer.text, answer.private_to, answer.pinged) == ("Not here, <!channel>.", "Sam", [])
    assert not [event for event in await live.heard() if isinstance(event, Command | Press)]


async def test_the_bot_joins_a_public_channel_for_a_command_without_introducing_itself(live):
    await live.people.command(live.room, "Sam", "greenroom", "help")
    live.channel.member = False
    await live.people.command(live.room, "Sam", "voices", "why")
    assert [type(event) for event in await live.heard()] == [Command, Command]
    assert live.channel.member


@pytest.mark.parametrize(
    ("kind", "advice"),
    [("channel", "/invite @greenroom"), ("group", "/invite @greenroom"), ("mpim", "/invite"), ("im", "message me")],
)
async def test_where_the_bot_cannot_get_in_it_says_what_to_do(live, kind, advice):
    live.server.scopes.discard("channels:join")
    room = Room(live.server.workspace.channel("elsewhere", kind, member=False).id)
    await live.people.command(room, "Sam", "voices", "why")
    (answer,) = live.people.messages(room)
    assert advice in answer.text
    assert (answer.private_to, await live.heard()) == ("Sam", [])


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("in_thread", [False, True])
async def test_buttons_work_after_a_restart_and_know_their_place(live, private, in_thread):
    room = await live.thread() if in_thread else live.room
    (seen,) = await live.post(Post("Pick", buttons=CHOICE, private_to=live.people.person_id("Sam") * private), room)
    await live.heard()
    await live.restart()
    await live.people.press(seen, "No", "Sam")
    press = live.host.events[-1]
    assert (press.value, press.place, press.author.name) == ("mode:no", live.place(room), "Sam")


async def test_a_button_on_a_threads_root_belongs_to_the_channel(live):
    (seen,) = await live.post(Post("Pick", buttons=CHOICE))
    thread = await live.people.thread(seen)
    await live.post(Post("reply"), thread)
    await live.chat.edit(live.place(thread), seen.id, Post("Pick again", buttons=CHOICE))
    await live.people.press(seen, "Yes", "Sam")
    assert live.host.events[-1].place == live.place()


async def private_answer(rig, **fields):
    await rig.people.command(rig.room, "Sam", "greenroom", "help")
    command = rig.host.events[-1]
    return Post("Help", private_to=command.author.id, token=command.token, **fields)


async def test_private_posts_outlast_the_response_urls_five_uses(live):
    post = await private_answer(live)
    await live.heard()
    await live.restart()
    for _ in range(7):
        await live.post(post)
    assert [seen.private_to for seen in live.people.messages(live.room)] == ["Sam"] * 7
    assert len(live.server.calls("chat.postEphemeral")) == 2


@pytest.mark.parametrize("why", ["expired", "another place"])
async def test_a_response_url_that_cannot_serve_gives_way_to_an_ephemeral_post(live, why):
    post = await private_answer(live)
    live.skew = 31 * 60 * (why == "expired")
    (seen,) = await live.post(post, live.room if why == "expired" else await live.thread())
    assert seen.private_to == "Sam"
    assert len(live.server.calls("chat.postEphemeral")) == 1


async def test_a_private_post_is_neither_edited_nor_looked_for(live):
    post = await private_answer(live)
    sent = await live.chat.send(live.place(), post, "key")
    before = len(live.server.requests)
    await live.chat.edit(live.place(), sent.id, post)
    assert await live.chat.find(live.place(), post, "key", "", sent.at) is None
    assert (sent.id, len(live.server.requests)) == ("", before)


async def test_a_private_post_in_a_dm_is_an_ordinary_one(slack):
    dm, sam = await slack.people.dm("Sam"), slack.people.person_id("Sam")
    (seen,) = await slack.post(Post("Help", private_to=sam), dm)
    await slack.chat.edit(slack.place(dm), seen.id, Post("More help", private_to=sam))
    assert [(one.text, one.private_to) for one in slack.people.messages(dm)] == [("More help", "")]


async def test_a_private_posts_file_goes_only_to_that_person(live):
    (seen,) = await live.post(await private_answer(live, files=(File("export.md", "notes"),)))
    assert "direct message" in seen.footer
    assert await live.chat.history(live.place(), 10) == []
    assert [one.files for one in live.people.messages(await live.people.dm("Sam"))] == [{"export.md": b"notes"}]


async def test_a_private_file_that_fails_is_reported_privately(live):
    live.server.fail("upload", Fault(500))
    seen = await live.post(await private_answer(live, files=(File("export.md", "notes"),)))
    assert [one.private_to for one in seen] == ["Sam", "Sam"]
