"""`help`, put together from what each command declares."""

from bot.conversation.commands import CommandKind, Typed, always
from bot.conversation.locked import LockedConversation
from bot.conversation.texts import TEXTS
from bot.ports.events import Command
from panel_agents.transcript import clipped

_CAST_CHARS = 350  # keeps the help to one screen


async def handle(locked: LockedConversation, command: Command, text: str) -> None:
    members, commands = locked.characters.cast.members().values(), locked.registry.commands
    cast = ", ".join(f"{persona.name} ({persona.role})" for persona in members)
    if len(cast) > _CAST_CHARS:
        cast = clipped(", ".join(persona.name for persona in members), _CAST_CHARS)
    topics: dict[str, list[str]] = {}
    for kind in commands.verbs.values():
        if kind.help:
            topics.setdefault(kind.topic, []).append(f"`{kind.name}` {kind.help}")
    verbs = "\n".join(f"- {', '.join(entries)}" for entries in topics.values())
    slashes = "\n\n".join(kind.help for kind in commands.slashes.values())
    await locked.tell(command, TEXTS.render("help", slashes=slashes, verbs=verbs, cast=cast))


def _is_meant(typed: Typed) -> bool:
    """With a file, "help" asks for help with the file."""
    return typed.address.to_us and not typed.rest and not typed.message.attachments


COMMAND = CommandKind(
    name="help",
    description="What Greenroom does, and who is in the cast",
    topic="reports",
    help="",
    is_private=always,
    is_meant=_is_meant,
    handle=handle,
)
