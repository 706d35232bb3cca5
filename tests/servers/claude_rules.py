"""The Messages API's rules for a request, and a model of its prompt cache."""

import hashlib
import json
import time
from dataclasses import dataclass

CHARS_PER_TOKEN = 4
IMAGE_TOKENS = 1500
SHORTEST_CACHED_PREFIX = 512
SHORTEST_CACHED_BY_MODEL = {"claude-haiku-4-5": 4096}
CACHE_LOOKBACK_BLOCKS = 20
CACHE_SECONDS = 300
IMAGE_TYPES = {"image/png", "image/jpeg", "image/gif", "image/webp"}
UNSUPPORTED_KEYWORDS = {"minimum", "maximum", "minLength", "maxLength", "maxItems", "oneOf"}


@dataclass
class Position:
    """A block of the prompt, in the order that the model reads them."""

    role: str
    block: dict
    before: str  # a digest of all that precedes it, cache marks aside
    through: str  # and of itself
    tokens: int  # up to its end


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def tokens_in(text):
    return -(-len(text) // CHARS_PER_TOKEN)


def positions_of(body):
    blocks = [("tool", tool) for tool in body.get("tools", ())]
    blocks += [("system", block) for block in blocks_of(body.get("system", []))]
    blocks += [(message["role"], block) for message in body["messages"] for block in blocks_of(message["content"])]
    positions, digest, tokens = [], "", 0
    for role, block in blocks:
        content = json.dumps({key: value for key, value in block.items() if key != "cache_control"}, sort_keys=True)
        tokens += IMAGE_TOKENS if block.get("type") == "image" else tokens_in(block.get("text", content))
        before, digest = digest, hashlib.sha256(f"{digest}{role}{content}".encode()).hexdigest()
        positions.append(Position(role, block, before, digest, tokens))
    return positions


def signature(before, thinking):
    return hashlib.sha256(f"{before}{thinking}".encode()).hexdigest()


def broken_rules(body, positions):
    for name in ("temperature", "top_p", "top_k"):
        if name in body:
            yield f"{name}: sampling parameters are not supported"
    if not 0 <= body.get("max_tokens", -1) <= 128_000:
        yield "max_tokens: must be given, and at most 128000"
    if body.get("thinking", {}).get("type", "adaptive") != "adaptive":
        yield "thinking.type: not supported by this model"
    if body.get("tool_choice", {}).get("type") in ("any", "tool"):
        yield "tool_choice: forced tool use is not supported by this model"
    if "tool_choice" in body and not body.get("tools"):
        yield "tool_choice: only allowed with tools"
    if sum("cache_control" in item for item in [body, *(position.block for position in positions)]) > 4:
        yield "cache_control: at most 4 blocks may be marked"
    yield from _broken_schema_rules(body.get("output_config", {}).get("format", {}).get("schema", {}))
    yield from _broken_turn_rules(body["messages"])
    for position in positions:
        yield from _broken_block_rules(position)


def _broken_schema_rules(schema):
    if unsupported := UNSUPPORTED_KEYWORDS & schema.keys():
        yield f"output_config.format.schema: {min(unsupported)} is not supported"
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        yield "output_config.format.schema: additionalProperties must be false"
    children = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    for child in filter(None, [*children, schema.get("items")]):
        yield from _broken_schema_rules(child)


def _broken_turn_rules(messages):
    if not messages or messages[0]["role"] != "user":
        yield "messages: the first message must be the user's"
        return
    is_paused = _types(messages[-1])[-1:] in (["server_tool_use"], ["web_search_tool_result"])
    if messages[-1]["role"] == "assistant" and not is_paused:
        yield "messages: prefill is not supported; the conversation must end with a user message"
    asked = []
    for index, message in enumerate(messages):
        blocks, types = blocks_of(message["content"]), _types(message)
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if not blocks:
            yield f"messages.{index}: content must not be empty"
        if sorted(asked) != sorted(answered) or set(types[: len(answered)]) - {"tool_result"}:
            yield f"messages.{index}: each tool_use needs one tool_result at the start of the next message"
        asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if {"tool_use", "server_tool_use"} & set(types) and types[0] != "thinking":
            yield f"messages.{index}: the thinking block of a turn that used tools must be sent back"


def _types(message):
    return [block["type"] for block in blocks_of(message["content"])]


def _broken_block_rules(position):
    block = position.block
    match block.get("type"):
        case "text" if not block["text"].strip():
            yield "messages: text blocks must hold more than whitespace"
        case "image" if position.role != "user" or block["source"]["media_type"] not in IMAGE_TYPES:
            yield "messages: an image must be the user's, and of a supported type"
        case "thinking" if block["signature"] != signature(position.before, block["thinking"]):
            yield "messages: a thinking block is bound to a different conversation"
        case "thinking" if "cache_control" in block:
            yield "messages: a thinking block cannot be marked for caching"


class PromptCache:
    """An entry is written only at a mark, exists once its answer has begun, and lasts five minutes from its last use.

    A format is part of the system prompt. A change of effort or tool choice, or a first image, misses on the messages.
    """

    def __init__(self):
        self.clock = time.time
        self._expiry = {}

    def look_up(self, body, positions):
        """The tokens read, the tokens written, and the entries to `keep`."""
        config, model = body.get("output_config", {}), body["model"]
        has_images = any(position.block.get("type") == "image" for position in positions)
        of_system = json.dumps(config.get("format"))
        of_messages = json.dumps([of_system, config.get("effort"), body.get("tool_choice"), has_images])
        settings = {"tool": "", "system": of_system}
        keys = [(model, position.through, settings.get(position.role, of_messages)) for position in positions]
        shortest = SHORTEST_CACHED_BY_MODEL.get(model, SHORTEST_CACHED_PREFIX)
        marks = [at for at, each in enumerate(positions) if "cache_control" in each.block and each.tokens >= shortest]
        within_reach = {at for mark in marks for at in range(max(0, mark - CACHE_LOOKBACK_BLOCKS + 1), mark + 1)}
        hits = sorted(at for at in within_reach if self._expiry.get(keys[at], 0) > self.clock())
        read = positions[hits[-1]].tokens if hits else 0
        written = positions[marks[-1]].tokens - read if marks else 0
        return read, written, [keys[at] for at in (*hits[-1:], *marks)]

    def keep(self, entries):
        self._expiry |= dict.fromkeys(entries, self.clock() + CACHE_SECONDS)
