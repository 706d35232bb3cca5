"""A persona may cite only what it really opened. The ledger is written by the tools, never by a model."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from panel_agents.log import Source

_LINES = re.compile(r"(?P<path>.+?)(?::|#)L?(?P<first>\d{1,9})(?:[-–]L?(?P<last>\d{1,9}))?")
_HOST_ENDINGS = "com|org|net|io|dev|app|ai|co|cloud|local|lan|svc|prod|test"  # db.prod:5432 is an address
_FILE = rf"[\w./-]+\.(?!(?:{_HOST_ENDINGS})\b)[A-Za-z]\w{{0,5}}|(?:[\w.-]+/)*(?:Make|Docker|Gem|Proc|Jenkins)file"
_IN_PROSE = re.compile(
    rf"(?<![\w:/.@-])(?:(?:{_FILE})(?::|#L)\d+(?:[-–]L?\d+)?|commit:[0-9a-f]{{7,40}}\b|message:\d[\w.-]{{6,}}\w)"
)
_SEVERAL_SPANS = re.compile(r"(?P<path>[^:]+):(?P<spans>[\d–-]+(?:, ?[\d–-]+)+)")
_REMARK = re.compile(r"(?<=\d) \([^()]*\)$")
_SHORTEST_SHA = 7


def references_in(text: str) -> list[str]:
    """References inside a sentence, which are held to the same rule as listed ones."""
    return _IN_PROSE.findall(text)


class Ledger:
    def __init__(self, known: Iterable[Source] = ()) -> None:
        """`known` are sources that this persona has had checked before."""
        self._exact = {source.reference: source for source in known}
        self._lines: dict[str, set[int]] = defaultdict(set)
        self._links: dict[str, Callable[[str, int, int], str]] = {}
        self._commits: dict[str, str] = {}
        self._shown: list[str] = list(self._exact)

    def saw_lines(self, path: str, first: int, last: int, link: Callable[[str, int, int], str]) -> None:
        self._lines[path].update(range(first, last + 1))
        self._links[path] = link
        self._shown.append(_span(path, first, last))

    def saw_commit(self, sha: str, url: str) -> None:
        self._commits[sha] = url
        self._shown.append(f"commit:{sha[:10]}")

    def saw(self, source: Source) -> None:
        self._exact[source.reference] = source
        self._shown.append(source.reference)

    @property
    def references(self) -> list[str]:
        return list(dict.fromkeys(self._shown))

    def check(self, reference: str) -> Source | None:
        reference = reference.strip().strip("`[]<>")
        return self._exact.get(reference) or self._commit(reference) or self._file(reference)

    def checked(self, references: Iterable[str]) -> tuple[Source, ...]:
        return tuple(dict.fromkeys(filter(None, map(self.check, _one_by_one(references)))))

    def unopened(self, references: Iterable[str]) -> list[str]:
        return [reference for reference in dict.fromkeys(_one_by_one(references)) if not self.check(reference)]

    def sound_sentences(self, text: str) -> str:
        """The text without any sentence that cites what was never opened."""
        sentences = re.split(r"(?<=[.!?])\s+", text)
        return " ".join(sentence for sentence in sentences if not self.unopened(references_in(sentence)))

    def _commit(self, reference: str) -> Source | None:
        prefix = reference.removeprefix("commit:").strip().lower()
        for sha, url in self._commits.items():
            if len(prefix) >= _SHORTEST_SHA and sha.startswith(prefix):
                return Source(f"commit:{sha[:10]}", f"commit {sha[:_SHORTEST_SHA]}", url)
        return None

    def _file(self, reference: str) -> Source | None:
        match = _LINES.fullmatch(reference.removeprefix("./"))
        if not match:
            return None
        first, last = int(match["first"]), int(match["last"] or match["first"])
        for path, seen in sorted(self._lines.items(), key=lambda item: item[0] != match["path"]):
            is_this_file = path == match["path"] or path.endswith("/" + match["path"])
            if is_this_file and 0 <= last - first < len(seen) and seen.issuperset(range(first, last + 1)):
                return Source(_span(path, first, last), _span(path, first, last), self._links[path](path, first, last))
        return self._within_known(match["path"], first, last)

    def _within_known(self, path: str, first: int, last: int) -> Source | None:
        for source in self._exact.values():
            known = _LINES.fullmatch(source.reference)
            is_this_file = known and (known["path"] == path or known["path"].endswith("/" + path))
            if known and is_this_file and int(known["first"]) <= first <= last <= int(known["last"] or known["first"]):
                return source
        return None


def _one_by_one(references: Iterable[str]) -> Iterator[str]:
    """`a.py:1-3, 9 (the loop)` is `a.py:1-3` and `a.py:9`."""
    for reference in references:
        bare = _REMARK.sub("", reference.strip())
        if several := _SEVERAL_SPANS.fullmatch(bare):
            yield from (f"{several['path']}:{span.strip()}" for span in several["spans"].split(","))
        else:
            yield bare


def _span(path: str, first: int, last: int) -> str:
    return f"{path}:{first}" if first == last else f"{path}:{first}-{last}"
