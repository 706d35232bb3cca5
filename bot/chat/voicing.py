"""Follows a draft as it is written, and has each span voiced the moment it closes.

Protected text is only ever copied. Whatever goes wrong with a voice, the neutral span stands.
"""

import asyncio
from dataclasses import dataclass

from bot.calls.client import ModelClient
from bot.config.errors import StepError
from bot.ports.model import Request, Tier
from souls.cues import wants_opener
from souls.marks import MarkReader, Piece, Span, merge, neutral, read_marks, splice
from souls.prompt import Prompt
from souls.voicing import (
    Occasion,
    Scene,
    Voiced,
    accept_line,
    accept_span,
    line_prompt,
    span_prompt,
    with_name,
)

MOST_VOICED_SPANS = 12
_PATIENCE = 15  # seconds; flavour is not worth a longer wait
_MAY_FLOURISH = ("aside", "closing")


@dataclass(frozen=True)
class Spliced:
    text: str
    flourished: bool


class Splicer:
    """With no scene there is no soul: marks are stripped, and no call is made."""

    def __init__(self, client: ModelClient, scene: Scene | None, may_flourish: bool, patience: float = 0) -> None:
        self._patience = patience
        self._client = client
        self._scene = scene
        self._may_flourish = may_flourish
        self._reader = MarkReader()
        self._pieces: list[Piece] = []
        self._voices: dict[tuple[Piece, ...], asyncio.Task[Voiced]] = {}  # by the draft up to and including a span

    def restart(self) -> None:
        self.close()
        self._reader, self._pieces, self._voices = MarkReader(), [], {}

    def hear(self, text: str) -> None:
        pieces = self._reader.feed(text)
        self._pieces += pieces
        if any(isinstance(piece, Span) for piece in pieces):
            self._pieces = merge(self._pieces)
            self._voice_spans()

    def so_far(self) -> str:
        """Up to the first span whose voice is still awaited, so that nothing shown has to be taken back."""
        parts = []
        for piece, voice in self._with_voices():
            if voice and not voice.done():
                break
            parts.append(voice.result().text if voice else neutral(piece))
        return splice(parts)

    async def finish(self, draft: str, asks_identity: bool) -> Spliced:
        self._pieces = read_marks(draft)
        self._voice_spans()
        voiced = [await voice if voice else Voiced(neutral(piece)) for piece, voice in self._with_voices()]
        text, scene = splice(part.text for part in voiced), self._scene
        if scene:
            has_spans = any(isinstance(piece, Span) for piece in self._pieces)
            opener = ""
            if not has_spans and wants_opener(draft):
                # A small model often needs a second try, and has no other way to show its soul.
                opener = await say_line(
                    self._client, scene, Occasion.OPENER, draft, 2 if scene.small else 1, self._patience
                )
            if asks_identity and scene.archetype.name not in text:
                opener = with_name(opener, scene.archetype)
            text = f"{opener}\n\n{text}" if opener else text
        return Spliced(text, any(part.flourished for part in voiced))

    def close(self) -> None:
        for voice in self._voices.values():
            voice.cancel()

    def _with_voices(self) -> list[tuple[Piece, asyncio.Task[Voiced] | None]]:
        pieces = self._pieces = merge(self._pieces)
        return [(piece, self._voices.get(tuple(pieces[: index + 1]))) for index, piece in enumerate(pieces)]

    def _voice_spans(self) -> None:
        spans = [(index, piece) for index, piece in enumerate(self._pieces) if isinstance(piece, Span)]
        chosen = next((index for index, span in spans if span.kind in _MAY_FLOURISH and self._may_flourish), None)
        for index, span in spans[:MOST_VOICED_SPANS]:
            key = tuple(self._pieces[: index + 1])
            if self._scene and key not in self._voices:
                before = splice(map(neutral, self._pieces[:index]))
                self._voices[key] = asyncio.create_task(self._voice(self._scene, span, before, index == chosen))

    async def _voice(self, scene: Scene, span: Span, before: str, flourish: bool) -> Voiced:
        rewrite = await _words(
            self._client,
            "voice a span",
            scene,
            span_prompt(scene, span, before, flourish=flourish),
            900,
            self._patience,
        )
        return accept_span(span, rewrite, scene.archetype, flourish=flourish)


async def say_line(
    client: ModelClient, scene: Scene, occasion: Occasion, draft: str = "", tries: int = 1, patience: float = 0
) -> str:
    """One line in the soul's voice, or nothing."""
    for attempt in range(tries):
        purpose = "voice a line again" if attempt else "voice a line"
        words = await _words(client, purpose, scene, line_prompt(scene, occasion, draft), 120, patience)
        if not words:
            break
        if accepted := accept_line(words, scene.archetype, occasion):
            return accepted
    return ""


async def _words(client: ModelClient, purpose: str, scene: Scene, prompt: Prompt, tokens: int, patience: float) -> str:
    request = Request(prompt, Tier.FAST, min(tokens, 120) if scene.small else tokens, sentences=(1, 2))
    try:
        async with asyncio.timeout(max(patience, _PATIENCE)):
            return (await client.call(purpose, request, once=True)).text
    except (StepError, TimeoutError):
        return ""
