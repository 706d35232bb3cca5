"""Reads back what was said in open panels while the bot was not listening. The inbox drops what it has seen."""

import asyncio
import logging
from collections.abc import Iterator

from bot import access, logs
from bot.events import Message
from bot.mail import PLACE, file_event
from bot.ports.chat import ChatError, ChatFault
from bot.services import Services
from panel_agents.pause import DAY
from storage.conversations import Conversation
from storage.sql import StorageError

log = logging.getLogger(__name__)

CLOSED_PANELS_WATCHED_FOR = 7 * DAY
PAGE = 100
_AT_ONCE = 4
_FIRST_BACKOFF, _LONGEST_BACKOFF = 0.2, 60
_PATIENCE = 5  # seconds that waiting work gives a platform that will not answer


async def fall_behind(services: Services, platform: str) -> None:
    now = services.clock()
    async with services.database.transaction() as tx:
        await tx.conversations.fall_behind(platform, now, now - CLOSED_PANELS_WATCHED_FOR)


async def catch_up_platform(services: Services, platform: str) -> None:
    """Newest first, a few at a time. One that fails waits for the next round, so that it holds up no other."""
    wait = _FIRST_BACKOFF
    while True:
        try:
            async with services.database.reading() as tx:
                keys = list(filter(services.delivers, await tx.conversations.behind(platform)))
            if not keys:
                return
            queue = iter(keys)
            async with asyncio.TaskGroup() as group:
                for _ in range(_AT_ONCE):
                    group.create_task(_work_through(services, queue))
        except* StorageError as errors:
            log.error("%s", errors.exceptions[0])
        await asyncio.sleep(wait)
        wait = min(2 * wait, _LONGEST_BACKOFF)


async def try_catching_up(services: Services, key: str) -> None:
    """For a conversation that has work waiting. If the platform will not answer, the work goes ahead."""
    wait = _FIRST_BACKOFF
    try:
        async with asyncio.timeout(_PATIENCE):
            while (conversation := await _behind(services, key)) and _wait_of(services, conversation) < _PATIENCE:
                await asyncio.sleep(_wait_of(services, conversation))
                if await _read_on(services, conversation):
                    await asyncio.sleep(wait)
                    wait *= 2
    except TimeoutError:
        async with services.database.transaction(key) as tx:  # or each step of the work would wait as long again
            await tx.conversations.read_later(key, services.clock() + _LONGEST_BACKOFF)


async def _work_through(services: Services, keys: Iterator[str]) -> None:
    for key in keys:
        logs.conversation.set(key)
        while (conversation := await _behind(services, key)) and not _wait_of(services, conversation):
            if error := await _read_on(services, conversation):
                await asyncio.sleep(error.retry_after)  # a limit on reading history covers the next place too
                break


async def _behind(services: Services, key: str) -> Conversation | None:
    async with services.database.reading() as tx:
        conversation = await tx.conversations.get(key)
    return conversation if conversation and conversation.behind_since is not None else None


def _wait_of(services: Services, conversation: Conversation) -> float:
    return max(0, (conversation.behind_since or 0) - services.clock())


async def _read_on(services: Services, conversation: Conversation) -> ChatError | None:
    """Files everything that was missed, or nothing. Returns a fault that is worth another try."""
    place, missed = PLACE.load(conversation.place), list[Message]()
    latest = conversation.read_up_to
    try:
        chat = await services.chat(place)
        while page := await chat.history(place, PAGE, after=latest):
            missed += await _unseen(services, conversation, page)
            latest = page[-1].id
            if len(page) < PAGE:
                break
    except ChatError as error:
        log.warning("Could not read back: %s", error)
        if error.retry_after:
            async with services.database.transaction(conversation.key) as tx:
                await tx.conversations.read_later(conversation.key, services.clock() + error.retry_after)
        if error.fault in (ChatFault.UNSURE, ChatFault.RATE_LIMITED):
            return error
    except StorageError:
        raise
    except Exception:
        log.exception("Could not read back")  # it would fail the same way for ever, and block the conversation
    async with services.database.transaction(conversation.key) as tx:
        current = await tx.conversations.get(conversation.key, lock=True)
        await tx.conversations.caught_up(conversation, latest)
        for message in missed:
            if current and message.at > current.reset_at:  # a reset may have come while we were reading
                await file_event(tx, place, message, services.clock())
    return None


async def _unseen(services: Services, conversation: Conversation, page: list[Message]) -> list[Message]:
    retention = services.settings.retention_days * DAY
    oldest = services.clock() - retention if retention else 0
    people = [message for message in page if not (message.ours or message.author.is_bot) and message.at > oldest]
    async with services.database.reading() as tx:
        seen = await tx.inbox.consumers(conversation.key, [message.id for message in people])
    return [
        message
        for message in people
        if message.id not in seen and not access.shut_out(services.settings, message.place, message.author)
    ]
