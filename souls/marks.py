"""A draft's marks: which of its text a soul may rewrite.

Only a well-formed mark of a known kind, with no mark or code block inside it, becomes a `Span`. In every other case
the tags go and the text is protected. Inside code, a tag is just text.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from souls.phrases import without_banned_phrases, without_banned_sentences
from souls.scanner import Part, Scanner, Token

_REMARKS = ("greeting", "status", "acknowledgment", "aside", "closing", "pushback", "identity", "banter")
_PASSAGES = ("play", "explanation")
KINDS = (*_REMARKS, *_PASSAGES)
# A longer remark is not social glue, and an unclosed mark must not hold up the stream for ever.
MAX_SPAN = 1500
MAX_PASSAGE = 16_000

_OPENER = re.compile(r"""<voice\s+kind\s*=\s*["'“‘]?(\w+)["'”’]?\s*>""", re.IGNORECASE)
_INDENTED_CODE = re.compile(r"(?:\A|\n[^\S\n]*\n|\A\n)(?: {4}|\t)")
_MAY_BE_TAG = re.compile(r"</?v", re.IGNORECASE)
_ANY_TAG = re.compile(r"<(?=/?voice(?:kind|(?![\w-])))", re.IGNORECASE)


@dataclass(frozen=True)
class Span:
    kind: str
    text: str

    @property
    def is_passage(self) -> bool:
        """A passage is part of what was asked for. Any other span is a remark beside it."""
        return self.kind in _PASSAGES


Piece = str | Span


class MarkReader:
    """Reads one draft. A `str` piece is protected, and is never empty."""

    def __init__(self) -> None:
        self._scanner = Scanner()
        self._depth = 0
        self._kind: str | None = None  # set while the open mark can still become a span
        self._held = ""

    def feed(self, chunk: str) -> list[Piece]:
        return merge(piece for token in self._scanner.scan(chunk) for piece in self._read(token))

    def finish(self) -> list[Piece]:
        pieces = [piece for token in self._scanner.scan("", final=True) for piece in self._read(token)]
        return merge([*pieces, self._give_up()])

    def _read(self, token: Token) -> list[Piece]:
        if token.part is Part.TAG:
            return self._close(token.text) if token.text.startswith("</") else self._open(token.text)
        self._held += token.text
        longest = MAX_PASSAGE if self._kind in _PASSAGES else MAX_SPAN
        if self._kind and token.part is Part.TEXT and len(self._held) <= longest:
            return []
        return [self._give_up()]

    def _open(self, tag: str) -> list[Piece]:
        released = self._give_up()
        if self._depth == 0 and (opener := _OPENER.fullmatch(tag)):
            kind = opener[1].lower().replace("acknowledgement", "acknowledgment")
            self._kind = kind if kind in KINDS else None
        if not tag.endswith("/>"):
            self._depth += 1
        return [released]

    def _close(self, tag: str) -> list[Piece]:
        self._depth = max(0, self._depth - 1)
        kind, text = self._kind, self._give_up()
        if not kind or not text.strip() or "".join(tag.lower().split()) != "</voice>" or _INDENTED_CODE.search(text):
            return [text]
        before, core, after = text.partition(text.strip())
        return [before, Span(kind, core), after]

    def _give_up(self) -> str:
        held, self._held, self._kind = self._held, "", None
        return held


def merge(pieces: Iterable[Piece]) -> list[Piece]:
    """Joins neighbouring protected text."""
    merged: list[Piece] = []
    for is_text, run in groupby(filter(None, pieces), key=lambda piece: isinstance(piece, str)):
        alike = list(run)
        merged += ["".join(map(str, alike))] if is_text else alike
    return merged


def read_marks(text: str) -> list[Piece]:
    if not _MAY_BE_TAG.search(text):
        return [text] if text else []
    reader = MarkReader()
    return merge([*reader.feed(text), *reader.finish()])


def neutral(piece: Piece) -> str:
    """Empty if a span was nothing but a banned phrase; `splice` closes the gap."""
    if isinstance(piece, str):
        return piece
    return without_banned_sentences(piece.text) if piece.is_passage else without_banned_phrases(piece.text)


def strip_marks(text: str) -> str:
    """The draft as it is shown with no soul."""
    return splice(map(neutral, read_marks(text)))


def splice(parts: Iterable[str]) -> str:
    """Joins a draft's pieces as they will be shown. An empty part is a span that vanished.

    Of the two gaps around it only the wider stays, and none at either end. The next line keeps its indentation.
    """
    text, gap = "", None
    for part in parts:
        if not part:
            gap = gap or ""
        elif gap is None:
            text += part
        elif part.isspace():
            gap = max(part, gap, key=_line_breaks)
        else:
            words = part.lstrip()
            gap = max(part.removesuffix(words), gap, key=_line_breaks)
            text, gap = _bridge(text, gap) + words, None
    return text if gap is None else text.rstrip()


def _bridge(text: str, gap: str) -> str:
    kept = text.rstrip()
    before = text[len(kept) :]
    if "\n" not in gap:
        return text + gap if kept and not before else text
    breaks, _, indent = gap.rpartition("\n")
    if not kept:
        return indent
    return kept + max(before[: before.rfind("\n") + 1], breaks + "\n", key=_line_breaks) + indent


def _line_breaks(text: str) -> int:
    return text.count("\n")


def disarm(text: str) -> str:
    """Swaps the `<` of each mark in someone else's text for `‹`, so that a model's echo of it is plain text."""
    # Speech markup has a voice element too. It has no `kind`, so it can never be a span, and people need it intact.
    if re.search(r"<voice\s+\w", text) and not re.search(r"(?i)<voice[^<>]*kind", text):
        return text
    return _ANY_TAG.sub("‹", text)
