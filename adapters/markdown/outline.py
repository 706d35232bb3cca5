"""Where the blocks, fences, tables and inline code of a text lie, as offsets into the unchanged text."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from adapters.markdown.bounded import TooDenseError, bounded, parse_within_bounds

Span = tuple[int, int]

LINE_END = re.compile(r"\r\n|\r|\n")
_BACKTICKS = re.compile(r"(?<!\\)(\\*)(`+)")
# Blocks only. Chats render no HTML, so a fence inside `<details>` is a fence there.
_PARSER = bounded(MarkdownIt("commonmark").enable("table").disable(["html_block", "reference", "inline", "text_join"]))
_MARGIN = re.compile(r"(?:[ \t>]|(?:[-+*]|\d{1,9}[.)])(?=[ \t]))*+")
_TWO_RUNS = re.compile(r"`[^`]++`")
_FENCE_LINE = re.compile(rf"({_MARGIN.pattern})(`{{3,}}+(?!.*`)|~{{3,}}+)(.*)")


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
        try:
            self.tokens = parse_within_bounds(_PARSER, text)
        except TooDenseError:
            self.tokens = list(_code_alone(text))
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
        lead = _MARGIN.match(self.text, start, end)
        return re.sub(r"[^>\s]", " ", lead[0]) if lead and lead[0] else ""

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
        body_lines = token.content.count("\n") + (token.content[-1:] not in ("", "\n"))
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


# One post is outlined for its tables, then for its cuts, then for its code.
outline_of = lru_cache(maxsize=1)(Outline)


def _code_alone(text: str) -> Iterator[Token]:
    """For a text too dense to parse: its fences, and the lines that may hold inline code, found line by line."""
    lines = LINE_END.split(text.removesuffix("\n").removesuffix("\r"))
    opening, first = None, 0

    def fence(opening: re.Match[str], body_end: int, after: int) -> Token:
        margin = len(opening[1])
        body = (line[:margin].lstrip(" \t>") + line[margin:] + "\n" for line in lines[first + 1 : body_end])
        return Token("fence", "code", 0, map=[first, after], content="".join(body), markup=opening[2], info=opening[3])

    for number, line in enumerate(lines):
        mark = _FENCE_LINE.match(line) if "```" in line or "~~~" in line else None
        if opening:
            if mark and mark[2].startswith(opening[2]) and not (mark[1].strip(" \t>") or mark[3].strip()):
                yield fence(opening, number, number + 1)
                opening = None
        elif mark:
            opening, first = mark, number
        elif _TWO_RUNS.search(line):
            yield Token("inline", "", 0, map=[number, number + 1])
    if opening:
        yield fence(opening, len(lines), len(lines))


def code_spans(text: str, start: int, end: int) -> Iterator[Span]:
    """Inline code within one paragraph. A backslash escapes a backtick that would open a span, but not its close."""
    if text.find("`", start, end) < 0:
        return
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
