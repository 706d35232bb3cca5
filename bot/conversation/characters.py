"""Whom the bot can speak as: its own identity, the souls and the cast."""

from collections.abc import Collection
from pathlib import Path

from bot.config.errors import CommandError
from bot.ports.codec import Codec
from panel_agents.personas import Cast
from souls.archetype import Archetype
from souls.catalog import Catalog
from souls.identity import read_identity
from souls.textfile import FileError
from storage.subjects.channels import Channel

ARCHETYPE: Codec[Archetype] = Codec(Archetype)


class Characters:
    def __init__(self, home: Path, hidden_souls: Collection[str]) -> None:
        self.cast = Cast(home / "personas")
        self.catalog = Catalog(home / "souls", hidden_souls)
        self._home = home
        self._hidden_souls = hidden_souls

    def identity(self) -> str:
        try:
            return read_identity(self._home)
        except FileError as error:
            cause = str(error).replace(str(self._home), "GREENROOM_HOME")
            raise CommandError(f"Whoever runs this bot needs to fix a file. {cause}") from None

    def soul_of(self, channel: Channel) -> Archetype | None:
        """The file as it is now, or else the copy made when it was loaded. Hiding a soul detaches it."""
        if not channel.soul:
            return None
        loaded = ARCHETYPE.load(channel.soul)
        return self.catalog.get(loaded.name) or (None if loaded.name in self._hidden_souls else loaded)
