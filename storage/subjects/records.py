"""An audience's shared memory: closings, the team's decisions, and each persona's checkpoints."""

from panel_agents.memory import Record
from storage.sql import Subject, Value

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

    async def of_audience(self, audience: str, limit: int) -> list[Record]:
        return await self._newest("audience = ?", limit, audience)

    async def known_to(self, audience: str, panel: int, limit: int) -> list[Record]:
        """The latest decisions, and the latest closings of other panels: up to `limit` of each."""
        decisions = await self._newest("audience = ? AND author <> ''", limit, audience)
        return decisions + await self._newest("audience = ? AND author = '' AND panel <> ?", limit, audience, panel)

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

    async def forget(self, channel: str) -> None:
        for table in ("checkpoints", "records"):
            await self._sql(f"DELETE FROM {table} WHERE channel = ?", channel)

    async def _newest(self, condition: str, limit: int, *values: Value) -> list[Record]:
        query = f"SELECT {_COLUMNS} FROM records WHERE {condition} ORDER BY id DESC LIMIT ?"
        return [Record(*row) for row in await self._sql(query, *values, limit)]
