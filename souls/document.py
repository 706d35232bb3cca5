"""A Markdown file with optional front matter, read as forgivingly as people write it. Souls and personas share this."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise, takewhile
from pathlib import Path
from typing import Literal

import yaml
from markdown_it import MarkdownIt

from souls.textfile import FileError, read_text

_RULE = re.compile(r"\s*(-{3,}|[—–]-*)\s*")
_FIELD = re.compile(r"""["']?([^\W\d][\w \-]{0,39}?)["']?\s*[:：](?!//)\s*(.*)""")
# A heading typed with no space after its hashes, which Markdown would read as a paragraph.
_TIGHT_HEADING = re.compile(r"^(#{2,6})(?=[^\W\d])", re.MULTILINE)
_SENTENCE_END = re.compile(r"""(?<![.!?…])[.!?…]++["'”’)*_]*+(?= (?![a-z]))|[。！？]""")
_ABBREVIATION = re.compile(r"\b(Mr|Mrs|Ms|Dr|Prof|St|Jr|Sr|Co|Inc|vs|e\.g|i\.e|[A-Z])\.$")
_MAX_LINES_ABOVE = 5
_MARKDOWN = MarkdownIt("commonmark").disable(["inline", "reference"])
# Normalising is quadratic in a run of accents, so a long text is done in parts.
_PART = re.compile(r".{1,300}", re.DOTALL)


@dataclass(frozen=True)
class Document:
    """`body` is everything but the front matter and a title above it."""

    fields: dict[str, str]
    title: str
    body: str

    def section(self, heading: str) -> str:
        """The text under a heading of any level, with its subsections. Letter case and punctuation don't matter."""
        return next(self.sections(re.escape(slug(heading))), "")

    def sections(self, pattern: str) -> Iterator[str]:
        """Each section whose heading, as a slug, matches the whole pattern."""
        matches = re.compile(pattern).fullmatch
        return ("\n".join(self._lines[lines]).strip() for name, lines in self._outline if matches(name))

    @cached_property
    def _lines(self) -> list[str]:
        return self.body.split("\n")

    @cached_property
    def _outline(self) -> list[tuple[str, slice]]:
        outline, ends = [], [len(self._lines)] * 7  # where a section of each level would end
        for heading in reversed(list(_headings(self.body))):
            outline.append((slug(heading.text), slice(heading.end, ends[heading.level])))
            ends[heading.level :] = [heading.start] * (7 - heading.level)
        return outline[::-1]


def read_document(path: Path) -> Document:
    try:
        return parse_document(read_text(path))
    except ValueError as error:
        raise FileError(f"{path}: {error}") from None


def parse_document(text: str) -> Document:
    """Raises ValueError for front matter that is never closed, or that gives one key two values."""
    lines = text.strip().split("\n")
    rules = [number for number, line in enumerate(lines) if _RULE.fullmatch(line) or line.rstrip() == "..."]
    if rules and _may_precede_front_matter(lines[: rules[0]]):
        if len(rules) > 1 and (fields := _fields(lines[rules[0] + 1 : rules[1]])):
            above = "\n".join(lines[: rules[0]]).strip()
            body = "\n".join(lines[rules[1] + 1 :]).strip()
            if "\n" not in above:
                return Document(fields, above.strip("# ") or _title(body), body)
            return Document(fields, _title(above) or _title(body), f"{above}\n\n{body}")
        if "name" in _fields(list(takewhile(_FIELD.fullmatch, lines[rules[0] + 1 :]))):
            raise ValueError("the front matter is not closed. Put a line of `---` right after its last field.")
    return Document({}, _title(text.strip()), text.strip())


def first_sentences(text: str, count: int) -> str:
    """The opening sentences, on one line."""
    text = " ".join(text.split())
    ends = list(islice(_sentence_ends(text), count))
    return text[: [0, *ends][count]] if count <= len(ends) else text


def sentences(text: str) -> list[str]:
    text = " ".join(text.split())
    cuts = [0, *_sentence_ends(text), len(text)]
    return [text[start:end].strip() for start, end in pairwise(cuts) if start < end]


def _sentence_ends(line: str) -> Iterator[int]:
    stops = (stop.end() for stop in _SENTENCE_END.finditer(line))
    return (end for end in stops if not _ABBREVIATION.search(line[max(end - 8, 0) : end]))


def slug(text: str) -> str:
    """`Gordon Ramsay` is `gordon-ramsay`. Latin letters lose their accents; other scripts are kept."""
    text = re.sub(r"(?<=[a-z])[\u0300-\u036f]+|['’]", "", _normalise("NFKD", text.casefold()))
    text = _normalise("NFC", re.sub("[\ufe00-\ufe0f]", "", text))
    return "-".join("".join(char if unicodedata.category(char)[0] in "LNM" else " " for char in text).split())


def _normalise(form: Literal["NFC", "NFKD"], text: str) -> str:
    return "".join(unicodedata.normalize(form, part) for part in _PART.findall(text))


@dataclass(frozen=True)
class _Heading:
    level: int
    text: str
    start: int
    end: int


def _headings(body: str) -> Iterator[_Heading]:
    tokens = _MARKDOWN.parse(_TIGHT_HEADING.sub(r"\1 ", body))
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            text = tokens[index + 1].content
            # A paragraph with a rule right under it is a heading to Markdown, but not to its writer.
            if token.markup.startswith("#") or (len(text.split()) <= 6 and not text.endswith(".")):
                yield _Heading(int(token.tag[1]), text, *token.map)


def _title(body: str) -> str:
    line = body.partition("\n")[0]
    if line.startswith("#") and not line.startswith("##") and (title := line[1:].strip().rstrip("# \t")):
        return title
    first = next(_headings(body), None)
    return first.text if first and first.level == 1 else ""


def _may_precede_front_matter(lines: list[str]) -> bool:
    written = [line for line in lines if line.strip()]
    return len(written) <= _MAX_LINES_ABOVE and not any(line.startswith(("##", "```")) for line in written[1:])


def _fields(lines: list[str]) -> dict[str, str]:
    """Empty if the lines are prose between two rules. Each value is read alone, so that one oddity spoils no other."""
    written = [line.expandtabs(4) for line in lines if line.strip()]
    margin = min((len(line) - len(line.lstrip()) for line in written), default=0)
    entries: list[tuple[str, list[str]]] = []
    after_blank = False
    for line in (line.expandtabs(4)[margin:].rstrip() for line in lines):
        if line.startswith("##"):
            return {}
        if match := _FIELD.fullmatch(line):
            entries.append((slug(match[1]).replace("-", "_"), [match[2]]))
        elif line and not line.startswith("#"):
            if not entries or (after_blank and not line.startswith((" ", "- "))):
                return {}
            entries[-1][1].append(line)
        after_blank = not line
    fields: dict[str, str] = {}
    for key, written_value in entries:
        value = _value(written_value)
        if fields.setdefault(key, value) != value:
            raise ValueError(f"the front matter sets `{key}` twice. Keep one.")
    return fields


def _value(lines: list[str]) -> str:
    """Unquoted text is taken as typed. YAML reads quotes, blocks and lists; a list is joined with commas."""
    plain = " ".join(" ".join(lines).split())
    if re.fullmatch(r"“[^“”]*”|‘[^‘]*’", plain):
        return plain[1:-1]
    if not plain.startswith(('"', "'", "|", ">", "[", "- ")):
        return plain
    try:
        value = yaml.load("value: " + "\n ".join(lines), Loader=yaml.BaseLoader)["value"]
    except (yaml.YAMLError, RecursionError):
        return plain
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return value.strip() if isinstance(value, str) else plain
