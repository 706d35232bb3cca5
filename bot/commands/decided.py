"""`decided`: records what the team chose."""

import re

from bot.config.errors import CommandError
from bot.conversation.access import Access
from bot.conversation.commands import LONGEST_TEXT, CommandKind, Typed
from bot.conversation.locked import LockedConversation
from bot.panel import wording
from bot.panel.stored import load_panel, panel_meant
from bot.ports.commands import Option
from bot.ports.events import Command
from bot.ports.posts import Post
from panel_agents.memory import Record
from panel_agents.transcript import clipped, one_line, plain_name

LONGEST_DECISION = 2000


async def handle(locked: LockedConversation, command: Command, text: str) -> None:
    if not text or len(text) > LONGEST_DECISION:
        raise CommandError(
            f"Say what the team chose, in up to {LONGEST_DECISION:,} characters: `decided keep one service`."
        )
    file = await load_panel(locked, await panel_meant(locked))
    link = locked.platforms.link(command.place, command.message_id) or locked.link_to(file.row)
    record = Record(file.panel.question, text, locked.now, plain_name(command.author.name), link)
    await locked.tx.records.add(locked.place.channel_key, locked.place.audience, file.id, record)
    await file.refresh_opening()
    question = clipped(one_line(file.panel.question), 150)
    await locked.answer(command, Post(f"Recorded as the team's decision on “{question}”:\n{wording.quote(text)}"))


def _is_meant(typed: Typed) -> bool:
    address = typed.address
    if not typed.rest:
        return address.to_us
    if typed.text.lower().startswith("decided:"):
        return address.to_us or address.at_panel
    # Away from a panel, a second sentence is usually a request: "decided on Postgres. Review the schema."
    is_one_sentence = not re.search(r"[.!]\s+\S|\n", typed.rest)
    return "?" not in typed.rest and (address.after_panel or (typed.message.mentions_bot and is_one_sentence))


COMMAND = CommandKind(
    name="decided",
    description="Record what the team decided",
    topic="record",
    help="records your choice",
    options=(Option("text", "The decision", longest=LONGEST_TEXT),),
    require=Access.require_panel_user,
    is_meant=_is_meant,
    handle=handle,
)
