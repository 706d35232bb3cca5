"""A stream whose events have all arrived is read without a pause, which would keep every other channel waiting."""

import asyncio
import time

_SLICE_SECONDS = 0.005


class Pacer:
    def __init__(self) -> None:
        self._since = time.monotonic()

    async def let_others_run(self) -> None:
        """Only now and then, since a pass of the event loop costs more than an event does."""
        if time.monotonic() - self._since > _SLICE_SECONDS:
            await asyncio.sleep(0)
            self._since = time.monotonic()
