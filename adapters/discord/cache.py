"""A small cache of look-ups, whose size does not grow with the number of channels or people."""

import math
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Iterator
from typing import Generic, TypeVar

from adapters.common.locks import Locks

Value = TypeVar("Value")


class Cache(Generic[Value]):
    def __init__(self, size: int, seconds: float = math.inf) -> None:
        self._size = size
        self._seconds = seconds
        self._entries: OrderedDict[Hashable, tuple[float, Value]] = OrderedDict()
        self._fetching = Locks()

    async def get(self, key: Hashable, fetch: Callable[[], Awaitable[Value]]) -> Value:
        """Callers that ask for the same key at once share one fetch."""
        async with self._fetching[key]:
            entry = self._entries.get(key)
            if entry and entry[0] > time.monotonic():
                self._entries.move_to_end(key)
                return entry[1]
            value = await fetch()
            self.put(key, value)
            return value

    def peek(self, key: Hashable) -> Value | None:
        entry = self._entries.get(key)
        return entry[1] if entry and entry[0] > time.monotonic() else None

    def put(self, key: Hashable, value: Value) -> None:
        self._entries[key] = time.monotonic() + self._seconds, value
        self._entries.move_to_end(key)
        if len(self._entries) > self._size:
            self._entries.popitem(last=False)

    def forget(self, key: Hashable) -> None:
        self._entries.pop(key, None)

    def values(self) -> Iterator[Value]:
        return (value for _, value in self._entries.values())
