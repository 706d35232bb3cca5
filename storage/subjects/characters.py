"""The souls and personas that people have made in chat. Each belongs to one audience."""

from dataclasses import dataclass
from typing import Literal

from storage.sql import Subject

Kind = Literal["soul", "persona"]


@dataclass(frozen=True)
class MadeCharacter:
    audience: str
    kind: Kind
    name: str
    maker: str  # a person's id
    payload: str
    offered_to: str | None = None  # a workspace
    id: int = 0


class MadeCharacters(Subject):
    async def add(self, channel: str, made: MadeCharacter) -> None:
        await self._sql(
            "INSERT INTO characters (channel, audience, kind, name, maker, payload) VALUES (?, ?, ?, ?, ?, ?)",
            *(channel, made.audience, made.kind, made.name, made.maker, made.payload),
        )

    async def within_reach(self, workspace: str, channel: str, audience: str) -> list[MadeCharacter]:
        """Those of the audience, of its channel and on offer to its workspace, oldest first."""
        rows = await self._sql(
            "SELECT audience, kind, name, maker, payload, offered_to, id FROM characters"
            " WHERE audience IN (?, ?) OR offered_to = ?",
            *(channel, audience, workspace),
        )
        return sorted((MadeCharacter(*row) for row in rows), key=lambda made: made.id)

    async def count_in(self, channel: str, kind: Kind) -> int:
        """With those of its private threads."""
        ((count,),) = await self._sql("SELECT COUNT(*) FROM characters WHERE channel = ? AND kind = ?", channel, kind)
        return int(count)

    async def offer(self, id: int, workspace: str | None) -> None:
        """None withdraws the offer."""
        await self._sql("UPDATE characters SET offered_to = ? WHERE id = ?", workspace, id)

    async def remove(self, id: int) -> None:
        await self._sql("DELETE FROM characters WHERE id = ?", id)

    async def forget(self, channel: str) -> None:
        await self._sql("DELETE FROM characters WHERE channel = ?", channel)
