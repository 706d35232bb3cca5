"""Events that have been accepted. Once one is consumed only its id is kept, which is what drops a repeat."""

from collections.abc import Collection

from storage.sql import Subject, slots


class Inbox(Subject):
    async def add(self, conversation: str, event: str, payload: str, sent_at: float) -> bool:
        """False for an event that has been seen before."""
        rows = await self._sql(
            "INSERT INTO inbox (conversation, event, payload, sent_at) VALUES (?, ?, ?, ?)"
            " ON CONFLICT (conversation, event) DO NOTHING RETURNING id",
            *(conversation, event, payload, sent_at),
        )
        return bool(rows)

    async def dismiss(self, conversation: str, event: str, sent_at: float, consumer: str = "nobody") -> None:
        """Remembers an event by its id alone, so that neither a repeat nor catching up brings it back."""
        await self._sql(
            "INSERT INTO inbox (conversation, event, payload, sent_at, consumer) VALUES (?, ?, '', ?, ?)"
            " ON CONFLICT (conversation, event) DO NOTHING",
            *(conversation, event, sent_at, consumer),
        )

    async def pending(self, conversation: str) -> list[tuple[int, str]]:
        return await self._sql(
            "SELECT id, payload FROM inbox WHERE conversation = ? AND consumer IS NULL ORDER BY sent_at, id",
            conversation,
        )

    async def consume(self, id: int, consumer: str) -> None:
        await self._sql("UPDATE inbox SET consumer = ?, payload = '' WHERE id = ?", consumer, id)

    async def consumers(self, conversation: str, events: Collection[str]) -> dict[str, str]:
        if not events:
            return {}
        rows = await self._sql(
            f"SELECT event, COALESCE(consumer, '') FROM inbox WHERE conversation = ? AND event IN ({slots(events)})",
            *(conversation, *events),
        )
        return dict(rows)

    async def sent_at(self, conversation: str, event: str) -> float | None:
        rows = await self._sql("SELECT sent_at FROM inbox WHERE conversation = ? AND event = ?", conversation, event)
        return float(rows[0][0]) if rows else None

    async def reopen(self, conversation: str, event: str) -> None:
        """Lets a message that nothing consumed be taken in again."""
        query = "DELETE FROM inbox WHERE conversation = ? AND event = ? AND consumer = 'nobody'"
        await self._sql(query, conversation, event)
