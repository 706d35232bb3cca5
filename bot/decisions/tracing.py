"""Follows cited lines from one commit to a later one, and tells a change from a move or a change of layout."""

import asyncio
import re
from bisect import bisect_right
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, TypeVar

from bot.ports.changes import Changes, Hunk

T = TypeVar("T")

_TOKEN = re.compile(r"\w+|\S")
_QUOTE = re.compile(r"""\\?['"]""")
_FOR_A_LINTER = re.compile(
    r"(?:#|//) ?(?:noqa|nolint|(?:type|pyright): ?ignore|pylint:|pragma: no |rubocop:|eslint-disable|@ts-|NOLINT)"
)
_COMMENT_LINE = re.compile(r"\s*(#+(?= )|//+) *(?=\S)")
_PYTHON_COMMENT_LINE = re.compile(r"\s*(#+) *(?=\S)")
_EQUAL_QUOTES = (".py", ".pyi", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", ".css", ".scss")
_MOST_PLACES = 200
_MOST_SEARCHES = 8
_FEW_FILES = 3  # reading these costs less than another search
_MOST_OTHER_FILES = 200
_MOST_REMEMBERED = 64


@dataclass(frozen=True)
class Span:
    path: str
    first: int
    last: int


@dataclass(frozen=True)
class Changed:
    commit: str


class _UnreadableError(Exception):
    """The lines cannot be compared, which is no reason for an alarm."""


class Tracer:
    """For one repository at its latest commit. Many spans share a few git calls."""

    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._remembered: dict[tuple[Any, ...], Any] = {}

    async def trace(self, span: Span, anchor: str) -> Span | Changed | None:
        """Where the lines are now, or the commit that changed them. None if neither can be known."""
        head = self._changes.commit
        is_later = await self._once(self._changes.descends_from, anchor)
        if is_later is None:
            return None
        try:
            found = await self._follow(span, anchor, head)
            # In a rewritten history the lines may differ without any later commit having changed them.
            return found or (Changed(await self._culprit(span, anchor)) if is_later else None)
        except _UnreadableError:
            return None

    async def _culprit(self, span: Span, anchor: str) -> str:
        commits = await self._once(self._changes.commits_since, anchor)
        low, high = 0, len(commits) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if await self._follow(span, anchor, commits[middle]) else (low, middle)
        return commits[low]

    async def _follow(self, span: Span, old: str, new: str) -> Span | None:
        renamed, _ = await self._once(self._files, old, new)
        if span.path not in renamed:
            return span
        before, path = await self._lines(old, span.path), renamed[span.path]
        cited = before[span.first - 1 : span.last]
        if not any(cited):
            raise _UnreadableError
        if path:
            after = await self._lines(new, path)
            hunks = await self._once(self._changes.hunks, old, span.path, new, path)
            shift = sum(hunk.added - hunk.removed for hunk in hunks if hunk.first + hunk.removed <= span.first)
            if not any(_touches(hunk, span) for hunk in hunks):
                return Span(path, span.first + shift, span.last + shift)
            was, now = await asyncio.to_thread(_places_in, cited, before, after)
            # With fewer copies than before, one that remains is another's twin, and not these lines moved.
            if now and len(now) >= len(was):
                return Span(path, *min(now, key=lambda place: abs(place[0] - span.first - shift)))
        return await self._elsewhere(cited, replace(span, path=path), old, new, _above(before, span.first))

    async def _elsewhere(self, cited: list[str], left: Span, old: str, new: str, above: set[str]) -> Span | None:
        """Another file that has gained the lines."""
        _, former_paths = await self._once(self._files, old, new)
        paths, text = [path for path in former_paths if path and path != left.path], "".join(cited)
        # A function's callers hold its name too, but few of them hold its other words.
        words = sorted(dict.fromkeys(re.findall(r"\w+", text) or text.split()), key=len, reverse=True)
        for word in words[:_MOST_SEARCHES]:
            if len(paths) > _FEW_FILES:
                holders = set(await self._once(self._changes.files_with, new, word[:200]))
                paths = [path for path in paths if path in holders]
        for path in paths[:_MOST_OTHER_FILES]:
            after = await self._once(self._read, new, path)
            before = await self._once(self._read, old, former_paths[path]) if former_paths[path] else []
            was, now = await asyncio.to_thread(_places_in, cited, before or [], after or [])
            if len(now) > len(was):
                return Span(path, *max(reversed(now), key=lambda place: len(above & _above(after or [], place[0]))))
        return None

    async def _files(self, old: str, new: str) -> tuple[dict[str, str], dict[str, str]]:
        """The files that differ: new paths by old, and old paths by new."""
        pairs = await self._changes.files(old, new)
        return dict(pairs), {new_path: old_path for old_path, new_path in pairs}

    async def _read(self, commit: str, path: str) -> list[str] | None:
        lines = await self._changes.lines(commit, path)
        return lines and await asyncio.to_thread(_without_style, lines, path)

    async def _lines(self, commit: str, path: str) -> list[str]:
        lines = await self._once(self._read, commit, path)
        if lines is None:
            raise _UnreadableError
        return lines

    async def _once(self, read: Callable[..., Awaitable[T]], *arguments: str) -> T:
        """Remembers the answers that were last used."""
        key = (read.__name__, *arguments)
        answer: T = self._remembered.pop(key) if key in self._remembered else await read(*arguments)
        self._remembered[key] = answer
        if len(self._remembered) > _MOST_REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        return answer


def _above(lines: Sequence[str], first: int) -> set[str]:
    """The few lines before a place, which tell it from its twins."""
    return {f"{distance} {line}" for distance, line in enumerate(reversed(lines[: first - 1][-10:])) if line}


def _touches(hunk: Hunk, span: Span) -> bool:
    """Lines that are added just before the first or just after the last are outside."""
    return hunk.first <= span.last and hunk.first + hunk.removed > span.first


def _places_in(cited: Sequence[str], *files: Sequence[str]) -> list[list[tuple[int, int]]]:
    """For each file, the runs of whole lines that say the same as `cited`, however they are wrapped."""
    wanted, found = "".join(cited), []
    for lines in files:
        text, ends = "".join(lines), list(accumulate(map(len, lines)))
        edges, places, start = {0, *ends}, [], -1
        for _ in range(_MOST_PLACES):
            if (start := text.find(wanted, start + 1)) < 0:
                break
            end = start + len(wanted)
            if start in edges and end in edges:
                places.append((bisect_right(ends, start) + 1, bisect_right(ends, end - 1) + 1))
        found.append(places)
    return found


def _without_style(lines: Sequence[str], path: str) -> list[str]:
    """Each line as its tokens, a space after each, less what formatters and linters add or take away."""
    has_equal_quotes, plain, following = path.endswith(_EQUAL_QUOTES), [], ""
    for line in reversed(lines):
        code = _FOR_A_LINTER.split(line, maxsplit=1)[0].rstrip().removesuffix(" \\")
        if following.startswith((")", "]", "}")):
            code = code.removesuffix(",")
        mark, code = _comment_mark(code, path)
        tokens = _TOKEN.findall(_QUOTE.sub('"', code) if has_equal_quotes else code)
        # With the mark on each word, a comment reads the same however it is wrapped, and never the same as code.
        plain.append("".join(f"{mark}{token} " for token in tokens))
        following = plain[-1] or following
    return plain[::-1]


def _comment_mark(line: str, path: str) -> tuple[str, str]:
    """The mark that makes the whole line a comment, if any, and the rest."""
    found = (_PYTHON_COMMENT_LINE if path.endswith((".py", ".pyi")) else _COMMENT_LINE).match(line)
    return (found[1][:3], line[found.end() :]) if found else ("", line)
