import pytest

from adapters.common.text import without_address


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("<us>, status", "status"),
        (" <us> <us>: stop", "stop"),
        ("serious mode <us> ", "serious mode"),
        ("Is <us> right?", "Is @Greenroom right?"),
        ("<us>", ""),
    ],
)
def test_our_mention_goes_from_the_ends_of_a_message_and_stays_inside_it(typed, read):
    assert without_address(typed, "<us>") == read


def test_mentions_before_the_last_word_all_stay():
    assert without_address("a " + "<us> " * 3 + "b <us> <us>", "<us>") == "a " + "@Greenroom " * 3 + "b"
