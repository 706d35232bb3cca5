"""Fetching a thing once for all who read it together."""

from collections.abc import Callable, Coroutine, Hashable
from typing import Any, TypeVar

from bot.conversation.jobs import Job
from bot.conversation.repositories import Recent
from bot.ports.tools import Reader

T = TypeVar("T")


class Fetches:
    """A panel's voices share what they fetch, until someone pastes it again. A chat answer shares with nobody."""

    def __init__(self, job: Job, reader: Reader) -> None:
        self.pasted_in: dict[Hashable, int] = {}  # the number of the last message that points at a thing
        self._recent = job.repositories.recent if reader.panel else Recent()
        self._channel = job.place.channel_key
        self._readers = job.place.key, reader.panel

    async def once(self, thing: Hashable, part: str, fetch: Callable[[], Coroutine[Any, Any, T]]) -> T:
        return await self._recent.once(self._channel, (self._readers, thing, part, self.pasted_in.get(thing)), fetch)
