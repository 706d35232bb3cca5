"""Exactly one thing consumes a message, in this order: a command, a sentinel, a pending question, a panel, chat."""

import math

from bot.chat.serious_mode import may_use_sentinels, take_sentinel
from bot.chat.when_to_answer import take_message
from bot.commands.agent_soul import pass_answer_to_channel
from bot.commands.decided import offer_to_record
from bot.config.errors import UNEXPECTED, CommandError
from bot.conversation import questions
from bot.conversation.envelopes import INCOMING, Consumer, InboxEvent, Receipt, Undelivered
from bot.conversation.locked import LockedConversation
from bot.conversation.texts import TEXTS
from bot.panel import replies
from bot.panel.delivered import take_receipt
from bot.ports.events import Added, Command, Message, Press, Request
from bot.ports.posts import Post
from souls.sentinels import sentinel
from storage.sql import StorageError


class UnhandledEventError(Exception):
    """Consuming one event met a bug. It must not block those behind it."""

    def __init__(self, row: int, event: InboxEvent | Receipt | None) -> None:
        super().__init__(row)
        self.row = row
        self.event = event


async def consume_inbox(locked: LockedConversation, until: float = math.inf) -> None:
    """Messages that were sent after `until` go on waiting, with all that is behind them."""
    for row, payload in await locked.tx.inbox.pending(locked.key):
        event, epoch = None, locked.conversation.epoch
        try:
            event = INCOMING.load(payload)
            if isinstance(event, Message) and event.at > until:
                return None
            consumer = await _consume(locked, event)
        except StorageError:
            raise
        except Exception as error:
            raise UnhandledEventError(row, event) from error
        await locked.tx.inbox.consume(row, consumer)
        if locked.conversation.epoch != epoch:
            return await consume_inbox(locked, until)  # `forget` may have taken the rest
    return None


async def consume_unstored(locked: LockedConversation, message: Message) -> Consumer:
    """For a message that was never put in the inbox. Only its consumer, if it has one, writes its text."""
    try:
        consumer = await _consume(locked, message)
    except StorageError:
        raise
    except Exception as error:
        raise UnhandledEventError(0, message) from error
    await locked.tx.inbox.dismiss(locked.key, message.id, message.at, consumer)
    return consumer


async def give_up_on(locked: LockedConversation, unhandled: UnhandledEventError) -> None:
    event = unhandled.event
    if unhandled.row:
        await locked.tx.inbox.consume(unhandled.row, Consumer.NOBODY)
    elif isinstance(event, Message):
        await locked.tx.inbox.dismiss(locked.key, event.id, event.at)
    if isinstance(event, Command | Press) or (
        isinstance(event, Message) and (event.mentions_bot or event.place.direct)
    ):
        await locked.tell(event, UNEXPECTED)


async def _consume(locked: LockedConversation, event: InboxEvent | Receipt) -> Consumer:
    if isinstance(event, Added):
        await locked.post(Post(TEXTS.render("introduction")))
        return Consumer.NOBODY
    if not isinstance(event, Request):
        if isinstance(event, Undelivered) and event.gone:
            await questions.take_loss(locked, event.question)
        await take_receipt(locked, event)
        return Consumer.PANEL
    try:
        consumer = await _consume_request(locked, event)
    except CommandError as error:
        await locked.tell(event, str(error))
        consumer = Consumer.COMMAND
    if consumer is not Consumer.NOBODY:
        await locked.tx.channels.visit(locked.place.channel_key, event.author.id, locked.now)
    return consumer


async def _consume_request(locked: LockedConversation, request: Request) -> Consumer:
    if isinstance(request, Command):
        return await _run(locked, request)
    if isinstance(request, Press):
        async with questions.moving_on(locked, request):
            await questions.take_press(locked, request)
        return Consumer.QUESTION
    if request.is_kept_from_bot:
        return Consumer.NOBODY

    address = await replies.address_of(locked, request)
    if address.partner is not None:
        await locked.set_partner(address.partner)
    if command := locked.registry.commands.typed_in(request, address, locked.repositories.names):
        return await _run(locked, command)
    if said := sentinel(request.text):
        if not await may_use_sentinels(locked, request, address):
            return Consumer.NOBODY
        async with questions.moving_on(locked, request):
            await take_sentinel(locked, request, said)
        return Consumer.SENTINEL
    if await questions.take_typed(locked, request) or await pass_answer_to_channel(locked, request):
        return Consumer.QUESTION
    await offer_to_record(locked, request, address)
    if await replies.take_reply(locked, request, address):
        return Consumer.PANEL
    return Consumer.CHAT if await take_message(locked, request, address) else Consumer.NOBODY


async def _run(locked: LockedConversation, command: Command) -> Consumer:
    async with questions.moving_on(locked, command):
        await locked.registry.commands.run(locked, command)
    return Consumer.COMMAND
