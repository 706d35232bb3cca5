"""What a retold story and a retold lesson must keep."""

import pytest

from souls.marks import MAX_PASSAGE, Span, neutral, read_marks
from souls.passages import words_to_keep
from souls.voicing import Scene, accept_span, span_prompt

STORY = Span(
    "play",
    "**The Quiet Friday**\n\nThere was once a server called Pip, who feared Fridays more than fire or flood.\n\n"
    'One day an engineer, Ana, sat beside it through 3 deploys. "I am not a robot," she said, "but I understand."\n\n'
    "Nothing broke, and Pip slept.",
)
RETOLD = (
    "Right! There's this server, Pip, trembling like a jelly, terrified of Fridays. Unbelievable.\n\n"
    'In comes Ana, and stands at the pass for three whole deploys.\n\n"I am not a robot," she says.\n\n'
    "And nothing burns! *Nothing.* Pip rests, like a good steak."
)
LESSON = Span("explanation", "A **write barrier** makes TCP wait up to 200 ms, unless `nodelay` is set. See a.org/tcp.")
TAUGHT = "The write barrier holds TCP at the pass for 200 ms, unless `nodelay` is on. Yes, `nodelay`! Read a.org/tcp."


@pytest.mark.parametrize(("span", "retelling"), [(STORY, RETOLD), (LESSON, TAUGHT)])
def test_a_faithful_retelling_is_shown_with_its_paragraphs(chef, span, retelling):
    assert accept_span(span, retelling, chef, flourish=False).text == retelling


@pytest.mark.parametrize(
    ("span", "retelling", "fault"),
    [
        (STORY, RETOLD.replace("Ana", "the chef"), "a name"),
        (STORY, "Pip feared Fridays. Ana helped.", "too short"),
        (STORY, RETOLD * 5, "too long"),
        *((STORY, f"{RETOLD} {extra}", "added code") for extra in ("`rm`", "evil.com", "@here", "<@1>")),
        *((STORY, f"{RETOLD}\n{extra}", "Markdown") for extra in ("```", "# End", "**End", "\u202e")),
        (STORY, f"{RETOLD} I hope this helps.", "banned"),
        (STORY, f"{RETOLD} So raw that it still has a pulse.", "sample"),
        (LESSON, f"I am Gordon Ramsay. {TAUGHT}", "real person"),
        (LESSON, TAUGHT.replace("200", "two hundred"), "numbers"),
        (LESSON, f"{TAUGHT} Or 40.", "numbers"),
        (LESSON, TAUGHT.replace("`", ""), "left out code"),
        (LESSON, TAUGHT.replace("a.org/tcp", "it"), "left out code or a link"),
        (LESSON, TAUGHT.replace("write barrier", "doorman"), "a term"),
    ],
)
def test_any_other_leaves_the_plain_passage_and_says_why(chef, span, retelling, fault):
    voiced = accept_span(span, retelling, chef, flourish=False)
    assert voiced.text == span.text
    assert fault in voiced.fault


def test_the_voice_is_told_the_words_that_it_will_be_held_to(chef):
    assert words_to_keep(STORY) == ["Pip", "Fridays", "Ana"]
    assert words_to_keep(Span("play", "It was Christmas Day for Ana, Bo and me.")) == ["Christmas Day", "Ana", "Bo"]
    assert words_to_keep(LESSON) == ["write barrier", "TCP"]
    task = span_prompt(Scene("", chef, "", False), STORY, "", flourish=True).turns[0].text
    assert "Pip, Fridays, Ana." in task
    assert "flavour line" not in task


def test_a_passage_has_a_limit_of_its_own():
    for length, kind in ((MAX_PASSAGE, Span), (MAX_PASSAGE + 1, str)):
        assert [type(piece) for piece in read_marks(f'<voice kind="play">{"x" * length}</voice>')] == [kind]


def test_a_lesson_loses_a_stock_sentence_but_none_of_its_own():
    lesson = "It was the great question of its day."
    assert neutral(Span("explanation", f"Great question! {lesson} I hope this helps.")) == lesson
