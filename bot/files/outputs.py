"""What one output of a notebook's cell shows. It comes in several forms, and the plain one may say nothing."""

import json
import re
from html.parser import HTMLParser
from typing import Any

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,40}m")
_BARE_REPR = re.compile(r"<[^\n]*>|")
_INTERACTIVE = re.compile(r"application/vnd\.(?:plotly|vega|bokehjs_exec|holoviews_exec|jupyter\.widget-view)")
_DRAWN_TAGS = frozenset({"img", "svg", "canvas", "iframe", "video", "audio"})
_LINE_TAGS = frozenset({"tr", "p", "div", "br", "li", "pre", "table", "caption", "h1", "h2", "h3", "h4", "h5", "h6"})


class _Page(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self._pieces: list[str] = []
        self._is_code = False
        self.feed(html)
        self.close()

    @property
    def text(self) -> str:
        lines = (" ".join(line.split()) for line in "".join(self._pieces).split("\n"))
        return "\n".join(filter(None, lines))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.add(tag)
        self._is_code = tag in ("style", "script")
        self._pieces.append("\n" if tag in _LINE_TAGS else " | " if tag in ("td", "th") else "")

    def handle_endtag(self, tag: str) -> None:
        self._is_code = False
        self._pieces.append("\n" if tag in _LINE_TAGS else "")

    def handle_data(self, data: str) -> None:
        if not self._is_code:
            self._pieces.append(data if "pre" in self.tags and data.strip() else data.replace("\n", " "))


def read_output(output: dict[str, Any]) -> tuple[str, bool]:
    """Its text, and whether it also has something that only a browser can draw."""
    if "ename" in output:
        error = [*output.get("traceback", []), f"{output['ename']}: {output['evalue']}"]
        return _COLOUR_CODE.sub("", "\n".join(error)), False
    bundle = output.get("data", {})
    page = _Page("".join(bundle.get("text/html", "")))
    words = "".join(output.get("text") or bundle.get("text/markdown") or bundle.get("text/plain", ""))
    if _BARE_REPR.fullmatch(words.strip()):
        data = json.dumps(bundle["application/json"], ensure_ascii=False) if "application/json" in bundle else ""
        words = page.text or "".join(bundle.get("text/latex", "")) or data or words
    is_drawn = bool(page.tags & _DRAWN_TAGS) or ("script" in page.tags and not page.text)
    is_drawn = is_drawn or any(map(_INTERACTIVE.match, bundle))
    return _COLOUR_CODE.sub("", words), is_drawn and not any(kind.startswith("image/") for kind in bundle)
