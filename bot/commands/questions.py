"""Questions that the bot asks, with buttons or without. They are stored, so they outlive a restart."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import Field

from bot.codec import Codec
from bot.desk import Desk, Request
from bot.events import Command
from bot.panel.request import PanelRequest
from bot.posts import Button, Post

RECOMMENDATION = Button("Recommendation (convergent)", "decide")
SPACE_MAP = Button("Space Map (divergent)", "map")
SHOW_ALL = Button("Show all", "show-all")
SURPRISE = Button("Surprise me", "surprise-me")
REPLACE = Button("Replace it", "replace")
KEEP = Button("Keep it", "keep")
ERASE = Button("Erase", "erase")
CANCEL = Button("Cancel", "cancel")

_FOR_EVER = 1e18


@dataclass(frozen=True)
class ModeQuestion:
    panel: int
    kind: Literal["mode"] = "mode"


@dataclass(frozen=True)
class SoulQuestion:
    person: str
    candidates: tuple[str, ...] = ()
    kind: Literal["soul"] = "soul"


@dataclass(frozen=True)
class TopicQuestion:
    command: Command
    request: PanelRequest
    kind: Literal["topic"] = "topic"


@dataclass(frozen=True)
class ReplaceQuestion:
    command: Command
    request: PanelRequest
    panel: int
    kind: Literal["replace"] = "replace"


@dataclass(frozen=True)
class ForgetQuestion:
    person: str
    expires_at: float
    kind: Literal["forget"] = "forget"


Question = ModeQuestion | SoulQuestion | TopicQuestion | ReplaceQuestion | ForgetQuestion
QUESTION: Codec[Question] = Codec(Annotated[Question, Field(discriminator="kind")])
# How long a typed answer counts. Buttons go on working.
TYPED_SECONDS = {"mode": math.inf, "soul": 120, "topic": 300, "replace": 300, "forget": 120}


async def ask(
    desk: Desk, question: Question, post: Post, choices: tuple[Button, ...] = (), *, in_answer_to: Request | None = None
) -> None:
    typed_until = min(desk.now + TYPED_SECONDS[question.kind], _FOR_EVER)
    id = await desk.tx.questions.add(desk.key, QUESTION.dump(question), desk.now, typed_until)
    post = replace(post, buttons=tuple(Button(choice.label, f"{id}:{choice.value}") for choice in choices))
    if in_answer_to:
        await desk.answer(in_answer_to, post, name=f"question:{id}")
    else:
        await desk.post(post, name=f"question:{id}")


async def withdraw_mode_question(desk: Desk) -> None:
    """Takes its buttons away, once its panel has been stopped."""
    for id, stored in await desk.tx.questions.typeable(desk.key, desk.now):
        if isinstance(QUESTION.load(stored), ModeQuestion):
            await settle(desk, id, "Stopped")


async def settle(desk: Desk, id: int, note: str = "") -> None:
    await desk.tx.questions.remove(id)
    post = await desk.outgoing(f"question:{id}")
    if post and post.buttons:
        await desk.show(f"question:{id}", replace(post, buttons=(), footer=note))
