"""A program written against a release keeps working. This is the only code that uses an old path."""

import json
import subprocess
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path
from unittest import mock

import pytest

from tests.released.record import arguments

RELEASES = [json.loads(path.read_text("utf-8")) for path in sorted(Path(__file__).parent.glob("names-*.json"))]


def accepts(now, then):
    """Whether every call that fitted `then` fits `now`."""
    optional = [name for name in now if name.endswith("=") or name.startswith(("...", "**"))]

    def by_position(names):
        return [name.rstrip("=") for name in names if not name.startswith("*")]

    def bare(names):
        return {name.strip("*=") for name in names}

    return (
        by_position(now)[: len(by_position(then))] == by_position(then)
        and bare(then) <= bare(now)
        and bare(now) - bare(optional) <= bare(name for name in then if not name.endswith("="))
    )


@pytest.mark.parametrize("now", [["b", "a="], ["a", "b"], ["a", "b=", "c"], ["a"], ["a", "*b="], ["a", "c=", "b="]])
def test_the_check_refuses_what_would_break_a_call(now):
    assert not accepts(now, ["a", "b="])
    assert accepts(["a=", "b=", "c=", "*d="], ["a", "b="])


def test_every_released_name_is_at_its_old_path_with_its_arguments():
    broken = []
    for path, names in (item for release in RELEASES for item in release.items()):
        module = import_module(path)
        for name, then in names.items():
            try:
                value = reduce(getattr, name.split("."), module)
            except AttributeError:
                broken.append(f"{path}.{name} is gone")
                continue
            if then is not None and not accepts(arguments(value) or [], then):
                broken.append(f"{path}.{name} took {then}, and now takes {arguments(value)}")
    assert sum(len(names) for release in RELEASES for names in release.values()) > 1000
    assert not broken, "\n".join(broken)


def test_patching_an_old_path_reaches_the_code(monkeypatch):
    from bot.chat import when_to_answer
    from bot.runtime import delivery

    monkeypatch.setattr("bot.delivery.GIVE_UP_AFTER", 7)
    assert delivery.GIVE_UP_AFTER == 7
    original = when_to_answer.take_message
    with mock.patch("bot.chat.listening.take_message") as patched:
        assert when_to_answer.take_message is patched
    assert when_to_answer.take_message is original


@pytest.mark.parametrize("first", ["storage.sqlite", "storage.channels", "panel_agents.tasks.setting", "bot.desk"])
def test_an_old_path_works_as_a_programs_first_import(first):
    name = next(iter(RELEASES[0][first]))
    subprocess.run([sys.executable, "-c", f"from {first} import {name}"], check=True, cwd=Path(__file__).parents[2])
