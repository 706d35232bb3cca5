"""Finds the code for a command, and links a repository."""

from rapidfuzz import process

from bot import access
from bot.commands import control, forget, record, reports, soul, voices
from bot.commands.parsing import VERBS, verb_of
from bot.desk import Desk
from bot.errors import CommandError
from bot.events import Command
from bot.posts import Post


async def run_command(desk: Desk, command: Command) -> None:
    if command.name != "greenroom":
        return await (soul.run if command.name == "agent-soul" else voices.run)(desk, command)
    verb, rest = verb_of(command.text)
    if handler := _WITH_TEXT.get(verb):
        return await handler(desk, command, rest)
    if plain := _PLAIN.get(verb or "help"):
        return await plain(desk, command)
    near = process.extractOne(verb, VERBS, score_cutoff=70)
    raise CommandError(f"Did you mean `{near[0]}`?" if near else f"`/greenroom` takes one of: {', '.join(VERBS)}.")


async def link_repository(desk: Desk, command: Command, name: str) -> None:
    """Only a name that the operator has listed: chat text never becomes a path or a URL."""
    names, name = desk.services.evidence.names, name.strip("`").lower()
    available = f"Choose from: {', '.join(names)}." if names else "Whoever runs this bot names them in GREENROOM_REPOS."
    if not name:
        linked = desk.services.repository_of(await desk.channel())
        raise CommandError(
            f"{f'This channel is linked to {linked}' if linked else 'No repository is linked'}. {available}"
        )
    access.require_repository_linker(desk.settings, desk.place, command.author)
    if name not in (*names, "off"):
        raise CommandError(f"There is no repository of that name. {available}")
    await desk.tx.channels.link(desk.place.channel_key, name if name in names else "")
    linked = f"Linked to **{name}**. Anyone here can now have me read and quote its committed files."
    await desk.answer(command, Post(linked if name in names else "The repository is unlinked."))


_WITH_TEXT = {"decided": record.decided, "decisions": record.decisions, "repo": link_repository}
_PLAIN = {
    "help": reports.help,
    "status": reports.status,
    "usage": reports.usage,
    "stop": control.stop,
    "retry": control.retry,
    "reset": control.reset,
    "export": record.export,
    "forget": forget.ask,
}
