"""What an allowed tool might do besides reading. These are guesses from its name and its own hints, for `doctor`."""

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcp import types

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_WRITES = re.compile(
    "add|append|apply|assign|checkout|create|delete|deploy|edit|exec|execute|insert|merge|move|patch|post|publish|push"
    "|put|remove|rename|reset|run|save|send|set|transition|update|upload|write"
)
_READS = re.compile("get|list|read|search|find|show|describe")
_FETCHES = re.compile("browse|crawl|curl|http|navigate|scrape|url|web")
_ADDRESS = re.compile("urls?|uris?|href|endpoint|webhook|host|hostname")


def risks_of(tool: "types.Tool") -> list[str]:
    words, risks = _words(tool.name), []
    is_named_for_writing = _any(_WRITES, words) and not _any(_READS, words)
    if is_named_for_writing or not (tool.annotations and tool.annotations.read_only_hint):
        risks.append("write")
    if words == ["fetch"] or _any(_FETCHES, words) or _takes_address(tool.input_schema):
        risks.append("fetch any address")
    return risks


def _takes_address(schema: Any) -> bool:
    if isinstance(schema, list):
        return any(map(_takes_address, schema))
    if not isinstance(schema, dict):
        return False
    fields = schema["properties"] if isinstance(schema.get("properties"), dict) else {}
    is_address = schema.get("format") in ("uri", "url") or any(_any(_ADDRESS, _words(name)) for name in fields)
    return is_address or _takes_address(list(schema.values()))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _any(pattern: re.Pattern[str], words: list[str]) -> bool:
    return any(map(pattern.fullmatch, words))
