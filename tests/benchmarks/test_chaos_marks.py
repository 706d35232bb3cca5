"""The chaos run's judge sees each kind of harm, and no other."""

from dataclasses import asdict

import pytest

from benchmarks.chaos.marks import BROKEN_OFF, Harm
from bot.chat.answer import STILL_WRITING
from tests.platforms.driver import Room, Seen


@pytest.mark.parametrize(
    ("texts", "footer", "kinds"),
    [
        (["mark-a mark-b", "mark-c"], "", []),
        (["mark-a", "mark-c"], "", ["lost"]),
        (["mark-a mark-b", "mark-b", "mark-c"], "", ["doubled"]),
        (["mark-a mark-b mark-c", "Stopped.", "Stopped."], "", ["doubled"]),
        (["mark-a", "mark-c", "mark-b"], "", ["out_of_order"]),
        (["mark-a mark-b mark-c"], STILL_WRITING, ["unfinished"]),
        (["mark-a mark-b mark-c", BROKEN_OFF], "", ["unfinished"]),
    ],
)
def test_a_room_is_compared_with_what_it_should_hold(texts, footer, kinds):
    harm = Harm()

    harm.check("here", [Seen("1", Room("general"), text, footer=footer) for text in texts], ["a", "b", "c"])

    assert [kind for kind, cases in asdict(harm).items() for _ in cases] == kinds
