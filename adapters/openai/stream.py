"""Gathers the chunks of one streamed completion, and hands over a `Reply` only if it is whole."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from adapters.openai import faults
from adapters.sdks.text import WithoutReasoning, after_unopened_reasoning, unfenced
from bot.ports.model import Reply, Request, ToolCall, Usage

Json = dict[str, Any]

_SENTENCE_END = re.compile(r"[.!?][\"”)]?(?=\s)|[。！？]")


class StreamedCompletion:
    def __init__(self, request: Request, worst: Usage, on_text: Callable[[str], None] | None) -> None:
        self._request = request
        self._worst = worst
        self._on_text = on_text
        self._filter = WithoutReasoning()
        self._pieces: list[str] = []
        self._calls: list[Json] = []
        self._indexed: dict[int, Json] = {}
        self._reasoning: list[str] = []
        self._reasoning_details: list[Json] = []
        self._counts: Json = {}
        self._finish_reason = ""
        self._is_refused = False

    def add(self, chunk: Json) -> None:
        self._counts = chunk.get("usage") or self._counts
        for choice in (chunk.get("choices") or ())[:1]:
            delta = choice.get("delta") or {}
            self._say(self._filter.feed(_text_of(delta.get("content"))))
            for call in delta.get("tool_calls") or ():
                self._extend_call(call)
            self._reasoning.append(delta.get("reasoning_content") or "")
            self._reasoning_details += delta.get("reasoning_details") or ()
            self._is_refused |= bool(delta.get("refusal"))
            self._finish_reason = choice.get("finish_reason") or self._finish_reason

    @property
    def leaked_reasoning(self) -> bool:
        """Whether the stream began with reasoning that nothing marked as such until its end."""
        text = "".join(self._pieces)
        return self._request.schema is None and after_unopened_reasoning(text) != text

    def reply(self, *, holds_to_sentences: bool) -> Reply:
        if self._finish_reason in ("", "error"):
            raise faults.broken_stream()
        self._say(self._filter.finish())
        usage, text = self.usage(), "".join(self._pieces)
        text = text if text.startswith('{"') else after_unopened_reasoning(text)
        if self._is_refused or self._finish_reason == "content_filter":
            raise faults.refused(usage)
        is_whole = self._finish_reason != "length"
        if holds_to_sentences and self._request.sentences and self._request.schema is None:
            text, is_whole = _held(text, self._request.sentences[1], self._request.ends_on_question, is_whole)
        if not is_whole:
            raise faults.cut_off(usage, "" if self._calls else text)
        if self._calls:
            return Reply(text, usage, self._tool_calls(usage), self._continuation(text))
        if not text.strip():
            raise faults.unusable(usage)
        return Reply(text if self._request.schema is None else unfenced(text), usage)

    def usage(self) -> Usage:
        """A server that reports no counts is not taken to be free."""
        prompt, written = self._counts.get("prompt_tokens"), self._counts.get("completion_tokens")
        if not prompt or written is None:
            return self._worst
        details = self._counts.get("prompt_tokens_details") or {}
        read, stored = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
        # Some servers count reasoning only in the total.
        written = max(written, (self._counts.get("total_tokens") or 0) - prompt)
        fresh = max(prompt - read - stored, 0)
        return replace(
            self._worst, input_tokens=fresh, output_tokens=written, cache_read_tokens=read, cache_write_tokens=stored
        )

    def _say(self, piece: str) -> None:
        if piece:
            self._pieces.append(piece)
            if self._on_text:
                self._on_text(piece)

    def _extend_call(self, delta: Json) -> None:
        """Some servers give every call the same index, so a new id also begins a new one."""
        index, id, function = delta.get("index") or 0, delta.get("id"), delta.get("function") or {}
        call = self._indexed.get(index)
        if call is None or (id and id != call["id"]):
            id = id or f"call_{len(self._request.rounds)}_{len(self._calls)}"
            call = self._indexed[index] = {"id": id, "type": "function", "function": {"name": "", "arguments": ""}}
            self._calls.append(call)
        arguments = function.get("arguments") or ""
        call["function"]["name"] = function.get("name") or call["function"]["name"]
        call["function"]["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
        if delta.get("extra_content"):  # Gemini's signature, which it wants back
            call["extra_content"] = delta["extra_content"]

    def _tool_calls(self, usage: Usage) -> tuple[ToolCall, ...]:
        calls = []
        for call in self._calls:
            function = call["function"]
            function["arguments"] = function["arguments"].strip() or "{}"
            try:
                arguments = json.loads(function["arguments"])
            except ValueError:
                arguments = None
            if not isinstance(arguments, dict):
                raise faults.unusable(usage)
            calls.append(ToolCall(call["id"], function["name"], arguments))
        return tuple(calls)

    def _continuation(self, text: str) -> str:
        """A server that sends its reasoning apart wants it back for as long as the tool loop lasts."""
        reasoning = {"reasoning_content": "".join(self._reasoning), "reasoning_details": self._reasoning_details}
        message = {"role": "assistant", "content": text, "tool_calls": self._calls}
        return json.dumps(message | {name: value for name, value in reasoning.items() if value})


def _text_of(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content if part.get("type") == "text")
    return content or ""


def _held(text: str, most: int, ends_on_question: bool, is_whole: bool) -> tuple[str, bool]:
    """A small model runs on past the sentences that it was asked for. Those that it finished are its answer."""
    text = text.strip()
    ends = [found.end() for found in _SENTENCE_END.finditer(f"{text}\n" if is_whole else text)]
    if ends_on_question and (questions := [end for end in ends if text[end - 1] in "?？"]):
        within = [end for end in questions if end in ends[:most]]
        return text[: within[-1] if within else questions[0]], True
    if not ends or (is_whole and len(ends) <= most):
        return text, is_whole
    return text[: ends[:most][-1]], True
