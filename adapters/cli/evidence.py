"""Which adapters stand behind `Evidence`."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from adapters.git.library import GitLibrary
from bot.config.settings import Settings
from bot.ports.evidence import AllEvidence


@asynccontextmanager
async def open_evidence(settings: Settings, also: Mapping[str, str] | None = None) -> AsyncIterator[AllEvidence]:
    """`also` are repositories beside those in the settings, which win."""
    yield AllEvidence(GitLibrary({**(also or {}), **settings.repos}, settings.home / "repositories"))
