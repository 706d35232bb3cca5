"""Where the blocks, fences, tables and inline code of a text lie, as offsets into the unchanged text."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from markdown_it import MarkdownIt
from markdown_it.token import Token

Span = tuple[int, int]

LINE_END = re.compile(r"\r\n|\r|\n")
_BACKTICKS = re.compile(r"(?<!\\)(\\*)(`+)")
# Blocks only. Chats render no HTML, so a fence inside `<details>` is a fence there.
_PARSER = MarkdownIt("commonmark").enable("table").disable(["html_block", "reference", "inline", "text_join"])


@dataclass(frozen=True)
class Fence:
    start: int  # of the opening line
    body_start: int
    body_end: int  # before the last line's ending
    end: int  # of the closing line, or of the body when there is none
    margin: str  # what continues the lists and quotes around it on a new line
    marker: str
    language: str
    code: str
    closed: bool


class Outline:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = _PARSER.parse(text)
        endings = list(LINE_END.finditer(text))
        starts = [0, *(ending.end() for ending in endings)]
        self.lines: list[Span] = list(zip(starts, [*(ending.start() for ending in endings), len(text)], strict=True))

    def span(self, token: Token) -> Span:
        """A block's whole lines, without the last one's ending."""
        assert token.map is not None
        first, after = token.map
        return self.lines[first][0], self.lines[max(first, after - 1)][1]

    def margin(self, token: Token) -> str:
        start, end = self.span(token)
        lead = re.match(r"(?:[ \t>]|(?:[-+*]|\d{1,9}[.)])(?=[ \t]))*", self.text[start:end])
        return re.sub(r"[^>\s]", " ", lead[0]) if lead else ""

    @cached_property
    def fences(self) -> list[Fence]:
        return [self._fence(token) for token in self.tokens if token.type == "fence"]

    @cached_property
    def inline_code(self) -> list[Span]:
        # The cells of a table row all give the row's span.
        blocks = dict.fromkeys(self.span(token) for token in self.tokens if token.type == "inline" and token.map)
        return [span for start, end in blocks for span in code_spans(self.text, start, end)]

    def _fence(self, token: Token) -> Fence:
        assert token.map is not None
        first, after = token.map
        start, end = self.span(token)
        body_lines = len(re.findall(r"[^\n]*\n|[^\n]+", token.content))
        return Fence(
            start=start,
            body_start=self.lines[first + 1][0] if body_lines else self.lines[first][1],
            body_end=self.lines[first + body_lines][1],
            end=end,
            margin=self.margin(token),
            marker=token.markup,
            language=next(iter(token.info.split()), ""),
            code=token.content,
            closed=after - first > body_lines + 1,
        )


def code_spans(text: str, start: int, end: int) -> Iterator[Span]:
    """Inline code within one paragraph. A backslash escapes a backtick that would open a span, but not its close."""
    runs = list(_BACKTICKS.finditer(text, start, end))
    by_length: dict[int, deque[Span]] = defaultdict(deque)
    for run in runs:
        by_length[len(run[2])].append(run.span(2))
    for run in runs:
        if run.start(2) < start:
            continue
        opening = run.start(2) + len(run[1]) % 2
        closers = by_length[run.end() - opening]
        while closers and closers[0][0] < run.end():
            closers.popleft()
        if closers:
            start = closers[0][1]
            yield opening, start
