from dataclasses import replace

import pytest

from adapters.markdown.parts import split_post
from bot.ports.posts import Button, Choice, File, Post, Speaker

SHARED = Post("", speaker=Speaker("kai", "Kai", "AI Engineer"), private_to="U1", token="t")
FIRST = {"frame": "---", "ping": "U2", "also_ping": ("U3",), "reply_to": "7"}
LAST = {"footer": "small", "buttons": (Button("Go", "go"),), "files": (File("a.md", "a"),)}
LAST["choice"] = Choice("Pick", LAST["buttons"])


def test_each_field_lands_on_its_part():
    post = replace(SHARED, text="one one\n\ntwo two\n\nsix six", **FIRST, **LAST)
    assert split_post(post, 10) == [
        replace(SHARED, text="one one", **FIRST),
        replace(SHARED, text="two two"),
        replace(SHARED, text="six six", **LAST),
    ]


@pytest.mark.parametrize("text", ["", "short"])
def test_a_post_that_fits_is_unchanged(text):
    post = replace(SHARED, text=text, **FIRST, **LAST)
    assert split_post(post, 10) == [post]


def test_an_unfinished_post_gives_its_first_part():
    post = Post("one one\n\ntwo two", footer="writing", unfinished=True)
    assert split_post(post, 10) == [replace(post, text="one one")]


@pytest.mark.parametrize(("language", "name"), [("Python", "code.py"), ("", "code.txt"), ("../x", "code.txt")])
def test_very_long_code_is_also_attached(language, name):
    code = "print(1)\n" * 100
    parts = split_post(Post(f"```{language}\n{code}```\n\n```\nsmall\n```"), 200)
    assert [part.files for part in parts] == [()] * (len(parts) - 1) + [(File(name, code),)]
    assert sum(part.text.count("print(1)") for part in parts) == 100


def test_code_in_two_messages_is_not_attached():
    parts = split_post(Post("```py\n" + "print(1)\n" * 30 + "```"), 200)
    assert [part.files for part in parts] == [(), ()]


def test_a_post_is_not_split_again_for_each_part():
    measured = []

    def measure(text):
        measured.append(text)
        return len(text)

    first = split_post(Post("word " * 100), 50, measure)
    measured.clear()
    assert (split_post(Post("word " * 100), 50, measure), measured) == (first, [])
