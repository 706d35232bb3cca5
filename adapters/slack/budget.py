"""Shares out chat.update, of which a workspace gets about 50 a minute however many answers are streaming."""

import time
from collections import deque
from collections.abc import Callable

WINDOW = 60
PREVIEW_CEILING = 30  # previews stop once the last minute holds this many edits; the rest is kept for final text
PREVIEW_BURST = 8
HEAD_START = 5  # after a rate limit, final text has this long to itself


class EditBudget:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._edits: deque[float] = deque(maxlen=PREVIEW_CEILING)
        self._paced_until = float("-inf")
        self._limited_until = float("-inf")

    def take_preview(self) -> bool:
        """Previews are also paced, so that one stream does not spend the minute in its first seconds."""
        now, interval = self._clock(), WINDOW / PREVIEW_CEILING
        crowded = len(self._edits) == PREVIEW_CEILING and now - self._edits[0] < WINDOW
        hasty = self._paced_until - now > (PREVIEW_BURST - 1) * interval
        if crowded or hasty or now < self._limited_until + HEAD_START:
            return False
        self._paced_until = max(self._paced_until, now) + interval
        self._edits.append(now)
        return True

    def take_final(self) -> float:
        """Zero to go ahead, else what is left of the wait that Slack asked for."""
        now = self._clock()
        if now < self._limited_until:
            return self._limited_until - now
        self._edits.append(now)
        return 0

    def limited(self, wait: float) -> None:
        self._limited_until = self._clock() + wait
