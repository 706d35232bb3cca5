"""An audience's shared memory: closings, the team's decisions, and each persona's checkpoints."""

from panel_agents.memory import Record
from storage.sql import Subject

_COLUMNS = "question, text, at, author, link"


class Records(Subject):
    async def add(self, channel: str, audience: str, panel: int, record: Record) -> None:
        """A panel's new closing takes the place of its last. Decisions are all kept."""
        if not record.author:
            await self._sql("DELETE FROM records WHERE panel = ? AND author = ''", panel)
        await self._sql(
            f"INSERT INTO records (channel, audience, panel, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(channel, audience, panel, record.question, record.text, record.at, record.author, record.link),
        )

    async def link_closing(self, panel: int, link: str) -> None:
        await self._sql("UPDATE records SET link = ? WHERE panel = ? AND author = ''", link, panel)

    async def of_panel(self, panel: int) -> list[Record]:
        return [
            Record(*row)
            for row in await self._sql(f"SELECT {_COLUMNS} FROM records WHERE panel = ? ORDER BY id", panel)
        ]

    async def of_audience(self, audience: str, limit: int, except_panel: int = 0) -> list[Record]:
        """Newest first."""
        query = f"SELECT {_COLUMNS} FROM records WHERE audience = ? AND panel <> ? ORDER BY id DESC LIMIT ?"
        return [Record(*row) for row in await self._sql(query, audience, except_panel, limit)]

    async def add_checkpoint(self, channel: str, audience: str, panel: int, persona: str, text: str) -> None:
        await self._sql(
            "INSERT INTO checkpoints (channel, audience, panel, persona, text) VALUES (?, ?, ?, ?, ?)",
            *(channel, audience, panel, persona, text),
        )

    async def checkpoint(self, audience: str, persona: str, except_panel: int) -> str:
        rows = await self._sql(
            "SELECT text FROM checkpoints WHERE audience = ? AND persona = ? AND panel <> ? ORDER BY id DESC LIMIT 1",
            *(audience, persona, except_panel),
        )
        return str(rows[0][0]) if rows else ""
