"""Model replies that are paid for while their job is not yet committed, so that a restart need not buy them again."""

from storage.sql import Subject


class Replies(Subject):
    async def get(self, conversation: str, job: str, request: str) -> str | None:
        query = "SELECT payload FROM replies WHERE conversation = ? AND job = ? AND request = ?"
        rows = await self._sql(query, conversation, job, request)
        return rows[0][0] if rows else None

    async def keep(self, conversation: str, epoch: int, job: str, request: str, payload: str) -> None:
        """Keeps nothing for a conversation that has been stopped or forgotten since `epoch`."""
        await self._sql(
            "INSERT INTO replies SELECT key, ?, ?, ? FROM conversations WHERE key = ? AND epoch = ?"
            " ON CONFLICT DO NOTHING",
            *(job, request, payload, conversation, epoch),
        )

    async def clear(self, conversation: str, job: str = "") -> None:
        await self._sql("DELETE FROM replies WHERE conversation = ? AND ? IN ('', job)", conversation, job)
        if not job:  # what the work has read matters for as long as its replies are kept
            await self._sql("DELETE FROM readings WHERE conversation = ?", conversation)
