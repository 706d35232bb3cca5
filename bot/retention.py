"""Applies GREENROOM_RETENTION_DAYS, at the start and then hourly."""

import asyncio
import logging

from bot.services import Services
from panel_agents.pause import DAY, HOUR
from storage.sql import StorageError

log = logging.getLogger(__name__)


async def keep_pruning(services: Services) -> None:
    while True:
        if days := services.settings.retention_days:
            try:
                async with services.database.transaction() as tx:
                    await tx.erasure.prune(services.clock() - days * DAY)
            except StorageError as error:
                log.error("Could not prune: %s", error)
        await asyncio.sleep(HOUR)
