"""Character Cards, V2 and V3, as JSON or inside a PNG.

Only who the character is and how it talks are read. A card's system prompts, scenario and lore are left behind, so
that it can reach nothing but the voice.
"""

import base64
import json
import re
import textwrap
from pathlib import PurePath
from typing import Any

from souls.document import Document, first_sentences
from souls.textfile import MAX_CHARACTERS, decode

MAX_CARD_BYTES = 20 * 2**20
_PNG = b"\x89PNG\r\n\x1a\n"
_KEYWORDS = (b"ccv3", b"chara")  # a card for both versions has both, and the first wins
_MAX_NAME = 80
_MAX_PROMISE = 140
_MOST_SAMPLES = 8
_CHARACTER = re.compile(r"\{\{char\}\}|<(?:bot|char)>", re.IGNORECASE)
_USER = re.compile(r"\{\{user\}\}|<user>", re.IGNORECASE)
_OTHER_MACRO = re.compile(r"\{\{[^{}]*\}\}")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_ACTION = re.compile(r"\*[^*]*\*")


def is_card(file_name: str) -> bool:
    return PurePath(file_name).suffix.lower() in (".png", ".json")


def read_card(data: bytes) -> Document:
    """The card as a soul's document. Raises ValueError, with the cause and the fix."""
    card = _fields(data)
    name = " ".join(_text(card, "name").split())[:_MAX_NAME]
    if not name:
        raise ValueError("the card has no `name`. Give it one, and export it again.")
    personality, description = (_filled(_text(card, field), name) for field in ("personality", "description"))
    if not re.search(r"\w", personality + description):
        raise ValueError("the card has no `description` or `personality`. Write one, and export it again.")
    sections = {
        "Voice": f"Speak as {name}. {personality}".strip(),
        "Background": description,
        "Sample lines": "\n".join(f"- {line}" for line in _samples(_text(card, "mes_example"), name)),
    }
    gist = first_sentences(personality or description, 1)[: 2 * _MAX_PROMISE]
    promise = textwrap.wrap(gist, _MAX_PROMISE, max_lines=1, placeholder="…")
    body = "\n\n".join(f"## {heading}\n\n{text}" for heading, text in sections.items() if text)
    return Document({"name": name, "promise": "".join(promise)}, "", body)


def _fields(data: bytes) -> dict[str, Any]:
    encoded = _text_in_png(data) if data.startswith(_PNG) else None
    try:
        card = json.loads(decode(data if encoded is None else base64.b64decode(encoded + b"==")))
    except (ValueError, RecursionError):
        card = None
    if not isinstance(card, dict):
        raise ValueError("it is not a Character Card, or it is damaged. Export it again, as PNG or JSON.")
    fields = card.get("data")
    return fields if isinstance(fields, dict) else card  # the first version had no `data`


def _text_in_png(data: bytes) -> bytes:
    found, at = {}, len(_PNG)
    while at < len(data):
        start, length = at + 8, int.from_bytes(data[at : at + 4])
        if data[at + 4 : start] == b"tEXt":
            keyword, _, text = data[start : start + length].partition(b"\0")
            found[keyword.lower()] = text
        at = start + length + 4
    for keyword in _KEYWORDS:
        if keyword in found:
            return found[keyword]
    raise ValueError("the picture holds no Character Card. Chat apps can strip one out, so use the card's JSON.")


def _text(card: dict[str, Any], field: str) -> str:
    text = card.get(field) or ""
    if not isinstance(text, str):
        raise ValueError(f"the card's `{field}` is not text. Correct it, and export it again.")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"the card's `{field}` is longer than {MAX_CHARACTERS:,} characters. Shorten it.")
    return _UNPRINTABLE.sub("", text).strip()


def _filled(text: str, name: str) -> str:
    return _OTHER_MACRO.sub("", _CHARACTER.sub(lambda _: name, _USER.sub("the reader", text))).strip()


def _samples(dialogue: str, name: str) -> list[str]:
    """What the character says in its example dialogue, without the *actions* around it."""
    turns = (_filled(line, name).partition(f"{name}:") for line in dialogue.split("\n"))
    said = (" ".join(_ACTION.sub("", words).split()) for before, _, words in turns if not before)
    return [line for line in said if line][:_MOST_SAMPLES]
