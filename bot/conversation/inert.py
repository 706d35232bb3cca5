"""Keeps a model's or a person's Markdown from doing more than being read. Code is left as it is."""

import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ESCAPE_OR_TICKS = re.compile(r"\\.|`+", re.S)
_TICKS = re.compile(r"`+")
_TAG_OR_IMAGE = re.compile(r"\\.|<(?=[A-Za-z/!?])|!(?=\[)", re.S)
_LINK_TARGET = re.compile(r"\](?=\(\s{0,20}<?([^\s<>]{1,2000}))")
_DEFINITION = re.compile(r"\]:(?=[ \t]{0,20}\n?[ \t>]{0,20}<?(?:\w{1,20}:)?//)")
_ADDRESS = re.compile(r"://|www\.|\.(?:com|org|net|io|dev|app|gov|edu)\b", re.I)
_LONGEST_LABEL = 300


def inert(text: str) -> str:
    """For a file that people keep: it loads no image, holds no HTML, and sends a terminal no command."""

    def escaped(prose: str) -> str:
        return _TAG_OR_IMAGE.sub(lambda found: {"<": "&lt;", "!": "&#33;"}.get(found[0], found[0]), prose)

    text = _CONTROLS.sub("\ufffd", re.sub(r"\r\n?", "\n", text))
    return _outside_code(with_true_hosts(text), escaped, is_wary=True)


def with_true_hosts(text: str, own_host: str = "") -> str:
    """Adds to a link's label the host that it leads to. A run of links to one host names it once."""
    if "](" not in text and "]:" not in text:
        return text
    previous = ""

    def labelled(found: re.Match[str]) -> str:
        nonlocal previous
        before = found.string[max(found.start() - _LONGEST_LABEL, 0) : found.start()]
        label, host = before.rpartition("[")[2], _host_of(found[1])
        is_known = host in (own_host, previous) and "[" in before and not _ADDRESS.search(label)
        previous = host or previous
        return "]" if not host or is_known or _host_of(label) == host or label == host else f" ({host})]"

    # A definition would hide its address from the reader, so it is made plain text.
    return _outside_code(text, lambda prose: _DEFINITION.sub(r"]\\:", _LINK_TARGET.sub(labelled, prose)))


def _host_of(target: str) -> str:
    from markdown_it.common.utils import unescapeAll

    address = unescapeAll(target.partition(")")[0] if "@" not in target else target).replace("\\", "/")
    try:
        host = urlsplit(re.sub(r"(?i)^(https?:)/*", r"\1//", address)).hostname or ""
    except ValueError:
        return "unknown host"
    # Letters that only look Latin are spelt out, as a browser's address bar does.
    return re.sub(r"[^\w.:-]", "", host if host.isascii() else f"xn--{host[:253].encode('punycode').decode()}")


@cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).disable(["inline", "text_join", "reference"])


def _outside_code(text: str, change: Callable[[str], str], *, is_wary: bool = False) -> str:
    """`is_wary` changes inline code too wherever a table or a link could make a renderer pair its ticks otherwise."""
    if "`" not in text and "~~~" not in text:
        return change(text)
    lines, pieces, position = re.findall(r"[^\n]*\n|[^\n]+", text), [], 0
    for token in _block_parser().parse(text.replace("\r", " ")):
        if token.type in ("fence", "inline") and token.map:
            start, end = token.map
            block = "".join(lines[start:end])
            if token.type == "inline":
                is_doubtful = is_wary and ("|" in block or "](" in block)
                block = change(block) if is_doubtful else _outside_spans(block, change)
            pieces += [change("".join(lines[position:start])), block]
            position = end
    return "".join([*pieces, change("".join(lines[position:]))])


def _outside_spans(paragraph: str, change: Callable[[str], str]) -> str:
    closers: dict[int, list[int]] = {}  # the starts of the runs of each length, last first
    for run in reversed(list(_TICKS.finditer(paragraph))):
        closers.setdefault(len(run[0]), []).append(run.start())
    pieces, prose_from, position = [], 0, 0
    while found := _ESCAPE_OR_TICKS.search(paragraph, position):
        position = found.end()
        later = closers.get(len(found[0]), []) if found[0][0] == "`" else []
        while later and later[-1] < position:
            later.pop()
        if later:
            position = later[-1] + len(found[0])
            pieces += [change(paragraph[prose_from : found.start()]), paragraph[found.start() : position]]
            prose_from = position
    return "".join([*pieces, change(paragraph[prose_from:])])
