"""Reads back what was said in open panels while the bot was not listening. The inbox drops what it has seen."""

import asyncio
import logging
from contextlib import suppress

from bot import access, logs
from bot.events import Message, Place
from bot.mail import PLACE, file_event
from bot.ports.chat import ChatError, ChatFault
from bot.services import Services
from panel_agents.pause import DAY

log = logging.getLogger(__name__)

CLOSED_PANELS_WATCHED_FOR = 7 * DAY
PAGE = 100
MOST_PAGES = 20
_AT_ONCE = 4
_PATIENCE = 10


async def fall_behind(services: Services, platform: str) -> None:
    now = services.clock()
    async with services.database.transaction() as tx:
        await tx.conversations.fall_behind(platform, now, now - CLOSED_PANELS_WATCHED_FOR)


async def catch_up_platform(services: Services, platform: str) -> None:
    """Newest first, a few at a time, until none is behind."""
    async with services.database.reading() as tx:
        keys = iter(filter(services.delivers, await tx.conversations.behind(platform)))

    async def work_through() -> None:
        for key in keys:
            logs.conversation.set(key)
            wait = await _attempt(services, key)
            while wait:
                await asyncio.sleep(wait)
                wait = await _attempt(services, key)

    await asyncio.gather(*(work_through() for _ in range(_AT_ONCE)))


async def try_catching_up(services: Services, key: str) -> None:
    """For a conversation that has work waiting. If the platform will not answer, the work goes ahead."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE):
            await _attempt(services, key)


async def _attempt(services: Services, key: str) -> float:
    """Returns how long to wait before trying again, or 0 once it is done."""
    async with services.database.reading() as tx:
        conversation = await tx.conversations.get(key)
    if not conversation or conversation.behind_since is None:
        return 0
    place, missed = PLACE.load(conversation.place), []
    try:
        missed = await _read_after(services, place, conversation.read_up_to)
    except ChatError as error:
        log.warning("Could not read back: %s", error)
        if error.fault in (ChatFault.UNSURE, ChatFault.RATE_LIMITED):
            return error.retry_after or _PATIENCE
    now, retention = services.clock(), services.settings.retention_days * DAY
    oldest = max(conversation.reset_at, now - retention if retention else 0)
    async with services.database.transaction() as tx:
        await tx.conversations.caught_up(conversation, missed[-1].id if missed else conversation.read_up_to)
        people = [message for message in missed if not (message.ours or message.author.is_bot) and message.at > oldest]
        seen = await tx.inbox.consumers(key, [message.id for message in people])
        for message in people:
            if message.id not in seen and not access.shut_out(services.settings, place, message.author):
                await file_event(tx, place, message, now)
    return 0


async def _read_after(services: Services, place: Place, after: str) -> list[Message]:
    chat, messages = await services.chat(place), list[Message]()
    for _ in range(MOST_PAGES):
        page = await chat.history(place, PAGE, after=messages[-1].id if messages else after)
        messages += page
        if len(page) < PAGE:
            break
    return messages
