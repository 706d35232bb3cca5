"""`reset`: chat reads nothing that was said before it."""

from bot.conversation import session
from bot.conversation.commands import CommandKind, said_alone
from bot.conversation.locked import LockedConversation
from bot.panel.stored import current_panel
from bot.ports.events import Command
from bot.ports.posts import Post
from panel_agents.panel import Phase


async def handle(locked: LockedConversation, command: Command, text: str) -> None:
    await session.end(locked, command.at)
    if not locked.place.thread and (stored := await current_panel(locked)) and stored.panel.phase is Phase.CLOSED:
        await stored.stop()
    await locked.answer(command, Post("Starting afresh: I will not use anything said above. Any soul stays attached."))


COMMAND = CommandKind(
    name="reset",
    description="Start afresh here",
    topic="control",
    help="starts afresh",
    is_meant=said_alone(by_partner=True),
    handle=handle,
)
