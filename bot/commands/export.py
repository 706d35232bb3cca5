"""`export`: a panel as a file."""

from bot.conversation.commands import CommandKind, said_alone
from bot.conversation.locked import LockedConversation
from bot.panel.export import export_panel
from bot.panel.stored import panel_meant
from bot.ports.events import Command
from bot.ports.posts import Post


async def handle(locked: LockedConversation, command: Command, text: str) -> None:
    file = await export_panel(locked.tx, (await panel_meant(locked)).id, locked.characters.cast.members())
    await locked.answer(command, Post("The panel, as a decision record.", files=(file,)))


COMMAND = CommandKind(
    name="export",
    description="Get the panel as a Markdown file",
    topic="record",
    help="saves a panel",
    is_meant=said_alone(at_panel=True),
    handle=handle,
)
