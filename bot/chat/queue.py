"""The errands that a conversation can have waiting."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from bot.codec import Codec
from bot.desk import Desk
from bot.events import Command, Message
from bot.panel.request import PanelRequest
from bot.posts import Post
from souls.archetype import Archetype


@dataclass(frozen=True)
class Answer:
    message: Message
    session: int
    is_follow_up: bool = False  # not addressed to us, but taken to be meant for us
    kind: Literal["answer"] = "answer"


@dataclass(frozen=True)
class SoulLine:
    """The line that a soul says on being loaded, under its scaffold, or on coming back from serious mode."""

    soul: Archetype
    person: str
    post: Post  # all but the line
    kind: Literal["soul line"] = "soul line"


@dataclass(frozen=True)
class FindQuestion:
    command: Command
    request: PanelRequest
    kind: Literal["find question"] = "find question"


Errand = Answer | SoulLine | FindQuestion
ERRAND: Codec[Errand] = Codec(Annotated[Errand, Field(discriminator="kind")])


async def queue(desk: Desk, errand: Errand) -> None:
    await desk.tx.errands.add(desk.key, ERRAND.dump(errand))


def answer_name(errand: int) -> str:
    return f"answer:{errand}"
