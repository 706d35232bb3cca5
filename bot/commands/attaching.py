"""Attaches a soul to a channel, whether it was chosen or has just been made."""

from bot.chat.soul_line import SoulLine
from bot.conversation.characters import as_attached
from bot.conversation.locked import LockedConversation, answering
from bot.conversation.tasks import queue
from bot.panel.stored import current_panel
from bot.ports.events import Request
from bot.ports.posts import Post
from panel_agents.panel import Phase
from souls.archetype import Archetype
from souls.sentinels import scaffold


async def attach_soul(locked: LockedConversation, request: Request, soul: Archetype) -> None:
    await locked.tx.channels.attach_soul(locked.place.channel_key, as_attached(soul))
    await queue(locked, SoulLine(soul, request.author.id, answering(request, Post("", frame=scaffold(soul.name)))))
    # In a DM every message is addressed to us, so a closed panel would answer what is now meant for the soul.
    if locked.place.direct and (stored := await current_panel(locked)) and stored.panel.phase is Phase.CLOSED:
        await stored.stop()
