"""The calls that a `Host` written for release 93b2aec lacks. It gets Greenroom's own commands, and no forms."""

from collections.abc import Sequence

from bot.ports.chat import Host
from bot.ports.commands import Signature
from bot.ports.events import Place, Press
from bot.ports.posts import Form


def commands_of(host: Host | None) -> Sequence[Signature]:
    if host is not None and hasattr(host, "commands"):
        return host.commands()
    # The registry imports the whole core, which an adapter otherwise does without.
    from bot.registry import REGISTRY

    return REGISTRY.commands.signatures


async def form_for(host: Host, press: Press) -> Form | None:
    return await host.form_for(press) if hasattr(host, "form_for") else None


async def suggest_souls(host: Host, place: Place, typed: str) -> list[tuple[str, str]]:
    """With the souls that were made in this place, where the host knows of those."""
    if not hasattr(host, "suggest_souls_at"):
        return host.suggest_souls(typed)
    suggestions: list[tuple[str, str]] = await host.suggest_souls_at(place, typed)
    return suggestions
