"""`repo`: links a channel to repositories and MCP servers."""

from collections.abc import Sequence
from difflib import get_close_matches

from bot.config.errors import CommandError
from bot.conversation.commands import CommandKind, Typed
from bot.conversation.locked import LockedConversation
from bot.ports.commands import Option
from bot.ports.events import Command
from bot.ports.posts import Post
from panel_agents.transcript import listed

_VERBS = ("add", "remove")
_LONGEST_NAME = 100


async def handle(locked: LockedConversation, command: Command, text: str) -> None:
    """Only names that the operator has listed: chat text never becomes a path or a URL."""
    repositories, channel = locked.repositories, await locked.channel()
    before = repositories.all_linked(channel)
    verb, names = _parsed(text)
    state = f"This channel is linked to {listed(before)}." if before else "No repository is linked."
    available = (
        f"Choose from: {', '.join(repositories.names)}."
        if repositories.names
        else "Whoever runs this bot names them in GREENROOM_REPOS."
    )
    if not names:
        raise CommandError(f"{f'Say which, as in `repo {verb} NAME`. ' if verb else ''}{state} {available}")
    locked.access.require_repository_linker(locked.place, command.author)
    if names == ["off"] and not verb and "off" not in repositories.names:
        verb, names = "remove", before
    if not set(names) <= set(repositories.names):
        raise CommandError(f"There is no repository of that name. {available}")

    if verb == "remove":
        if absent := [name for name in names if name not in before]:
            raise CommandError(
                f"This channel is not linked to {listed(absent, 'or')}. {state if before else ''}".strip()
            )
        after = [name for name in before if name not in names]
        answer = f"Unlinked {_bold(names)}." if names else state
    else:
        if any(name in repositories.servers and name not in before for name in names):
            locked.access.require_admin(locked.place, command.author, "link an MCP server")
        after = list(dict.fromkeys([*before, *names])) if verb else names
        answer = _welcome(locked, names, [name for name in before if name not in after])
    await locked.tx.channels.link(locked.place.channel_key, repositories.as_stored(after))
    if verb and after and after != names:
        answer += f" This channel now has {_bold(after)}."
    await locked.answer(command, Post(answer))


def _welcome(locked: LockedConversation, names: list[str], replaced: list[str]) -> str:
    servers = [name for name in names if name in locked.repositories.servers]
    sentences = [f"Linked to {_bold(names)}{f', in place of {_bold(replaced)}' if replaced else ''}."]
    if replaced:
        sentences.append(f"To have both, say `repo add {' '.join(replaced)}`.")
    if len(servers) < len(names):
        sentences.append(
            f"Anyone here can now have me read and quote {'its' if len(names) == 1 else 'the'} committed files."
        )
    if servers:
        sentences.append(
            f"Anyone here can now have me look things up in {listed(servers)}, "
            "and what I ask there may quote this conversation or the linked code."
        )
    return " ".join(sentences)


def _bold(names: Sequence[str]) -> str:
    return listed([f"**{name}**" for name in names])


def _parsed(text: str) -> tuple[str, list[str]]:
    words = text.lower().replace("`", " ").replace(",", " ").split()
    verb = words.pop(0) if words and words[0] in _VERBS else ""
    return verb, list(dict.fromkeys(words))


def _is_meant(typed: Typed) -> bool:
    """Not the "structure" of "repo structure". A typo, an address, or any word while none is set up gets advice."""
    (verb, names), known = _parsed(typed.rest), typed.repositories
    if not typed.is_order or len(names) > 1:
        return typed.is_order and set(names) <= set(known)
    name = "".join(names)[:_LONGEST_NAME]
    return bool(verb or not known or name in ("", "off") or "/" in name or get_close_matches(name, known, cutoff=0.65))


COMMAND = CommandKind(
    name="repo",
    description="Link this channel to repositories and the team's other tools",
    topic="managers",
    help="links code",
    options=(Option("name", "NAME, add NAME, remove NAME or off"),),
    is_meant=_is_meant,
    handle=handle,
)
