"""Gathers the chunks of one streamed completion, and hands over a `Reply` only if it is whole."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from typing import Any

from adapters.openai import faults
from adapters.sdks.text import WithoutReasoning, after_unopened_reasoning, unfenced
from bot.ports.model import Reply, Request, ToolCall, Usage

Json = dict[str, Any]

_REASONING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details")
_SENTENCE_END = re.compile(r"[.!?][\"”)]?(?=\s)|[。！？]")


class Reasoning(Enum):
    """Some templates open the reasoning in the prompt, so that it looks like the answer until its closing tag."""

    UNKNOWN = auto()
    MARKED = auto()  # there is none, or it has a field or an opening tag of its own
    UNOPENED = auto()


class StreamedCompletion:
    """`reasoning` is what earlier answers have shown. Text is passed on only once it is sure to be the answer."""

    def __init__(
        self,
        request: Request,
        worst: Usage,
        on_text: Callable[[str], None] | None,
        reasoning: Reasoning,
        *,
        is_quoted: bool,
        is_apart: bool,
    ) -> None:
        self._is_quoted = is_quoted  # prose that was asked for as a JSON string, with no quote or escape inside
        self._is_apart = is_apart  # any reasoning is sure to be outside the text, so none is looked for in it
        self.reasoning = reasoning
        self._request = request
        self._worst = worst
        self._on_text = on_text
        self._filter = WithoutReasoning()
        self._pieces: list[str] = []
        self._calls: list[Json] = []
        self._indexed: dict[int, Json] = {}
        self._thoughts: list[str] = []
        self._thought_details: list[Json] = []
        self._counts: Json = {}
        self._finish_reason = ""
        self._is_refused = False
        self._passed_on = 0  # pieces

    def add(self, chunk: Json) -> None:
        self._counts = chunk.get("usage") or self._counts
        for choice in (chunk.get("choices") or ())[:1]:
            delta = choice.get("delta") or {}
            piece = self._filter.feed(_text_of(delta.get("content")))
            if self._filter.has_reasoned or any(map(delta.get, _REASONING_FIELDS)):
                self.reasoning, self._is_apart = Reasoning.MARKED, True
            self._say(piece.replace('"', "") if self._is_quoted else piece)
            for call in delta.get("tool_calls") or ():
                self._extend_call(call)
            self._thoughts.append(delta.get("reasoning_content") or "")
            self._thought_details += delta.get("reasoning_details") or ()
            self._is_refused |= bool(delta.get("refusal"))
            self._finish_reason = choice.get("finish_reason") or self._finish_reason

    @property
    def has_its_sentences(self) -> bool:
        """Whether `reply` would drop whatever a model that is held to its sentences writes from here on."""
        request = self._request
        if not request.sentences or request.schema is not None or self.reasoning is not Reasoning.MARKED:
            return False
        text = "".join(self._pieces)
        marks = [text[found.end() - 1] for found in _SENTENCE_END.finditer(text)]
        return len(marks) >= request.sentences[1] and (not request.ends_on_question or bool({"?", "？"} & set(marks)))

    def break_off(self, prompt_tokens: int) -> None:
        """The server's counts come last, so these are estimates. A server sends about a token a piece."""
        self._finish_reason = self._finish_reason or "length"
        self._counts = {"prompt_tokens": prompt_tokens, "completion_tokens": len(self._pieces)}

    def reply(self, *, holds_to_sentences: bool) -> Reply:
        if self._finish_reason in ("", "error"):
            raise faults.broken_stream()
        self._say(self._filter.finish())
        usage, is_whole = self.usage(), self._finish_reason != "length"
        if self._is_refused or self._finish_reason == "content_filter":
            raise faults.refused(usage)
        text = self._answer(is_whole)
        if holds_to_sentences and self._request.sentences and self._request.schema is None:
            text, is_whole = _held(text, self._request.sentences[1], self._request.ends_on_question, is_whole)
        if not is_whole:
            raise faults.cut_off(usage, "" if self._calls else text)
        if self._calls:
            return Reply(text, usage, self._tool_calls(usage), self._continuation(text))
        if not text.strip():
            raise faults.unusable(usage)
        if self._on_text and not self._passed_on:
            self._on_text(text)
        return Reply(text if self._request.schema is None else unfenced(text), usage)

    @property
    def is_counted(self) -> bool:
        return bool(self._counts.get("prompt_tokens")) and self._counts.get("completion_tokens") is not None

    def usage(self) -> Usage:
        """A server that reports no counts is not taken to be free."""
        if not self.is_counted:
            return self._worst
        prompt, written = self._counts["prompt_tokens"], self._counts["completion_tokens"]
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
            if self._on_text and self.reasoning is Reasoning.MARKED:
                self._on_text("".join(self._pieces[self._passed_on :]))
                self._passed_on = len(self._pieces)

    def _answer(self, is_whole: bool) -> str:
        """Empty if all that was written may be reasoning."""
        text = "".join(self._pieces)
        if text.startswith('{"'):  # a grammar left it no room to reason, so this shows nothing of its habits
            return text
        if self._is_apart:
            return text
        if (answer := after_unopened_reasoning(text)) != text:
            self.reasoning = Reasoning.UNOPENED
        elif not is_whole and self.reasoning is not Reasoning.MARKED:
            return ""
        elif self.reasoning is Reasoning.UNKNOWN and text and self._request.schema is None:
            self.reasoning = Reasoning.MARKED
        return answer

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
        reasoning = {"reasoning_content": "".join(self._thoughts), "reasoning_details": self._thought_details}
        message = {"role": "assistant", "content": text, "tool_calls": self._calls}
        return json.dumps(message | {name: value for name, value in reasoning.items() if value})


def _text_of(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content if part.get("type") == "text")
    return content or ""


def _held(text: str, most: int, ends_on_question: bool, is_whole: bool) -> tuple[str, bool]:
    """A small model runs on past the sentences that it was asked for. Those that it finished are its answer."""
    text = text.lstrip()
    ends = [found.end() for found in _SENTENCE_END.finditer(f"{text}\n" if is_whole else text)]
    if ends_on_question and (questions := [end for end in ends if text[end - 1] in "?？"]):
        within = [end for end in questions if end in ends[:most]]
        return text[: within[-1] if within else questions[0]], True
    if not ends or (is_whole and len(ends) <= most):
        return text.rstrip(), is_whole
    return text[: ends[:most][-1]], True
