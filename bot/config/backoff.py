"""How long to wait before trying again."""

import asyncio


class Backoff:
    """Waits that double from `first` up to `longest`, in seconds."""

    def __init__(self, first: float, longest: float) -> None:
        self._first = first
        self._longest = longest
        self.failures = 0

    def next_wait(self) -> float:
        """Counts one more failure."""
        self.failures += 1
        return min(self._first * (1 << min(self.failures - 1, 30)), self._longest)

    async def sleep(self) -> None:
        await asyncio.sleep(self.next_wait())

    def reset(self) -> None:
        self.failures = 0
