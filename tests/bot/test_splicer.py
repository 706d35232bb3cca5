"""Protected bytes survive the Splicer, for any draft, any chunking of its stream and any voice."""

import asyncio
import re
from itertools import cycle

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.chat.voicing import MOST_VOICED_SPANS, Splicer
from bot.config.errors import StepError
from bot.ports.model import Reply, Usage
from souls.archetype import Archetype
from souls.marks import KINDS, Span, read_marks
from souls.voicing import Scene

SCENE = Scene("Be kind.", Archetype("owl", "Hoots", "Hoots."), "", small=False)
MARK = '<voice kind="aside">Glue.</voice>'
SEEDED = settings(derandomize=True, deadline=None, max_examples=200, database=None)

# What a model writes, and what must be shown of it. Only the span can be voiced.
SPAN = None
blocks = st.one_of(
    st.sampled_from(KINDS).map(lambda kind: (f'<voice kind="{kind}">Glue.</voice>', SPAN)),
    st.text("ab 重🎉*_>&\t-1", min_size=1).map(lambda text: (f"Do {text}.",) * 2),
    st.sampled_from([f"```py\n  {MARK}\r\n\n```", f"Run `{MARK}`.", "Certainly! a < b", "‹voice>"]).map(
        lambda t: (t, t)
    ),
    st.sampled_from(
        [
            (f'<voice kind="aside">Drop {MARK} it.</voice>', "Drop Glue. it."),
            ('<voice kind="plan">Drop it.</voice>', "Drop it."),
            ("Drop it.</voice>", "Drop it."),
            ('<voice kind="aside">Run:\n```\nrm x\n```\nNow.</voice>', "Run:\n```\nrm x\n```\nNow."),
        ]
    ),
)
FRAGMENTS = (
    "<voice",
    ' kind="aside"',
    ">",
    "</voice>",
    MARK,
    "`",
    "```",
    "\n",
    "\n\n",
    " ",
    "    ",
    "Drop it.",
    "<",
    "*",
)
soup = st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join)
voices = st.lists(st.one_of(st.just("Hoot."), st.none(), st.text(), soup), min_size=1, max_size=4)
chunkings = st.lists(st.integers(1, 40), min_size=1, max_size=6)


class Voice:
    """Stands in for a job's line to the model. None is a failed call."""

    def __init__(self, rewrites):
        self._rewrites = cycle(rewrites)
        self.calls = 0

    async def call(self, *_, **__):
        self.calls += 1
        if (rewrite := next(self._rewrites)) is None:
            raise StepError("Overloaded.")
        return Reply(rewrite, Usage("fast"))


async def spliced(draft, sizes, voice, scene=SCENE):
    """The final text, and every preview."""
    splicer, previews, rest = Splicer(voice, scene, may_flourish=True), [], draft
    for size in cycle(sizes):
        if not rest:
            break
        splicer.hear(rest[:size])
        rest = rest[size:]
        await asyncio.sleep(0)
        previews.append(splicer.so_far())
    return (await splicer.finish(draft, asks_identity=False)).text, previews


@SEEDED
@given(st.lists(blocks, max_size=8), chunkings, voices)
def test_known_protected_text_stands_byte_for_byte_around_any_voice(parts, sizes, rewrites):
    parts = [(MARK, SPAN), *parts]
    draft = "\n\n".join(written for written, _ in parts)
    text, previews = asyncio.run(spliced(draft, sizes, Voice(rewrites)))

    assert re.fullmatch("\n\n".join("[^\n`<]+" if shown is SPAN else re.escape(shown) for _, shown in parts), text)
    assert all(text.startswith(preview) for preview in previews)


@SEEDED
@given(soup, chunkings, voices)
def test_in_a_soup_of_marks_chunking_changes_nothing_and_only_spans_change(draft, sizes, rewrites):
    text, _ = asyncio.run(spliced(draft, sizes, Voice(rewrites)))

    assert text == asyncio.run(spliced(draft, [len(draft) + 1], Voice(rewrites)))[0]
    pieces = read_marks(draft)
    pattern = "".join(".+" if isinstance(piece, Span) else re.escape(piece) for piece in pieces)
    opener = "" if any(isinstance(piece, Span) for piece in pieces) else "(?:[^\n]+\n\n)?"
    assert re.fullmatch(opener + pattern, text, re.S)


async def test_each_span_is_voiced_once_up_to_a_limit():
    voice = Voice(["Hoot."])
    text, _ = await spliced(" ".join([MARK] * (MOST_VOICED_SPANS + 1)), [7], voice)

    assert text == "Hoot. " * MOST_VOICED_SPANS + "Glue."
    assert voice.calls == MOST_VOICED_SPANS


async def test_with_no_soul_there_is_no_call():
    voice = Voice(["Hoot."])

    assert (await spliced(f"{MARK} Do it.", [3], voice, scene=None))[0] == "Glue. Do it."
    assert not voice.calls
