"""The scheduler of `greenroom run` in a cluster. It advances nothing, and hears from the workers what to post."""

from bot.config.settings import Settings
from bot.conversation.services import Services
from storage.postgres.listener import Listener
from storage.postgres.locks import Claim
from storage.sql import Signals


class Relay:
    def __init__(self, services: Services, listener: Listener) -> None:
        self._database = services.database
        self._listener = listener

    async def run(self) -> None:
        await self._listener.run(self._find_unsent)

    async def drain(self, seconds: float) -> None:
        """Calls in flight are the workers', and go on."""

    async def _find_unsent(self) -> None:
        async with self._database.reading() as tx:
            lanes = await tx.outbox.lanes()
        self._database.tell_listeners(Signals(lanes=set(lanes)))


def claim_on(platform: str, settings: Settings) -> Claim:
    if platform == "discord" and settings.discord_shards and settings.discord_shard_count:
        return Claim(platform, settings.discord_shards, settings.discord_shard_count)
    return Claim(platform)
