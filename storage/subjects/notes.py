"""An audience's standing facts, each with what the weighing made of it."""

from panel_agents.log import Verdict
from panel_agents.memory import Note
from storage.sql import Subject


class Notes(Subject):
    async def add(self, channel: str, audience: str, note: Note) -> int:
        rows = await self._sql(
            "INSERT INTO notes (channel, audience, text, author, at, verdict, point)"
            " VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
            *(channel, audience, note.text, note.author, note.at, note.verdict.value, note.point),
        )
        return int(rows[0][0])

    async def of_audience(self, audience: str) -> list[Note]:
        """Oldest first."""
        query = "SELECT text, author, at, verdict, point, id FROM notes WHERE audience = ? ORDER BY id"
        return [
            Note(text, author, at, Verdict(verdict), point, id)
            for text, author, at, verdict, point, id in await self._sql(query, audience)
        ]

    async def remove(self, audience: str, id: int) -> str | None:
        """Returns its text, if there was such a note."""
        rows = await self._sql("DELETE FROM notes WHERE audience = ? AND id = ? RETURNING text", audience, id)
        return rows[0][0] if rows else None
