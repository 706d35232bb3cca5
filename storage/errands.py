"""Work outside a panel that needs the network, such as a chat answer. A conversation runs one at a time, in order."""

from storage.sql import Subject


class Errands(Subject):
    async def add(self, conversation: str, payload: str) -> None:
        await self._sql("INSERT INTO errands (conversation, payload) VALUES (?, ?)", conversation, payload)

    async def waiting(self, conversation: str) -> list[tuple[int, str]]:
        query = "SELECT id, payload FROM errands WHERE conversation = ? AND failed_at IS NULL ORDER BY id"
        return await self._sql(query, conversation)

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
