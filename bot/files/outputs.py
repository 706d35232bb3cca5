"""What one output of a notebook's cell shows. It comes in several forms, and the plain one may say nothing."""

import html
import json
import re
from typing import Any

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,40}m")
_BARE_REPR = re.compile(r"<[^\n]*>|")
_INTERACTIVE = re.compile(r"application/vnd\.(?:plotly|vega|bokehjs_exec|holoviews_exec|jupyter\.widget-view)")
_TAG = re.compile(r"<(/?)([A-Za-z]\w*+|[!?])[^<>]*+>")
_DRAWN_TAGS = frozenset({"img", "svg", "canvas", "iframe", "video", "audio"})
_LINE_TAGS = frozenset({"tr", "p", "div", "br", "li", "pre", "table", "caption", "h1", "h2", "h3", "h4", "h5", "h6"})


def _read_page(page: str) -> tuple[str, set[str]]:
    """Its text and its tags. The standard library's parser is quadratic on broken markup, and can raise."""
    first, *rest = _TAG.split(page)
    pieces, tags, code = [first.replace("\n", " ")], set[str](), ""
    for closing, name, after in zip(rest[::3], map(str.lower, rest[1::3]), rest[2::3], strict=True):
        if code and (name != code or not closing):
            continue
        tags.add(name)
        code = name if name in ("style", "script") and not closing else ""
        pieces.append("\n" if name in _LINE_TAGS else " | " if name in ("td", "th") and not closing else "")
        if not code:
            pieces.append(after if "pre" in tags and after.strip() else after.replace("\n", " "))
    lines = (" ".join(line.split()) for line in html.unescape("".join(pieces)).split("\n"))
    return "\n".join(filter(None, lines)), tags


def read_output(output: dict[str, Any]) -> tuple[str, bool]:
    """Its text, and whether it also has something that only a browser can draw."""
    if "ename" in output:
        error = [*output.get("traceback", []), f"{output['ename']}: {output['evalue']}"]
        return _COLOUR_CODE.sub("", "\n".join(error)), False
    bundle = output.get("data", {})
    text, tags = _read_page("".join(bundle.get("text/html", "")))
    words = "".join(output.get("text") or bundle.get("text/markdown") or bundle.get("text/plain", ""))
    if _BARE_REPR.fullmatch(words.strip()):
        data = json.dumps(bundle["application/json"], ensure_ascii=False) if "application/json" in bundle else ""
        words = text or "".join(bundle.get("text/latex", "")) or data or words
    is_drawn = bool(tags & _DRAWN_TAGS) or ("script" in tags and not text)
    is_drawn = is_drawn or any(map(_INTERACTIVE.match, bundle))
    return _COLOUR_CODE.sub("", words), is_drawn and not any(kind.startswith("image/") for kind in bundle)
