"""Waiting for one shared connection."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TypeVar

T = TypeVar("T")


class Turns:
    """A lock with two queues. It is handed on once in each pass of the event loop, so sockets are never starved."""

    def __init__(self) -> None:
        self._is_taken = False
        self._urgent: deque[asyncio.Future[None]] = deque()
        self._ordinary: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def take(self, urgent: bool) -> AsyncIterator[None]:
        if self._is_taken:
            turn = asyncio.get_running_loop().create_future()
            (self._urgent if urgent else self._ordinary).append(turn)
            try:
                await turn
            except asyncio.CancelledError:
                if not turn.cancelled():  # it was handed the turn in the same instant
                    self._hand_on()
                raise
        self._is_taken = True
        try:
            yield
        finally:
            self._hand_on()

    def _hand_on(self) -> None:
        while queue := self._urgent or self._ordinary:
            if not (turn := queue.popleft()).cancelled():
                turn.set_result(None)
                return
        self._is_taken = False


async def uninterrupted(future: asyncio.Future[T]) -> T:
    """Puts off a cancellation until `future` is done."""
    cancellation = None
    while not future.done():
        try:
            await asyncio.wait([future])
        except asyncio.CancelledError as error:
            cancellation = error
    if cancellation:
        raise cancellation from future.exception()
    return future.result()
