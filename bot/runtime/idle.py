"""Waits until the bot has nothing left to do in a place, so that the terminal knows when to read its next line."""

import asyncio
from collections.abc import Callable

from bot.ports.events import Place
from storage.database import Database

# Looking costs CPU that a local model needs, so the pauses between looks grow.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.02, 0.25
_GROWTH = 1.1


async def wait_until_idle(database: Database, clock: Callable[[], float], place: Place, gathering: bool) -> None:
    pause = _SHORTEST_PAUSE
    while not await _is_idle(database, clock, place, gathering):
        await asyncio.sleep(pause)
        pause = min(pause * _GROWTH, _LONGEST_PAUSE)


async def _is_idle(database: Database, clock: Callable[[], float], place: Place, gathering: bool) -> bool:
    async with database.reading() as tx:
        # In this order, since a delivery can wake the conversation and the conversation can queue a delivery.
        before = await tx.outbox.is_idle(place.key)
        state = await tx.conversations.get(place.key)
        if not (before and await tx.outbox.is_idle(place.key)):
            return False
    if not state or state.due_at is None:
        return True
    return state.due_at > clock() and (gathering or not state.gathering)
