"""Turns a `Request` into the body of a chat completion, and bounds what that call can cost."""

import base64
import json
import re
import string
from itertools import groupby
from typing import Any

from adapters.embedded import structured
from adapters.openai.abilities import Facts
from adapters.sdks.text import SCHEMA_REMINDER, sendable
from bot.ports.model import Request, Tier, Usage
from souls.prompt import Image

Json = dict[str, Any]

# Reasoning is spent from the same limit as the answer.
THINKING_TOKENS = {Tier.MAIN: 6000, Tier.FAST: 2000}
LEAST_OUTPUT = 256
_SMALL_SAMPLING = {"temperature": 0.7, "top_p": 0.9}  # at the protocol's default of 1, a small model rambles
_UNSEEN_IMAGE = "[An image, which this model cannot see]"
_HIDDEN_PROMPT_TOKENS = 1000  # what a template adds to explain tools or a format
_MESSAGE_TOKENS = 10
_MOST_IMAGE_TOKENS = 5000
_LIKELY_IMAGE_TOKENS = 800
_LETTERS = string.ascii_letters.encode()
_ASCII = bytes(range(128))
_WORDS = r'([^"\\\n:*#.!?]|[.:][A-Za-z0-9])+'  # no label, list or heading, but db.py:12 and 3.5
_ASKING = "(Which|What would|How would|Should|Would|Can)"
_STRICT_KEYWORDS = {"type", "description", "enum", "const", "$ref", "minItems", "maxItems"}


def build_body(request: Request, name: str, facts: Facts, *, limit_field: str, enforce_schema: bool) -> Json:
    body: Json = {
        "model": name,
        "messages": _messages(request, facts),
        limit_field: output_limit(request, facts),
        "stream": True,
    }
    if facts.is_small and facts.is_own:
        body |= _SMALL_SAMPLING
    # The servers that use a grammar may ignore `tool_choice`, so there the tools are taken away instead.
    if facts.tools and request.tools and not (request.must_answer and facts.has_grammar):
        body["tools"] = _tools(request)
        if request.must_answer:
            body["tool_choice"] = "none"
    if (schema := _format(request, facts)) and enforce_schema and not (facts.has_grammar and "tools" in body):
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": True, "schema": schema},
        }
    return body


def _format(request: Request, facts: Facts) -> Json | None:
    if shape := bound_shape(request, facts):
        return shape.schema
    if pattern := prose_pattern(request, facts):
        return {"type": "string", "pattern": pattern}
    return None if request.schema is None else strict(request.schema)


def prose_pattern(request: Request, facts: Facts) -> str:
    """A model of few parameters ignores the side that it was given, speaks for others, and forgets its question.

    The protocol has no grammar for prose, but llama.cpp, which Ollama also runs on, holds a string to a pattern.
    """
    is_speech = request.schema is None and request.tier is Tier.MAIN
    if not (is_speech and request.sentences and facts.is_own and facts.has_few_parameters and not facts.thinks):
        return ""
    opening = re.sub(r"[^\w ,'-]", lambda found: "" if found[0] in '"\\]^' else f"[{found[0]}]", request.opening)
    lead, (fewest, most) = f"{opening} " if opening else "", request.sentences
    if not request.ends_on_question:
        return f"^{lead}{_WORDS}[.!?]( {_WORDS}[.!?]){{{max(fewest - 1, 0)},}}$"
    # If no question has come by the last sentence, that one is made to begin as a question.
    before = f"({_WORDS}[.!] )"
    return f"^{lead}({before}{{0,{max(most - 2, 0)}}}|{before}{{{most - 1}}}{_ASKING} ){_WORDS}[?]$"


def bound_shape(request: Request, facts: Facts) -> structured.Structured | None:
    """Left alone, a small model never closes a string, so a grammar is given a limit for each."""
    if request.schema is None or not (facts.is_small and facts.has_grammar):
        return None
    return structured.shapes(request.schema, request.max_tokens)[1]


def strict(schema: Json) -> Json:
    """What OpenAI can enforce: closed objects with every field required. The prompt has the rest of the schema."""
    if "$ref" in schema:
        return {"$ref": schema["$ref"]}
    kept = {key: value for key, value in schema.items() if key in _STRICT_KEYWORDS}
    for key in ("properties", "$defs"):
        if key in schema:
            kept[key] = {name: strict(part) for name, part in schema[key].items()}
    if "items" in schema:
        kept["items"] = strict(schema["items"])
    if options := schema.get("anyOf") or schema.get("oneOf"):
        kept["anyOf"] = [strict(option) for option in options]
    if schema.get("type") == "object":
        fields = kept.setdefault("properties", {})
        kept |= {"required": list(fields), "additionalProperties": False}
    return kept


def output_limit(request: Request, facts: Facts) -> int:
    """Some servers refuse a limit that passes the context, and others slide the prompt out to make room."""
    wanted = _most_output(request, facts)
    return min(wanted, max(facts.context - likely_tokens(request, facts), LEAST_OUTPUT)) if facts.context else wanted


def worst_case(request: Request, model: str, facts: Facts) -> Usage:
    """No token is shorter than a byte, and no input costs more than a write to a cache."""
    prompt = sum(len(text) + _MESSAGE_TOKENS for text in _texts(request, facts))
    prompt += _HIDDEN_PROMPT_TOKENS + _MOST_IMAGE_TOKENS * _images(request)
    return Usage(model, cache_write_tokens=prompt, output_tokens=_most_output(request, facts))


def likely_tokens(request: Request, facts: Facts) -> int:
    """On the high side for prose and code in any script, without the model's tokenizer."""
    total: float = _LIKELY_IMAGE_TOKENS * _images(request) if facts.vision else 0
    for text in _texts(request, facts):
        letters, wide = len(text) - len(text.translate(None, _LETTERS)), len(text.translate(None, _ASCII))
        marks = len(text) - letters - wide - text.count(b" ")
        total += letters / 3.6 + wide / 2 + marks + text.count(b"    ") / 2 + _MESSAGE_TOKENS
    return int(total)


def _most_output(request: Request, facts: Facts) -> int:
    return request.max_tokens + (THINKING_TOKENS[request.tier] if facts.thinks else 0)


def _images(request: Request) -> int:
    return sum(len(turn.images) for turn in request.prompt.turns)


def _texts(request: Request, facts: Facts) -> list[bytes]:
    texts = [*request.prompt.system, *(turn.text for turn in request.prompt.turns), _schema_hint(request, facts)]
    for finished in request.rounds:
        texts += [finished.continuation, *(result.text for result in finished.results)]
    texts += map(json.dumps, _tools(request))
    if request.schema is not None and not facts.has_grammar:
        texts.append(json.dumps(request.schema))  # the format is read as part of the prompt
    return [text.encode(errors="replace") for text in texts]


def _tools(request: Request) -> list[Json]:
    return [
        {
            "type": "function",
            "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema},
        }
        for tool in request.tools
    ]


def _schema_hint(request: Request, facts: Facts) -> str:
    """A grammar never shows the model what a field means."""
    if request.schema is None:
        return ""
    if facts.is_small:
        return structured.hint(request.schema)
    return SCHEMA_REMINDER + json.dumps(request.schema, ensure_ascii=False)


def _messages(request: Request, facts: Facts) -> list[Json]:
    parts: list[tuple[str, str | Image]] = [("system", text) for text in request.prompt.system]
    for turn in request.prompt.turns:
        parts += [(turn.role, image if facts.vision else _UNSEEN_IMAGE) for image in turn.images]
        parts += [(turn.role, turn.text)] if turn.text.strip() or not turn.images else []
    if hint := _schema_hint(request, facts):
        parts.append(("user", hint))
    # Many templates take one system message, and then insist that roles alternate.
    messages = [
        {"role": role, "content": _content([part for _, part in group])}
        for role, group in groupby(parts, key=lambda part: part[0])
    ]
    for finished in request.rounds:
        messages.append(json.loads(finished.continuation))
        messages += [
            {"role": "tool", "tool_call_id": result.call_id, "content": sendable(result.text)}
            for result in finished.results
        ]
    return messages


def _content(parts: list[str | Image]) -> str | list[Json]:
    if not any(isinstance(part, Image) for part in parts):
        return sendable("\n\n".join(map(str, parts)))
    return [
        {"type": "text", "text": sendable(part)}
        if isinstance(part, str)
        else {
            "type": "image_url",
            "image_url": {"url": f"data:{part.media_type};base64,{base64.b64encode(part.data).decode()}"},
        }
        for part in parts
    ]
