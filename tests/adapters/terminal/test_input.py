import pytest

from bot.ports.chat import ChatError, ChatFault
from bot.ports.events import Person, Place
from bot.ports.posts import Post
from tests.adapters.terminal.support import QUESTION, RecordingHost, run


def asking(event):
    return [QUESTION] if event.type == "command" else [Post("Noted.")]


@pytest.mark.parametrize("text", ["hello", "//aside", "/etc/hosts is broken", " /tmp is full", "/", "1", "/ 2"])
async def test_ordinary_lines_are_messages(text):
    (message,) = (await run(f"\n{text}\n  \n")).events
    assert (message.type, message.text) == ("message", text.strip())
    assert message.place == Place("terminal", "w", "main", direct=True)
    assert message.author == Person("maya", "Maya", manager=True)


@pytest.mark.parametrize(
    ("line", "name", "text"),
    [
        ('/voices --map  Why "this"?', "voices", '--map  Why "this"?'),
        (" /Agent-Soul", "agent-soul", ""),
        ("/greenroom stop", "greenroom", "stop"),
        ("/help", "greenroom", "help"),
        ("/as Ana /voices Why?", "voices", "Why?"),
    ],
)
async def test_commands_keep_their_raw_text(line, name, text):
    (command,) = (await run(line)).events
    assert (command.type, command.name, command.text) == ("command", name, text)


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("/voice Why?", "Did you mean /voices?"),
        ("/zzz", "/help lists"),
        ("/as", "/as Ana"),
        ("/as Ana /as Bo hi", "one /as"),
        ("/attach", "Name the file"),
        ("/attach no-such-file", "Cannot find no-such-file"),
        ("/attach ~no-such-user/a", "Cannot find"),
        ("/attach .", "not a regular file"),
    ],
)
async def test_a_mistake_gets_a_hint_and_sends_nothing(line, hint):
    host = await run(line)
    assert hint in host.output.getvalue()
    assert not host.events


async def test_refused_commands_and_presses_are_shown_and_not_passed_on():
    host = RecordingHost(asking, refuse=lambda event: "Managers only." if event.author.id == "ana" else None)
    await run("/as Ana /voices a\n/voices b\n/as Ana 1\n2", host)
    assert [(event.type, event.author.id) for event in host.events] == [("command", "maya"), ("press", "maya")]
    assert host.output.getvalue().count("Managers only.") == 2


async def test_as_switches_the_speaker_or_lends_one_line():
    host = await run('/as Ana one\ntwo\n/as "Mary Ann"\nthree\n/as ANA four\nfive')
    assert [event.author.name for event in host.events] == ["Ana", "Maya", "Mary Ann", "Ana", "Mary Ann"]


async def test_only_known_people_are_mentioned():
    host = await run('/as Ana\n/as Bo\n/as "Mary Ann"\n@bot ask @ana, @Mary Ann, @Ana, @Bob and me@bo.example')
    (message,) = host.events
    assert [person.name for person in message.mentioned] == ["Ana", "Mary Ann"]
    assert message.mentions_bot
    assert message.text.startswith("ask @ana")


async def test_a_panel_can_wait_for_someone_who_has_not_spoken_yet():
    command, reply = (await run("/voices --wait @Ana Is @dataclass slow?\n/as ana No.")).events
    assert command.mentioned == (reply.author,)


@pytest.mark.parametrize(
    "flag", ["--wait @Ana and @Bo", "--wait 1.5 hours, @Ana @Bo", "--wait @Ana 2d @Bo", '--wait="@Ana @Bo"']
)
async def test_people_yet_to_speak_are_known_however_the_wait_is_written(flag):
    (command,) = (await run(f"/voices {flag} Is @dataclass slow?")).events
    assert [person.name for person in command.mentioned] == ["Ana", "Bo"]


async def test_a_number_presses_its_button_once():
    host = await run("/voices\n3\n/voices\n/as Ana 2\n2", RecordingHost(asking))
    assert [event.type for event in host.events] == ["command", "message", "command", "press", "message"]
    assert (host.events[3].value, host.events[3].author.name) == ("map", "Ana")
    assert "Which?\n  [1] Recommendation\n  [2] Space Map\n" in host.output.getvalue()


async def test_choices_lapse_once_the_talk_has_moved_on():
    host = await run("/voices\nSpace Map\n1", RecordingHost(asking))
    assert [(event.type, event.text) for event in host.events[1:]] == [("message", "Space Map"), ("message", "1")]


async def test_a_script_waits_for_the_bot_but_lets_teammates_share_a_pause():
    host = await run("/voices Why?\n/as Ana yes\n\nno\nthanks\n/quit\nnever sent")
    assert " ".join(host.calls) == (
        "connected settled command gathering message gathering message settled message settled"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_script_is_read_as_editors_save_it(encoding):
    host = await run("/voices Café?\r\n重點\r\n".encode(encoding))
    assert [(event.type, event.text) for event in host.events] == [("command", "Café?"), ("message", "重點")]


@pytest.mark.parametrize("spelling", ['"{}/my notes.txt"', "'{}/my notes.txt'", "{}/my\\ notes.txt"])
async def test_attached_files_can_be_downloaded(tmp_path, spelling):
    path = tmp_path / "my notes.txt"
    path.write_bytes(b"12345")
    attach = f"/attach {spelling.format(tmp_path)}"
    host = await run(f"{attach} {attach} Thoughts?")
    (message,) = host.events
    first, _ = message.attachments
    assert (message.text, first.name, first.size, first.media_type) == ("Thoughts?", path.name, 5, "text/plain")
    assert await host.terminal.download(first, 5) == b"12345"
    with pytest.raises(ChatError) as too_large:
        await host.terminal.download(first, 4)
    path.unlink()
    with pytest.raises(ChatError) as missing:
        await host.terminal.download(first, 5)
    assert (too_large.value.fault, missing.value.fault) == (ChatFault.REJECTED, ChatFault.GONE)


async def test_times_rise_and_ids_differ_across_restarts_even_on_a_stopped_clock():
    ids = []
    for _ in range(2):
        host = await run("a\nb", RecordingHost(asking), clock=lambda: 1.8e9)
        history = await host.terminal.history(host.terminal.place, 10)
        times = [message.at for message in history]
        assert times == sorted(set(times))
        ids += [message.id for message in history]
    assert len(set(ids)) == 8


async def test_history_pages_both_ways_and_leaves_out_private_posts():
    host = await run("a\nb\nc\nd", RecordingHost(lambda event: [Post("psst", private_to="maya")]))
    ids = [event.id for event in host.events]

    async def texts(limit, **where):
        return "".join(message.text for message in await host.terminal.history(host.terminal.place, limit, **where))

    assert [await texts(2), await texts(2, before=ids[3]), await texts(2, after=ids[0])] == ["cd", "bc", "bc"]
    assert await texts(0) == ""
