"""Slack's working status under a thread. A channel has none."""

import asyncio
import warnings
from contextlib import suppress

from adapters.slack.api import Api
from adapters.slack.faults import SlackError
from bot.ports.events import Place

WORKING = "is thinking…"
SHOWN_FOR = 12  # seconds; left alone, Slack would show it for two minutes after work that posts nothing

# The SDK prints its advice on the terminal. The method that it advises works only for an app declared as an agent.
warnings.filterwarnings("ignore", r"assistant\.threads\.setStatus is deprecated", UserWarning)


class Status:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._clearing: dict[Place, asyncio.Task[None]] = {}

    async def show(self, place: Place) -> None:
        if not place.thread:
            return
        if earlier := self._clearing.get(place):
            earlier.cancel()
        self._clearing[place] = asyncio.create_task(self._clear_later(place))
        await self._set(place, WORKING)

    async def close(self) -> None:
        tasks = list(self._clearing.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _clear_later(self, place: Place) -> None:
        """A post also takes the status away, but it may have been shown again since."""
        await asyncio.sleep(SHOWN_FOR)
        with suppress(SlackError):
            await self._set(place, "")
        del self._clearing[place]

    async def _set(self, place: Place, status: str) -> None:
        await self._api.call(
            "assistant.threads.setStatus", channel_id=place.channel, thread_ts=place.thread, status=status
        )
