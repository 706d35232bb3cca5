"""A panel's guest joins the cast with one press."""

from dataclasses import dataclass
from typing import Literal

from bot.chat import made
from bot.conversation import questions
from bot.conversation.locked import LockedConversation
from bot.ports.events import Message, Press, Request
from bot.ports.posts import Button, Post
from panel_agents.lines import ENGLISH, Lines
from panel_agents.personas import Persona
from panel_agents.transcript import clipped, plain_name
from souls.document import slug


@dataclass(frozen=True)
class KeepGuestQuestion(questions.Question):
    guest: Persona
    kind: Literal["keep guest"] = "keep guest"

    async def choose(self, locked: LockedConversation, answer: Message | Press, id: int, choice: str) -> None:
        await join_cast(locked, answer, self.guest)
        await questions.settle(locked, id, questions.answered_by(answer))


async def offer_to_keep(locked: LockedConversation, guest: Persona, lines: Lines = ENGLISH) -> None:
    key, name = slug(guest.name), plain_name(guest.name)
    if locked.settings.made_characters and key and not made.names_taken(locked.characters, "persona")(key):
        post = Post(lines("keep-guest", name=name, role=plain_name(guest.role)))
        keep = Button(clipped(lines("button-keep", name=name), 70), "keep")
        await questions.ask(locked, KeepGuestQuestion(guest), post, (keep,))


async def join_cast(locked: LockedConversation, request: Request, persona: Persona) -> None:
    kept = await made.keep_persona(locked, request.author, persona)
    name = plain_name(kept.name)
    how = f"Seat them with `/voices --with {kept.key}`, or mention me and start with “{name}, …”."
    await locked.answer(request, Post(f"{name} ({plain_name(kept.role)}) has joined the cast here. {how}"))
