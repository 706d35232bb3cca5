"""The team's record: `decided`, `decisions` and `export`."""

from bot import access
from bot.desk import Desk
from bot.errors import CommandError
from bot.events import Command
from bot.panel import wording
from bot.panel.export import export_panel
from bot.posts import Post
from panel_agents.memory import Record, day_of
from panel_agents.panel import Phase
from panel_agents.transcript import clipped, one_line, plain_name
from storage.panels import PanelRow

LONGEST_DECISION = 2000
_LISTED = 15
_SEARCHED = 5000


async def decided(desk: Desk, command: Command, text: str) -> None:
    access.require_panel_user(desk.settings, desk.place, command.author)
    if not text or len(text) > LONGEST_DECISION:
        raise CommandError(
            f"Say what the team chose, in up to {LONGEST_DECISION:,} characters: `decided keep one service`."
        )
    file = await desk.file(await _panel_meant(desk))
    link = desk.services.link(command.place, command.message_id) or desk.link_to(file.row)
    record = Record(file.panel.question, text, desk.now, plain_name(command.author.name), link)
    await desk.tx.records.add(desk.place.channel_key, desk.place.audience, file.id, record)
    await file.refresh_opening()
    question = clipped(one_line(file.panel.question), 150)
    await desk.answer(command, Post(f"Recorded as the team's decision on “{question}”:\n{wording.quote(text)}"))


async def decisions(desk: Desk, command: Command, words: str) -> None:
    wanted = words.casefold().split()
    records = await desk.tx.records.of_audience(desk.place.audience, _SEARCHED)
    found = [
        each
        for each in records
        if all(word in f"{each.question} {each.text} {each.author}".casefold() for word in wanted)
    ]
    if not found:
        nothing = "No decision or closing here has all of those words." if records else "Nothing is on record here yet."
        raise CommandError(f"{nothing} Say `decided …` in a panel's thread to record what the team chose.")
    more = f"\n\n{len(found) - _LISTED} more. Add words to narrow the list." if len(found) > _LISTED else ""
    await desk.tell(command, "\n".join(map(_line, found[:_LISTED])) + more)


async def export(desk: Desk, command: Command) -> None:
    file = await export_panel(desk.tx, (await _panel_meant(desk)).id, desk.services.cast.members())
    await desk.answer(command, Post("The panel, as a decision record.", files=(file,)))


async def _panel_meant(desk: Desk) -> PanelRow:
    """The latest that ran here, or that was started from here."""
    rows = [await desk.tx.panels.latest(desk.key), *await desk.tx.panels.started_from(desk.key, 1, *Phase)]
    if not any(rows):
        raise CommandError("No panel has run here. Say it in a panel's thread, or start one with `/voices`.")
    return max(filter(None, rows), key=lambda row: row.id)


def _line(record: Record) -> str:
    kind = f"Decided by {record.author}" if record.author else "Panel's advice"
    question, outcome = clipped(one_line(record.question), 120), clipped(one_line(record.text), 200)
    text = f"**{kind}**, {day_of(record.at)}, on “{question}”: {outcome}"
    return f"- {wording.linked(text, 'open', record.link)}"
