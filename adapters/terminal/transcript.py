"""What this run has seen. Ids sort by time, so one from an earlier run still marks a position."""

import secrets
from collections.abc import Callable

from bot.ports.events import Message
from bot.ports.posts import Post, Sent


class Transcript:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._latest = 0
        self.messages: dict[str, Message] = {}
        self.sent: dict[str, Sent] = {}  # by the core's key
        self.printed: dict[str, Post] = {}  # the last finished version, by message id

    def stamp(self) -> Sent:
        """A new id, and a time later than every one before it."""
        self._latest = max(self._latest + 1, round(self._clock() * 1e6))
        return Sent(f"{self._latest:017d}-{secrets.token_hex(4)}", self._latest / 1e6)

    def history(self, limit: int, before: str, after: str) -> list[Message]:
        if after:
            return [message for message in self.messages.values() if message.id > after][:limit]
        earlier = [message for message in self.messages.values() if not before or message.id < before]
        return earlier[max(0, len(earlier) - limit) :]
