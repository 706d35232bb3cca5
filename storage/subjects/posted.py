"""Which of the platform's messages are ours, and what stands for each when history is read."""

from collections.abc import Collection
from dataclasses import dataclass

from storage.sql import Subject, slots


@dataclass(frozen=True)
class OurMessage:
    draft: str  # of the whole post
    panel: int
    part: int


class Posted(Subject):
    async def add(self, conversation: str, message: str, outbox: int, part: int, sent_at: float) -> None:
        await self._sql(
            "INSERT INTO posted (conversation, message, outbox, part, sent_at)"
            " VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            *(conversation, message, outbox, part, sent_at),
        )

    async def latest(self, conversation: str) -> str:
        rows = await self._sql(
            "SELECT message FROM posted WHERE conversation = ? ORDER BY sent_at DESC, id DESC LIMIT 1", conversation
        )
        return str(rows[0][0]) if rows else ""

    async def get(self, conversation: str, message: str) -> OurMessage | None:
        return (await self.among(conversation, [message])).get(message) if message else None

    async def among(self, conversation: str, messages: Collection[str]) -> dict[str, OurMessage]:
        if not messages:
            return {}
        rows = await self._sql(
            "SELECT message, draft, panel, part FROM posted JOIN outbox ON outbox.id = posted.outbox"
            f" WHERE posted.conversation = ? AND message IN ({slots(messages)})",
            *(conversation, *messages),
        )
        return {message: OurMessage(*rest) for message, *rest in rows}
