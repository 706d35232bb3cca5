"""Each cue against sentences that should set it off, and sentences that only look as if they should."""

from pathlib import Path

import pytest

from panel_agents import cues
from panel_agents.log import Heard, Mode, Teammate
from panel_agents.personas import Cast

MEMBERS = Cast(Path("no-such-folder")).members()


def reply(text, *mentioned):
    return Heard(Teammate("1", "Ana"), text, 0, mentioned=tuple(Teammate(name, name) for name in mentioned))


@pytest.mark.parametrize(
    ("text", "mode"),
    [
        ("Should we split the API?", Mode.DECIDE),
        ("Postgres or SQLite: which should we pick", Mode.DECIDE),
        ("Should a team of four move its monolith to microservices?", Mode.DECIDE),
        ("Should we think about pricing?", None),
        ("Is this the right call?", Mode.DECIDE),
        ("help me decide between A and B", Mode.DECIDE),
        ("What would you recommend for search?", Mode.DECIDE),
        ("Should we remove the Explore tab?", Mode.DECIDE),
        ("What are the different ways to think about pricing?", Mode.MAP),
        ("I'm not sure which direction yet", Mode.MAP),
        ("explore the options for caching", Mode.MAP),
        ("what are the angles here", Mode.MAP),
        ("Let’s brainstorm names", Mode.MAP),
        ("Our onboarding flow", None),
        ("The recommendation engine is slow", None),
        ("Why does nobody use the Explore tab?", None),
        ("We map the ids to names in three different ways", None),
        ("How should we think about pricing?", None),
        ("How should we name the plans?", None),
        ("What should we do about onboarding?", None),
        ("Should we rewrite it, or what are the options?", None),
    ],
)
def test_a_mode_is_read_only_from_words_that_clearly_pick_one(text, mode):
    assert cues.mode_in(text) is mode


@pytest.mark.parametrize(
    "text",
    [
        "Hold on",
        "hold on!",
        "wait",
        "Let's wait for the others",
        "let’s wait for the others.",
        "Hold on, let's wait for the others",
        "hang on a sec please",
        "can we wait for @Bo and @Cy?",
        "wait for @Mary Ann to weigh in",
        "wait until Bo is back",
        "Sorry, one sec",
    ],
)
def test_a_wish_to_wait_is_heard(text):
    assert cues.asks_to_hold(text)


@pytest.mark.parametrize(
    "text",
    [
        "Hold on, that index is wrong",
        "Wait, what?",
        "Wait, Dmitri",
        "Not yet",
        "I'd wait",
        "Let's hold off",
        "we should wait until Q3",
        "let's wait for Postgres",
        "Don't wait for the others",
        "Users wait for us",
        "",
    ],
)
def test_an_objection_or_an_opinion_is_no_wish_to_wait(text):
    assert not cues.asks_to_hold(text)


@pytest.mark.parametrize(
    "text",
    [
        "go on",
        "“Go on”",
        "OK, go on, thanks!",
        "Go on, Marcus",
        "Go ahead. Dmitri, what about the indexes?",
        "Bo is out today, so let's move on",
        "go on without Bo",
        "no need to wait",
        "you pick",
    ],
)
def test_being_told_to_go_on_is_heard(text):
    assert cues.says_go_on(text)


@pytest.mark.parametrize(
    "text",
    [
        "Don't go on",
        "Should we go on?",
        "Go on?",
        "We can't go on like this",
        "We could stop, continue, or rewrite it",
        "The retries go on for minutes",
        "...",
    ],
)
def test_other_going_on_is_not(text):
    assert not cues.says_go_on(text)


@pytest.mark.parametrize(
    ("text", "is_thanks"),
    [
        ("Thanks!", True),
        ("thank you so much, everyone", True),
        ("Great, thanks Marcus, this was really helpful", True),
        ("👍", True),
        (":tada: +1", True),
        ("Thanks, but what about cost?", False),
        ("Thanks. I disagree", False),
        ("Great?", False),
        ("?", False),
        ("Dmitri", False),
    ],
)
def test_thanks_are_nothing_but_thanks(text, is_thanks):
    assert cues.is_thanks(reply(text), MEMBERS) is is_thanks


@pytest.mark.parametrize(
    ("text", "last", "form"),
    [
        ("new closing please", Mode.MAP, Mode.MAP),
        ("Close it out again", Mode.DECIDE, Mode.DECIDE),
        ("Marcus, can you give us a new recommendation?", Mode.MAP, Mode.DECIDE),
        ("We have no DBA. Update your recommendation given that", Mode.MAP, Mode.DECIDE),
        ("Can we get a new map?", Mode.DECIDE, Mode.MAP),
        ("another Space Map", Mode.DECIDE, Mode.MAP),
        ("The new recommendation engine is slow", Mode.DECIDE, None),
        ("We need a new recommendation engine", Mode.DECIDE, None),
        ("I don't need a new recommendation", Mode.DECIDE, None),
        ("Thanks for the updated recommendation!", Mode.DECIDE, None),
        ("Have you seen the new map?", Mode.DECIDE, None),
    ],
)
def test_a_new_closing_must_be_asked_for(text, last, form):
    assert cues.asks_for_closing(text, last) is form


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Kai and then DMITRI, please", ["kai", "dmitri"]),
        ("what about Mara's point?", ["mara"]),
        ("@soleil?", ["soleil"]),
        ("Dmitri/Kai: thoughts?", ["dmitri", "kai"]),
        ("请Dmitri说说", ["dmitri"]),
        ("kaizen is a marathon for Tamara", []),
        ("see `kai` and src/mara/index.ts and jonas.py", []),
        ("https://example.com/priya\n```\nmarcus\n```", []),
    ],
)
def test_personas_are_named_in_prose_only(text, named):
    assert cues.personas_named(reply(text), MEMBERS) == named


def test_a_teammate_who_shares_a_name_is_not_the_persona():
    to_teammate = reply("@Kai can you check?", "Kai")
    assert cues.personas_named(to_teammate, MEMBERS) == []
    assert not cues.begins_with_name(to_teammate, MEMBERS.values())


@pytest.mark.parametrize(
    ("text", "begins", "asks"),
    [
        ("Dmitri, why?", True, True),
        ("**Dmitri**: why?", True, True),
        ("@dmitri why", True, True),
        ("Dmitri was right, Bo", True, False),
        ("Dmitri's point stands", True, False),
        ("Ask Dmitri", False, False),
    ],
)
def test_speaking_to_a_persona_differs_from_speaking_of_one(text, begins, asks):
    assert cues.begins_with_name(reply(text), MEMBERS.values()) is begins
    assert cues.asks_by_name(reply(text), MEMBERS.values()) is asks


@pytest.mark.parametrize(
    "unit", ["a", "a.", ":a", "`", "``` ", "@", " ", "\n", ", ", "which ", "wait for me and ", "ok "]
)
@pytest.mark.parametrize("length", [115, 200_000])
def test_no_text_sets_a_pattern_backtracking(unit, length):
    """At this length, a quadratic pattern would run into the suite's timeout."""
    text = unit * (length // len(unit)) + "x?"
    assert not cues.asks_to_hold(text)
    assert not cues.says_go_on(text)
    assert not cues.is_thanks(reply(text), MEMBERS)
    assert not cues.speaks_of_waiting(text.replace("wait", "weight"))
    assert cues.mode_in(text) is None
    assert cues.asks_for_closing(text, Mode.MAP) is None
    assert cues.personas_named(reply(text), MEMBERS) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("That's the wrong question.", True),
        ("The real question is who runs it.", True),
        ("Is this even the right question?", True),
        ("I don't think that's the right question.", True),
        ("That's the right question, and we have no DBA.", False),
    ],
)
def test_a_reframe_disputes_the_question(text, expected):
    assert cues.reframes(text) is expected
