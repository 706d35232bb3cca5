"""Queued tasks: work outside a panel, such as a chat answer or a reminder. Their table is named `errands`."""

from storage.sql import Subject


class QueuedTasks(Subject):
    async def add(self, conversation: str, payload: str) -> None:
        await self._sql("INSERT INTO errands (conversation, payload) VALUES (?, ?)", conversation, payload)

    async def waiting(self, conversation: str) -> list[tuple[int, str]]:
        """Those with no due time, in order."""
        return await self._sql(
            "SELECT id, payload FROM errands WHERE conversation = ? AND failed_at IS NULL AND due_at IS NULL"
            " ORDER BY id",
            conversation,
        )

    async def schedule(self, conversation: str, name: str, payload: str, due_at: float) -> None:
        """Takes the place of any task of that name, under a new id, so that a run of the old one cannot commit."""
        await self.withdraw(conversation, name)
        query = "INSERT INTO errands (conversation, name, payload, due_at) VALUES (?, ?, ?, ?)"
        await self._sql(query, conversation, name, payload, due_at)

    async def withdraw(self, conversation: str, name: str) -> None:
        await self._sql("DELETE FROM errands WHERE conversation = ? AND name = ?", conversation, name)

    async def next_scheduled(self, conversation: str) -> tuple[int, str, float] | None:
        """The id, payload and due time of the earliest."""
        rows = await self._sql(
            "SELECT id, payload, due_at FROM errands WHERE conversation = ? AND failed_at IS NULL"
            " AND due_at IS NOT NULL ORDER BY due_at, id LIMIT 1",
            conversation,
        )
        return rows[0] if rows else None

    async def remove(self, id: int) -> bool:
        return bool(await self._sql("DELETE FROM errands WHERE id = ? RETURNING id", id))

    async def fail(self, conversation: str, id: int, at: float) -> None:
        """Only the latest failure can be retried."""
        await self.take_failed(conversation)
        await self._sql("UPDATE errands SET failed_at = ? WHERE id = ?", at, id)

    async def take_failed(self, conversation: str) -> str | None:
        query = "DELETE FROM errands WHERE conversation = ? AND failed_at IS NOT NULL RETURNING payload"
        rows = await self._sql(query, conversation)
        return rows[0][0] if rows else None
