"""Questions that the bot has asked. Answering one deletes it, which is why the first press wins."""

from storage.sql import Subject


class Questions(Subject):
    async def add(self, conversation: str, payload: str, at: float, typed_until: float) -> int:
        rows = await self._sql(
            "INSERT INTO questions (conversation, payload, asked_at, typed_until) VALUES (?, ?, ?, ?) RETURNING id",
            *(conversation, payload, at, typed_until),
        )
        return int(rows[0][0])

    async def get(self, conversation: str, id: int) -> str | None:
        rows = await self._sql("SELECT payload FROM questions WHERE conversation = ? AND id = ?", conversation, id)
        return rows[0][0] if rows else None

    async def typeable(self, conversation: str, now: float) -> list[tuple[int, str]]:
        """Newest first."""
        return await self._sql(
            "SELECT id, payload FROM questions WHERE conversation = ? AND typed_until >= ? ORDER BY id DESC",
            *(conversation, now),
        )

    async def buttons_only(self, id: int) -> None:
        await self._sql("UPDATE questions SET typed_until = 0 WHERE id = ?", id)

    async def move(self, id: int, conversation: str) -> None:
        await self._sql("UPDATE questions SET conversation = ? WHERE id = ?", conversation, id)

    async def remove(self, id: int) -> None:
        await self._sql("DELETE FROM questions WHERE id = ?", id)
