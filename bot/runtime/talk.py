"""Messages that are not addressed to the bot. Most are people's talk with each other, which must never be written.

So such a message does not wait in the inbox. It is offered to the consumers from memory, and only its id is kept.
"""

import logging

from bot.conversation.envelopes import PLACE, Consumer, add_to_inbox, wake
from bot.conversation.locked import LockedConversation, already_locked, lock_conversation
from bot.conversation.services import Services
from bot.panel.replies import overhear
from bot.panel.stored import current_panel
from bot.ports.events import Message, Place
from bot.runtime.dispatch import UnhandledEventError, consume_inbox, consume_unstored, give_up_on
from panel_agents.panel import Phase
from panel_agents.pause import holds_the_floor
from souls.sentinels import sentinel
from storage.database import Transaction
from storage.subjects.conversations import Conversation

log = logging.getLogger(__name__)


async def is_addressed(tx: Transaction, message: Message) -> bool:
    place = message.place
    return message.mentions_bot or place.direct or await tx.posted.get(place.key, message.reply_to) is not None


async def take_talk(services: Services, tx: Transaction, message: Message, *, is_missed: bool = False) -> bool:
    """Whether it now waits in the inbox, as it does only if a panel is sure to hear it, or it is a sentinel."""
    conversation = await tx.conversations.get(message.place.key, lock=True)
    if not conversation:
        return False
    locked = await already_locked(services, tx, conversation, {})
    must_wait = conversation.behind_since is not None and not is_missed  # for what was missed before it
    awaits_soul = locked.characters.awaits_check and sentinel(message.text)  # it may be another channel's
    if awaits_soul or await _panel_will_hear(locked, message, must_wait):
        return await add_to_inbox(tx, locked.place, message, locked.now)
    if not must_wait:
        await consume_inbox(locked, until=message.at)  # an earlier event may decide whom it is for
    if await consume_unstored(locked, message) is not Consumer.NOBODY:
        await wake(tx, locked.place, locked.now)
    return False


async def take_from_app(services: Services, message: Message) -> None:
    """Another app is heard only by a panel in the panel's thread. Nothing else of it is stored."""
    key = message.place.key
    async with services.database.reading() as tx:
        if not (message.place.thread and await tx.panels.unfinished(key)):
            return
    async with lock_conversation(services, key) as locked:
        if not await locked.tx.inbox.consumers(key, [message.id]) and await overhear(locked, message):
            await locked.tx.inbox.dismiss(key, message.id, message.at, Consumer.PANEL)
            if message.attachments:
                await wake(locked.tx, locked.place, locked.now)


async def take_missed(services: Services, conversation: Conversation, missed: list[Message], latest: str) -> None:
    """Takes in all that was read back, or nothing, and marks the conversation as read up to `latest`."""
    place = PLACE.load(conversation.place)
    try:
        async with services.database.transaction(conversation.key) as tx:
            current = await tx.conversations.get(conversation.key, lock=True)
            await tx.conversations.caught_up(conversation, latest)
            for message in missed:
                if current and message.at > current.reset_at:  # a reset may have come while we were reading
                    await _take_one_missed(services, tx, place, message)
    except UnhandledEventError as unhandled:
        await set_aside(services, place, unhandled)
        await take_missed(services, conversation, missed, latest)


async def set_aside(services: Services, place: Place, unhandled: UnhandledEventError) -> None:
    """Gives up on the event that met a bug, so that the next attempt gets past it."""
    log.error("An event could not be handled", exc_info=unhandled.__cause__)
    async with services.database.transaction(place.key) as tx:
        await wake(tx, place, services.clock())
    async with lock_conversation(services, place.key) as locked:
        await give_up_on(locked, unhandled)


async def _take_one_missed(services: Services, tx: Transaction, place: Place, message: Message) -> None:
    if message.is_kept_from_bot or await tx.inbox.consumers(place.key, [message.id]):
        return
    if await is_addressed(tx, message):
        await add_to_inbox(tx, place, message, services.clock())
    else:
        await take_talk(services, tx, message, is_missed=True)


async def _panel_will_hear(locked: LockedConversation, message: Message, must_wait: bool) -> bool:
    if not locked.access.may_steer(locked.place, message.author):
        return False
    if locked.place.thread:
        return any(row.phase != Phase.STOPPED for row in await locked.tx.panels.unfinished(locked.key))
    stored = await current_panel(locked) if must_wait else None
    return stored is not None and holds_the_floor(stored.panel, locked.now)
