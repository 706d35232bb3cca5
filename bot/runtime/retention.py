"""Applies GREENROOM_RETENTION_DAYS, at the start and then hourly."""

import asyncio
import logging
from collections.abc import Callable

from panel_agents.pause import DAY, HOUR
from storage.database import Database
from storage.sql import StorageError

log = logging.getLogger(__name__)


async def keep_pruning(database: Database, clock: Callable[[], float], days: float) -> None:
    while True:
        if days:
            try:
                async with database.transaction() as tx:
                    await tx.erasure.prune(clock() - days * DAY)
            except StorageError as error:
                log.error("Could not prune: %s", error)
        await asyncio.sleep(HOUR)
