"""When the bot answers: if it is asked, or while it is alone with one person in a thread. It does not butt in."""

from bot.chat.answer import Answer
from bot.config.errors import CommandError
from bot.conversation import session
from bot.conversation.address import EVERYONE, Address
from bot.conversation.locked import LockedConversation
from bot.conversation.tasks import queue
from bot.ports.events import Message

MOST_WAITING = 10


def partner_after(locked: LockedConversation, message: Message, is_ours: bool) -> str:
    """Whom the bot is talking with in a thread, once this message's author has spoken there."""
    partner, author = locked.conversation.partner, message.author.id
    if locked.place.thread and (partner or is_ours):
        return author if partner in ("", author) else EVERYONE
    return partner


async def take_message(locked: LockedConversation, message: Message, address: Address) -> bool:
    is_follow_up = address.from_partner and not message.mentioned
    points_at_something = message.attachments or (message.mentions_bot and (message.reply_to or locked.place.thread))
    if not (address.to_us or is_follow_up) or not (message.whole_text.strip() or points_at_something):
        return False
    if locked.place.thread and not locked.conversation.partner:
        await locked.set_partner(message.author.id)
    if len(await locked.tx.tasks.waiting(locked.key)) >= MOST_WAITING:
        raise CommandError(
            f"I have {MOST_WAITING} messages still to answer here. Send this one again when I have caught up."
        )
    await queue_answer(locked, message, is_follow_up=not address.to_us)
    return True


async def queue_answer(locked: LockedConversation, message: Message, *, is_follow_up: bool = False) -> None:
    await queue(locked, Answer(message, await session.current(locked), is_follow_up))
