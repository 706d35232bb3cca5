"""Exactly one thing consumes a message, in this order: a command, a sentinel, a pending question, a panel, chat."""

from bot.chat.listening import take_message
from bot.commands import answers, soul
from bot.commands.greenroom import run_command
from bot.commands.parsing import typed_command
from bot.commands.reports import introduce
from bot.desk import Desk, Request
from bot.errors import UNEXPECTED, CommandError
from bot.events import Added, Command, Event, Message, Press, is_aside
from bot.mail import INCOMING, Consumer, Receipt
from bot.panel import hearing
from bot.panel.receipts import take_receipt
from souls.sentinels import sentinel
from storage.sql import StorageError


class UnhandledEventError(Exception):
    """Consuming one event met a bug. It must not block those behind it."""

    def __init__(self, row: int, event: Event | Receipt | None) -> None:
        super().__init__(row)
        self.row = row
        self.event = event


async def consume_inbox(desk: Desk) -> None:
    for row, payload in await desk.tx.inbox.pending(desk.key):
        event, epoch = None, desk.conversation.epoch
        try:
            event = INCOMING.load(payload)
            consumer = await _consume(desk, event)
        except StorageError:
            raise
        except Exception as error:
            raise UnhandledEventError(row, event) from error
        await desk.tx.inbox.consume(row, consumer)
        if desk.conversation.epoch != epoch:
            return await consume_inbox(desk)  # `forget` may have taken the rest
    return None


async def give_up_on(desk: Desk, unhandled: UnhandledEventError) -> None:
    await desk.tx.inbox.consume(unhandled.row, Consumer.NOBODY)
    event = unhandled.event
    if isinstance(event, Command | Press) or (
        isinstance(event, Message) and (event.mentions_bot or event.place.direct)
    ):
        await desk.tell(event, UNEXPECTED)


async def _consume(desk: Desk, event: Event | Receipt) -> Consumer:
    if isinstance(event, Added):
        await introduce(desk)
        return Consumer.NOBODY
    if not isinstance(event, Message | Command | Press):
        await take_receipt(desk, event)
        return Consumer.PANEL
    try:
        consumer = await _consume_request(desk, event)
    except CommandError as error:
        await desk.tell(event, str(error))
        consumer = Consumer.COMMAND
    if consumer is not Consumer.NOBODY:
        await desk.tx.channels.visit(desk.place.channel_key, event.author.id, desk.now)
    return consumer


async def _consume_request(desk: Desk, request: Request) -> Consumer:
    if isinstance(request, Command):
        await run_command(desk, request)
        return Consumer.COMMAND
    if isinstance(request, Press):
        await answers.take_press(desk, request)
        return Consumer.QUESTION
    if is_aside(request.text) and not request.mentions_bot:
        return Consumer.NOBODY

    address = await hearing.address_of(desk, request)
    if command := typed_command(request, address, desk.services.evidence.names):
        await run_command(desk, command)
        return Consumer.COMMAND
    if said := sentinel(request.text):
        if not await soul.may_use_sentinels(desk, request, address):
            return Consumer.NOBODY
        await soul.take_sentinel(desk, request, said)
        return Consumer.SENTINEL
    if await answers.take_typed(desk, request) or await soul.pass_answer_to_channel(desk, request):
        return Consumer.QUESTION
    if await hearing.take_reply(desk, request, address):
        return Consumer.PANEL
    return Consumer.CHAT if await take_message(desk, request, address) else Consumer.NOBODY
