"""A chat session keeps the SOUL.md that it began with, and ends at `reset` or after an hour of silence."""

from bot.desk import Desk
from bot.events import Place
from bot.services import Services
from panel_agents.pause import HOUR


async def current(desk: Desk) -> int:
    if resumed := await desk.tx.sessions.resume(desk.key, desk.now - HOUR, desk.now):
        return resumed
    return await desk.tx.sessions.start(desk.key, await desk.tx.identities.keep(desk.services.identity()), desk.now)


async def end(desk: Desk, sent_at: float) -> None:
    await desk.tx.sessions.end(desk.key, desk.now - HOUR)
    await desk.tx.conversations.reset(desk.key, sent_at)


async def identity_for(services: Services, place: Place) -> str:
    """For a call that should not itself begin a session."""
    async with services.database.reading() as tx:
        return await tx.sessions.current_identity(place.key, services.clock() - HOUR) or services.identity()
