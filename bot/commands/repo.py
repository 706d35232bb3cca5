"""`repo`: links a channel to a repository."""

from difflib import get_close_matches

from bot.config.errors import CommandError
from bot.conversation.commands import CommandKind, Typed
from bot.conversation.locked import LockedConversation
from bot.ports.commands import Option
from bot.ports.events import Command
from bot.ports.posts import Post


async def handle(locked: LockedConversation, command: Command, name: str) -> None:
    """Only a name that the operator has listed: chat text never becomes a path or a URL."""
    names, name = locked.repositories.evidence.names, name.strip("`").lower()
    available = f"Choose from: {', '.join(names)}." if names else "Whoever runs this bot names them in GREENROOM_REPOS."
    if not name:
        linked = locked.repositories.linked_to(await locked.channel())
        raise CommandError(
            f"{f'This channel is linked to {linked}' if linked else 'No repository is linked'}. {available}"
        )
    locked.access.require_repository_linker(locked.place, command.author)
    if name not in (*names, "off"):
        raise CommandError(f"There is no repository of that name. {available}")
    await locked.tx.channels.link(locked.place.channel_key, name if name in names else "")
    linked = f"Linked to **{name}**. Anyone here can now have me read and quote its committed files."
    await locked.answer(command, Post(linked if name in names else "The repository is unlinked."))


def _is_meant(typed: Typed) -> bool:
    """Not the "structure" of "repo structure". A typo, an address, or any word while none is set up gets advice."""
    if not typed.is_order or len(typed.rest.split()) > 1:
        return False
    name, known = typed.rest.strip("`").lower(), typed.repositories
    return not known or name in ("", "off") or "/" in name or bool(get_close_matches(name, known, cutoff=0.65))


COMMAND = CommandKind(
    name="repo",
    description="Link this channel to a repository",
    topic="managers",
    help="links code",
    options=(Option("name", "One that the operator has set up"),),
    is_meant=_is_meant,
    handle=handle,
)
