"""Deleting: all of one channel on request, and what is old on a schedule. Spending stays, or budgets would reset."""

from storage.sql import Subject
from storage.subjects.channels import Channels
from storage.subjects.records import Records


class Erasure(Subject):
    async def forget(self, channel: str, now: float, sent_at: float) -> None:
        rows = await self._sql(
            "UPDATE conversations SET epoch = epoch + 1, due_at = ?, reset_at = ?, partner = '', read_up_to = '',"
            " behind_since = NULL WHERE channel = ? RETURNING key",
            *(now, sent_at, channel),
        )
        self._signals.woken.update({key: now for (key,) in rows})
        self._signals.erased = True
        inside = "IN (SELECT key FROM conversations WHERE channel = ?)"
        await self._sql(f"DELETE FROM panels WHERE origin {inside}", channel)
        for table in ("outbox", "questions", "errands", "sessions", "replies"):
            await self._sql(f"DELETE FROM {table} WHERE conversation {inside}", channel)
        for table in ("memos", "visits"):
            await self._sql(f"DELETE FROM {table} WHERE channel = ?", channel)
        for subject in (Records, Channels):
            await subject(self._sql, self._signals).forget(channel)
        await self._sql("UPDATE calls SET person = '' WHERE channel = ?", channel)
        # The ids stay, so that a late repeat of an event is still dropped.
        await self._sql(
            f"UPDATE inbox SET consumer = 'nobody', payload = '' WHERE consumer IS NULL AND conversation {inside}",
            channel,
        )

    async def prune(self, before: float) -> None:
        """Open panels, memos, checkpoints and the team's record are kept whatever their age."""
        for statement in (
            "DELETE FROM panels WHERE updated_at < ? AND phase IN ('closed', 'stopped')",
            "DELETE FROM outbox WHERE queued_at < ? AND state IN ('sent', 'held')"
            " AND panel NOT IN (SELECT id FROM panels)",
            "DELETE FROM inbox WHERE sent_at < ? AND consumer IS NOT NULL",
            "DELETE FROM errands WHERE failed_at < ?",
            "DELETE FROM sessions WHERE active_at < ?"
            " AND conversation NOT IN (SELECT conversation FROM errands WHERE due_at IS NULL)",
            "DELETE FROM questions WHERE asked_at < ?"
            " AND conversation NOT IN (SELECT conversation FROM panels WHERE phase = 'asking')",
            "DELETE FROM visits WHERE at < ?",
        ):
            await self._sql(statement, before)
