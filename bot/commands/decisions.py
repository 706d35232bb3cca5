"""`decisions`: looks up the team's record."""

from bot.config.errors import CommandError
from bot.conversation.commands import CommandKind, always
from bot.conversation.locked import LockedConversation
from bot.panel import wording
from bot.ports.commands import Option
from bot.ports.events import Command
from panel_agents.memory import Record, day_of
from panel_agents.transcript import clipped, one_line

_LISTED = 15
_SEARCHED = 5000


async def handle(locked: LockedConversation, command: Command, words: str) -> None:
    wanted = words.casefold().split()
    records = await locked.tx.records.of_audience(locked.place.audience, _SEARCHED)
    found = [
        each
        for each in records
        if all(word in f"{each.question} {each.text} {each.author}".casefold() for word in wanted)
    ]
    if not found:
        nothing = "No decision or closing here has all of those words." if records else "Nothing is on record here yet."
        raise CommandError(f"{nothing} Say `decided …` in a panel's thread to record what the team chose.")
    more = f"\n\n{len(found) - _LISTED} more. Add words to narrow the list." if len(found) > _LISTED else ""
    await locked.tell(command, "\n".join(map(_line, found[:_LISTED])) + more)


def _line(record: Record) -> str:
    kind = f"Decided by {record.author}" if record.author else "Panel's advice"
    question, outcome = clipped(one_line(record.question), 120), clipped(one_line(record.text), 200)
    text = f"**{kind}**, {day_of(record.at)}, on “{question}”: {outcome}"
    return f"- {wording.linked(text, 'open', record.link)}"


COMMAND = CommandKind(
    name="decisions",
    description="List past decisions",
    topic="record",
    help="looks one up",
    options=(Option("words", "Words to look for"),),
    is_private=always,
    is_meant=lambda typed: typed.is_order and len(typed.rest.split()) <= 4,
    handle=handle,
)
