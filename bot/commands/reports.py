"""`help`, `status`, `usage`, and the bot's introduction."""

from pathlib import Path

from bot.calls.budget import Payer
from bot.calls.prices import dollars
from bot.desk import Desk
from bot.events import Command
from bot.panel import wording
from bot.ports.model import Tier
from bot.posts import Post
from panel_agents.memory import day_of
from panel_agents.panel import OPEN_PHASES
from panel_agents.transcript import clipped, one_line
from souls.templates import Templates

TEXTS = Templates(Path(__file__).parent.parent / "texts")
_PANELS_LISTED = 10
_CAST_CHARS = 400  # keeps the help to one screen


async def introduce(desk: Desk) -> None:
    await desk.post(Post(TEXTS.render("introduction")))


async def help(desk: Desk, command: Command) -> None:
    members = desk.services.cast.members().values()
    cast = ", ".join(f"{persona.name} ({persona.role})" for persona in members)
    if len(cast) > _CAST_CHARS:
        cast = clipped(", ".join(persona.name for persona in members), _CAST_CHARS)
    await desk.tell(command, TEXTS.render("help", cast=cast))


async def status(desk: Desk, command: Command) -> None:
    services, channel = desk.services, await desk.channel()
    soul, model = services.soul_of(channel), services.model
    lines = [
        f"**Soul:** {soul.name if soul else 'none'}",
        f"**Mode:** {'serious' if soul and channel.muted else 'in character' if soul else 'plain'}",
        f"**Repository:** {services.repository_of(channel) or 'none'}",
        f"**Model:** {services.model_label or f'{model.name(Tier.MAIN)}, with {model.name(Tier.FAST)}'}",
    ]
    rows = await desk.tx.panels.started_from(desk.place.channel_key, _PANELS_LISTED, *OPEN_PHASES)
    rows += [row for row in await desk.tx.panels.unfinished(desk.key) if row not in rows and row.phase in OPEN_PHASES]
    lines.append(f"**Open panels:** {'' if rows else 'none'}".strip())
    for row in rows:
        panel = (await desk.file(row)).panel
        text = f"“{clipped(one_line(panel.question), 80)}”: {wording.status(panel)}"
        lines.append(f"- {wording.linked(text, 'open', desk.link_to(row))}")
    await desk.tell(command, "\n".join(lines))


async def usage(desk: Desk, command: Command) -> None:
    payer = Payer.of(desk.place, command.author.id)
    today = day_of(desk.now)
    first_of_month = f"{today[:-2]}01"
    day, month = [await desk.tx.spending.since(payer.scopes, since) for since in (today, first_of_month)]
    lines = [
        f"**{name}:** {dollars(day[scope])} of {dollars(limit)} today, {dollars(month[scope])} this month"
        for name, scope, limit in zip(
            ("Everywhere", "This channel", "You"), payer.scopes, desk.services.budget.limits, strict=True
        )
    ]
    totals = await desk.tx.spending.of_channel(desk.place.channel_key, today)
    calls = f"Calls here today: {totals.calls:,} ({totals.input_tokens:,} tokens in, {totals.output_tokens:,} out)."
    footer = f"{calls} Budgets reset at 00:00 UTC."
    await desk.answer(command, Post("\n".join(lines), footer=footer, private_to=command.author.id))
