"""Posts the outbox: in order, one request at a time for each lane, and each part once.

A part is marked `sending` before it is posted. One that is found so marked is looked for before it is posted again.
"""

import asyncio
import logging
from dataclasses import replace

from bot import logs
from bot.events import Place
from bot.mail import (
    OUTGOING,
    PLACE,
    Landed,
    Milestone,
    Receipt,
    ThreadDelayed,
    ThreadOpened,
    ThreadRequest,
    Undelivered,
    file_receipt,
)
from bot.ports.chat import Chat, ChatError, ChatFault
from bot.posts import Post, Sent
from bot.runners import Runners
from bot.services import Services
from storage.database import Transaction
from storage.outbox import Outgoing
from storage.sql import Signals

log = logging.getLogger(__name__)

FIRST_BACKOFF = 0.2
LONGEST_BACKOFF = 60
GIVE_UP_AFTER = 24 * 3600
_WORTH_TELLING = 5  # seconds of delay to a thread
_WITHHELD = "A message was not posted."


class Delivery:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._runners = Runners(self._deliver)

    async def run(self) -> None:
        self._services.database.listeners.append(self._on_commit)
        await self.look_again()
        await self._runners.fatal

    async def look_again(self) -> None:
        async with self._services.database.reading() as tx:
            self._on_commit(Signals(lanes=set(await tx.outbox.lanes())))

    async def drain(self, seconds: float) -> None:
        await self._runners.drain(seconds)

    def _on_commit(self, signals: Signals) -> None:
        for lane in signals.lanes:
            if self._services.delivers(lane):
                self._runners.nudge(lane)

    async def _deliver(self, lane: str, nudge: asyncio.Event) -> None:
        key, platform = lane.partition("#")[0], lane.partition("/")[0]
        logs.conversation.set(key)
        await self._services.opened[platform].wait()
        await _Courier(self._services, self._services.chats[platform], lane).empty_lane(nudge)


class _Courier:
    def __init__(self, services: Services, chat: Chat, lane: str) -> None:
        self._services = services
        self._database = services.database
        self._chat = chat
        self._lane = lane
        self._failures = 0

    async def empty_lane(self, nudge: asyncio.Event) -> None:
        while True:
            nudge.clear()
            async with self._database.transaction() as tx:
                row = await tx.outbox.next(self._lane)
                conversation = row and await tx.conversations.get(row.conversation)
                if not row or not conversation:
                    return
                now, item = self._services.clock(), OUTGOING.load(row.payload)
                parts = self._chat.parts(item) if isinstance(item, Post) else []
                wait = row.not_before - now
                if wait <= 0 and row.state == "new" and _posts_next(row, parts):
                    await tx.outbox.begin(row.id, now)
            if wait > 0:
                await asyncio.sleep(min(wait, 1))
                continue
            place = PLACE.load(conversation.place)
            try:
                await (
                    self._open_thread(place, row, item)
                    if isinstance(item, ThreadRequest)
                    else self._step(place, row, parts)
                )
            except ChatError as error:
                log.warning("Could not post: %s", error)
                await self._recover(place, row, item, error)

    async def _step(self, place: Place, row: Outgoing, parts: list[Post]) -> None:
        number = len(row.message_ids)
        if row.state == "sending":
            await self._resolve_doubt(place, row, parts)
        elif _posts_next(row, parts):
            sent = await self._chat.send(place, parts[number], f"{row.key}-{number}")
            await self._confirm(place, row, sent, row.revision, len(parts))
        else:
            # A post that has shrunk leaves messages over, which cannot be empty.
            shown = [*parts, *[Post("…")] * number]
            for message_id, part in zip(row.message_ids, shown, strict=False):
                if message_id:
                    await self._chat.edit(place, message_id, part)
            async with self._database.transaction() as tx:
                await tx.outbox.advance(row, row.message_ids, row.revision, number >= len(parts))

    async def _resolve_doubt(self, place: Place, row: Outgoing, parts: list[Post]) -> None:
        number = len(row.message_ids)
        async with self._database.reading() as tx:
            after = await tx.posted.latest(row.conversation)
        try:
            part = parts[min(number, len(parts) - 1)]
            sent = await self._chat.find(place, part, f"{row.key}-{number}", after, row.tried_at)
        except ChatError as error:
            if error.fault in (ChatFault.UNSURE, ChatFault.RATE_LIMITED):
                raise
            sent = None  # where history cannot be read, a repeat is better than a loss
        if sent:
            await self._confirm(place, row, sent, row.shown_revision, len(parts))
        else:
            async with self._database.transaction() as tx:
                await tx.outbox.postpone(row.id, 0, in_doubt=False)

    async def _confirm(self, place: Place, row: Outgoing, sent: Sent, revision: int, parts: int) -> None:
        number, self._failures = len(row.message_ids), 0
        async with self._database.transaction() as tx:
            if row.receipt and number == 0:
                await self._report(tx, place, row, Landed(row.panel, Milestone(row.receipt), sent.id, sent.at))
            if await tx.outbox.advance(row, [*row.message_ids, sent.id], revision, number + 1 >= parts) and sent.id:
                await tx.posted.add(row.conversation, sent.id, row.id, number, sent.at)

    async def _open_thread(self, place: Place, row: Outgoing, request: ThreadRequest) -> None:
        await self._thread_settled(place, row, await self._chat.open_thread(place, request.on_message, request.title))

    async def _thread_settled(self, place: Place, row: Outgoing, thread: Place | None) -> None:
        async with self._database.transaction() as tx:
            await self._report(tx, place, row, ThreadOpened(row.panel, thread))
            await tx.outbox.advance(row, [], row.revision, is_whole=True)

    async def _recover(self, place: Place, row: Outgoing, item: Post | ThreadRequest, error: ChatError) -> None:
        now = self._services.clock()
        is_passing = error.fault in (ChatFault.UNSURE, ChatFault.RATE_LIMITED)
        if is_passing and now < row.queued_at + GIVE_UP_AFTER:
            wait = error.retry_after or min(FIRST_BACKOFF * 2 ** min(self._failures, 10), LONGEST_BACKOFF)
            self._failures += 1
            async with self._database.transaction() as tx:
                if isinstance(item, ThreadRequest) and wait >= _WORTH_TELLING:
                    await self._report(tx, place, row, ThreadDelayed(row.panel, wait))
                await tx.outbox.postpone(
                    row.id, now + wait, in_doubt=error.fault is ChatFault.UNSURE or row.state == "sending"
                )
        elif isinstance(item, ThreadRequest):
            await self._thread_settled(place, row, None)
        else:
            async with self._database.transaction() as tx:
                await self._give_up(tx, place, row, item, error)

    async def _give_up(self, tx: Transaction, place: Place, row: Outgoing, post: Post, error: ChatError) -> None:
        notice = Post(f"{_WITHHELD} {error}", private_to=post.private_to, token=post.token, reply_to=post.reply_to)
        was_edit = bool(row.message_ids) and row.revision != row.shown_revision
        is_minor = post.unfinished or post.text.startswith(_WITHHELD) or (was_edit and not post.reply_to)
        if is_minor or (post.private_to and error.fault is not ChatFault.REJECTED):
            # A preview, a notice or a change of status is not worth another message, nor a place in the queue.
            await tx.outbox.advance(row, row.message_ids, row.revision, is_whole=True)
        elif error.fault is ChatFault.REJECTED:
            await tx.outbox.replace(row.id, OUTGOING.dump(notice))
        elif was_edit and error.fault is ChatFault.GONE:
            await tx.outbox.replace(row.id, row.payload)  # someone deleted the preview of this answer
        else:
            await self._report(tx, place, row, Undelivered(row.panel, str(error), error.fault is ChatFault.GONE))
            await tx.outbox.hold(row)
            if post.token and post.asked_by:
                private = replace(notice, private_to=post.asked_by)
                await tx.outbox.add(row.conversation, OUTGOING.dump(private), self._services.clock())

    async def _report(self, tx: Transaction, place: Place, row: Outgoing, receipt: Receipt) -> None:
        now = self._services.clock()
        await file_receipt(tx, place, f"{row.key}:{now}", receipt, now)


def _posts_next(row: Outgoing, parts: list[Post]) -> bool:
    """Whether the next request makes a new message, as opposed to editing those that the row has."""
    is_current = not row.message_ids or row.revision == row.shown_revision
    return is_current and len(row.message_ids) < len(parts)
