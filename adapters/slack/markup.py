"""Slack's own text format: three escaped characters, and sequences in angle brackets."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from adapters.common.text import without_address

_SEQUENCE = re.compile(r"<(![^<>|]+|[^<>|\s]+)(?:\|([^<>]*))?>")
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_SEQUENCE_OR_ENTITY = re.compile(rf"{_SEQUENCE.pattern}|{'|'.join(_ENTITIES)}")


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def mentioned(text: str, sigil: str) -> dict[str, str]:
    """The ids of the people (`@`) or channels (`#`) in a text, in order, each with its label if it has one."""
    return {target[1:]: unescape(label) for target, label in _SEQUENCE.findall(text) if target[0] == sigil}


def without_mention(text: str, user_id: str) -> str:
    return without_address(text, rf"<@{user_id}(?:\|[^<>]*)?>")


def readable(text: str, names: Mapping[str, str]) -> str:
    """The text as people saw it. `names` maps the ids of people and channels."""

    def spell(match: re.Match[str]) -> str:
        if not match[1]:
            return _ENTITIES[match[0]]
        target, label = unescape(match[1]), unescape(match[2] or "")
        if target[0] in "@#":
            return target[0] + (names.get(target[1:]) or label or target[1:])
        if target.startswith("!subteam^"):
            return "@" + (label.removeprefix("@") or "group")
        if target.startswith("!date^"):
            return label or _date(target.split("^")[1])
        if target[0] == "!":
            return "@" + target[1:]
        # Slack makes a link of whatever looks like an address, `main.py` included.
        if target in (f"http://{label}", f"mailto:{label}", f"tel:{label}"):
            return label
        return target if label in ("", target, target.removeprefix("https://")) else f"{label} ({target})"

    return _SEQUENCE_OR_ENTITY.sub(spell, text)


def _date(seconds: str) -> str:
    if not re.fullmatch(r"[0-9]{1,11}", seconds):
        return seconds
    return f"{datetime.fromtimestamp(int(seconds), UTC):%Y-%m-%d %H:%M} UTC"
