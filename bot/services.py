"""The parts that all of the core works with."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from bot.calls.budget import Budget
from bot.calls.caller import Caller
from bot.codec import Codec
from bot.errors import CommandError
from bot.events import Place
from bot.ports.chat import Chat
from bot.ports.evidence import Evidence
from bot.ports.model import Model, Tier
from bot.settings import Settings
from panel_agents.personas import Cast
from souls.archetype import Archetype
from souls.catalog import Catalog
from souls.identity import read_identity
from souls.textfile import FileError
from storage.channels import Channel
from storage.database import Database

ARCHETYPE: Codec[Archetype] = Codec(Archetype)
_WAIT_FOR_PLATFORM = 10


class Services:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        model: Model,
        chats: Sequence[Chat],
        evidence: Evidence,
        *,
        default_repository: str = "",
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.settings = settings
        self.database = database
        self.model = model
        self.chats = {chat.platform: chat for chat in chats}
        self.opened = {chat.platform: asyncio.Event() for chat in chats}
        self.evidence = evidence
        self.clock = clock
        self.cast = Cast(settings.home / "personas")
        self.catalog = Catalog(settings.home / "souls", settings.hidden_souls)
        self.budget = Budget(settings, model)
        self.caller = Caller(settings, database, model, self.budget, clock)
        self._default_repository = default_repository

    async def chat(self, place: Place) -> Chat:
        """Gives a platform that is still starting a moment to open."""
        if not self.opened[place.platform].is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(_WAIT_FOR_PLATFORM):
                    await self.opened[place.platform].wait()
        return self.chats[place.platform]

    def delivers(self, key: str) -> bool:
        """Whether a conversation's platform, and on Discord its shard, is held by this process."""
        platform, workspace, _ = key.split("/", 2)
        shards, count = self.settings.discord_shards, self.settings.discord_shard_count
        if platform == "discord" and shards and count and platform in self.chats:
            return (int(workspace or 0) >> 22) % count in shards
        return platform in self.chats

    def link(self, place: Place, message_id: str) -> str:
        return self.chats[place.platform].link(place, message_id) if message_id else ""

    def identity(self) -> str:
        try:
            return read_identity(self.settings.home)
        except FileError as error:
            cause = str(error).replace(str(self.settings.home), "GREENROOM_HOME")
            raise CommandError(f"Whoever runs this bot needs to fix a file. {cause}") from None

    def soul_of(self, channel: Channel) -> Archetype | None:
        """The file as it is now, or else the copy made when it was loaded. Hiding a soul detaches it."""
        if not channel.soul:
            return None
        loaded = ARCHETYPE.load(channel.soul)
        return self.catalog.get(loaded.name) or (None if loaded.name in self.settings.hidden_souls else loaded)

    def repository_of(self, channel: Channel) -> str:
        name = self._default_repository if channel.repository is None else channel.repository
        return name if name in self.evidence.names else ""

    @property
    def model_label(self) -> str:
        """Goes under everything that a small model writes."""
        return f"{self.model.name(Tier.MAIN).rpartition('/')[2]}, a small local model" if self.model.small else ""
