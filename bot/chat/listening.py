"""When the bot answers: if it is asked, or while it is alone with one person in a thread. It does not butt in."""

from bot.address import EVERYONE, Address
from bot.chat import session
from bot.chat.queue import Answer, queue
from bot.desk import Desk
from bot.errors import CommandError
from bot.events import Message

MOST_WAITING = 10


async def follow_thread(desk: Desk, message: Message, is_ours: bool) -> bool:
    """Notes who is talking in a thread. True if this is the one person that the bot is talking with."""
    partner, author = desk.conversation.partner, message.author.id
    if desk.place.thread and (partner or is_ours):
        await desk.set_partner(author if partner in ("", author) else EVERYONE)
    return desk.conversation.partner == author


async def take_message(desk: Desk, message: Message, address: Address) -> bool:
    is_follow_up = address.from_partner and not message.mentioned
    points_at_something = message.attachments or (message.mentions_bot and (message.reply_to or desk.place.thread))
    if not (address.to_us or is_follow_up) or not (message.text.strip() or points_at_something):
        return False
    if desk.place.thread and not desk.conversation.partner:
        await desk.set_partner(message.author.id)
    if len(await desk.tx.errands.waiting(desk.key)) >= MOST_WAITING:
        raise CommandError(
            f"I have {MOST_WAITING} messages still to answer here. Send this one again when I have caught up."
        )
    await queue_answer(desk, message, is_follow_up=not address.to_us)
    return True


async def queue_answer(desk: Desk, message: Message, *, is_follow_up: bool = False) -> None:
    await queue(desk, Answer(message, await session.current(desk), is_follow_up))
