import os
import subprocess
import sys
from dataclasses import replace

import pytest

from bot.ports.posts import File, Post
from tests.adapters.terminal import support
from tests.adapters.terminal.support import CODES, DMITRI, HOSTILE, QUESTION, RecordingHost, piped, run


async def printed_by_edits(first, *edits, **options):
    host = piped(**options)
    sent = await host.send(first)
    start = len(host.output.getvalue())
    for edit in edits:
        await host.terminal.edit(host.terminal.place, sent.id, edit)
    return host.output.getvalue()[start:]


async def test_a_transcript_is_plain_text():
    posts = [Post("Ready.", frame="Soul\n---", footer="small"), Post("**No.**", speaker=DMITRI, ping="maya")]
    host = await run("hi", RecordingHost(lambda event: posts))
    assert host.output.getvalue() == (
        "Maya> hi\n\nSoul\n---\n\nReady.\nsmall\n\n**Dmitri** *(Staff Backend Engineer)*\n@Maya **No.**\n\n"
    )


async def test_control_codes_never_reach_a_pipe(tmp_path):
    script = f"/as {CODES} {CODES}".encode(errors="surrogatepass")
    host = await run(script, RecordingHost(lambda event: [HOSTILE]), folder=tmp_path)
    assert host.output.getvalue().replace("\n", "").isprintable()
    assert host.output.getvalue().count("ab]0;titlec1mde") >= 9


async def test_only_the_finished_version_of_a_preview_is_printed():
    host = piped()
    sent = await host.send(Post("He", unfinished=True))
    for post in (Post("Hel", unfinished=True), Post("Hello"), Post("Hello")):
        await host.terminal.edit(host.terminal.place, sent.id, post)
    assert host.output.getvalue() == "Hello\n\n"
    assert [message.text for message in await host.terminal.history(host.terminal.place, 5)] == ["Hello"]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (replace(QUESTION, footer="answered"), ""),
        (replace(QUESTION, buttons=()), ""),
        (replace(QUESTION, text="Which?\nOutcome: split it."), "Outcome: split it.\n\n"),
        (Post("Which?\n\n```\nWhich?\n```"), "```\nWhich?\n```\n\n"),
    ],
)
async def test_an_edit_prints_only_what_is_new(edit, expected):
    assert await printed_by_edits(QUESTION, edit) == expected


async def test_removed_buttons_cannot_be_pressed():
    host = piped("1")
    sent = await host.send(QUESTION)
    await host.terminal.edit(host.terminal.place, sent.id, Post(QUESTION.text))
    await host.terminal.listen(host)
    assert [event.type for event in host.events] == ["message"]


async def test_a_preview_left_by_an_earlier_run_is_finished_in_this_one():
    sent = await piped().send(Post("He", unfinished=True))
    host = piped()
    await host.terminal.edit(host.terminal.place, sent.id, Post("Hello"))
    assert host.output.getvalue() == "Hello\n\n"


async def test_a_post_is_found_by_its_key():
    host = piped()
    sent = await host.send(QUESTION)
    found = [await host.terminal.find(host.terminal.place, QUESTION, key, "", 0) for key in ("key-0", "key-1")]
    assert found == [sent, None]


@pytest.mark.parametrize("name", ["panel.md", "../panel.md", "/panel.md", ".panel.md"])
async def test_files_are_saved_once_in_the_folder_and_overwrite_nothing(tmp_path, name):
    (tmp_path / "panel.md").write_text("mine")
    host = piped(folder=tmp_path)
    post = Post("Here.", files=(File(name, "new"),))
    sent = await host.send(post)
    await host.terminal.edit(host.terminal.place, sent.id, replace(post, footer="done"))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"panel.md": "mine", "panel-2.md": "new"}
    assert f"Saved {tmp_path / 'panel-2.md'}" in host.output.getvalue()


async def test_a_file_that_cannot_be_saved_does_not_cost_the_post(tmp_path):
    host = piped(folder=tmp_path / "gone")
    await host.send(Post("Here.", files=(File("a.md", ""),)))
    assert host.output.getvalue().startswith("Here.\nCould not save a.md")


def test_a_real_pipe_survives_undecodable_input_and_an_ascii_locale():
    done = subprocess.run(
        [sys.executable, support.__file__],
        input=b"caf\xe9 \xe9\x87\x8d\n",
        env={**os.environ, "PYTHONIOENCODING": "ascii"},
        capture_output=True,
        check=True,
    )
    assert "heard caf\ufffd 重" in done.stdout.decode()
    assert done.stderr == b""


def test_the_program_ends_quietly_when_its_reader_leaves():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, support.__file__], **pipes) as process:
        process.stdout.close()
        process.stdin.write(b"hello\n")
        process.stdin.flush()
        assert process.wait(60) == 0
        assert process.stderr.read() == b""
