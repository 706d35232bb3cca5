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

from souls.document import Document, first_sentences, sentences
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
# Many cards are forms: `Personality: gruff`, `[Rook's Personality= "gruff", "loyal"]`, `Mind("gruff" + "loyal")`.
_TRAITS = re.compile(
    r"""(?:\b(?:personality|persona|traits)(?:["*]*+ ?[:=]|\()|\bmind\(|(?:# |<)personality[>,\n])"""
    r"[\s*:=,(\[{]*+([^\n;()\[\]{}<]*)",
    re.IGNORECASE,
)
_NEXT_LABEL = re.compile(r"""\b\w++["*]*+[:=]""")
_LIST_ITEM = re.compile(r"\n *+[-*•] (?![^\n]*:)")
_SUMMARY_LABEL = re.compile(r"^\W{0,4}(?:description|summary|background|backstory)\**:\**", re.IGNORECASE)
_NOT_PROSE = re.compile(r"""\s*+(?:[#<(\[{]|\W*+(?:\Z|\w++\(|(?:[\w'’/]++ ?){1,3}+["*]*+[:=]))""")
_BRACKETED = re.compile(r"\[[^\[\]]*\]")
_INSTRUCTION = re.compile(r"\b(?:speak|talk|act|write|reply)s? (?:for|as) the reader\b", re.IGNORECASE)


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
    gist = _gist(personality) or _gist(description) or f"The voice of {name}"
    promise = textwrap.wrap(gist[: 2 * _MAX_PROMISE], _MAX_PROMISE, max_lines=1, placeholder="…")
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


def _gist(text: str) -> str:
    """The traits that a form lists, or else the first sentence that is no field, note or dialogue."""
    text = text.partition("<START>")[0]
    for found in _TRAITS.finditer(_LIST_ITEM.sub(", ", text)):
        listed = _NEXT_LABEL.split(found[1], maxsplit=1)[0].replace('"', "")
        if traits := ", ".join(filter(None, (trait.strip(" *") for trait in re.split(r"[,+]", listed)))):
            return first_sentences(traits[0].upper() + traits[1:], 1)
    lines = (_SUMMARY_LABEL.sub("", line) for line in _BRACKETED.sub("", text).split("\n"))
    prose = " ".join(line for line in lines if not _NOT_PROSE.match(line))
    return next((sentence for sentence in sentences(prose) if not _INSTRUCTION.search(sentence)), "")


def _samples(dialogue: str, name: str) -> list[str]:
    """What the character says in its example dialogue, without the *actions* around it."""
    turns = (_filled(line, name).partition(f"{name}:") for line in dialogue.split("\n"))
    said = (" ".join(_ACTION.sub("", words).split()) for before, _, words in turns if not before)
    return [line for line in said if line][:_MOST_SAMPLES]
