"""Each persona's private memos, one history per audience. The database itself refuses to change one."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from panel_agents.memory import Memo
from storage.sql import Subject

_MEMO = TypeAdapter(Memo)


@dataclass(frozen=True)
class FiledMemo:
    audience: str
    persona: str
    memo: Memo
    at: float


class Memos(Subject):
    async def append(self, channel: str, panel: int, filed: FiledMemo) -> None:
        await self._sql(
            "INSERT INTO memos (channel, audience, persona, panel, drift, payload, at) VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(channel, filed.audience, filed.persona, panel, int(filed.memo.drift)),
            *(_MEMO.dump_json(filed.memo).decode(), filed.at),
        )

    async def drifted(self, audience: str, persona: str, panel: int, asked_at: float) -> bool:
        """Whether any memo from the persona's last panel is flagged. This is all that the bot ever reads of them.

        Panels overlap, so "last" is both the one it had last written about when this one was asked, which cannot
        change while this one runs, and the one that was started last, whose memo may still have been on its way.
        """
        theirs = "FROM memos WHERE audience = ? AND persona = ?"
        rows = await self._sql(
            f"SELECT 1 {theirs} AND drift = 1 AND panel IN ("
            f"(SELECT panel {theirs} AND panel <> ? AND at <= ? ORDER BY id DESC LIMIT 1),"
            f" (SELECT MAX(panel) {theirs} AND panel < ? AND panel > 0)) LIMIT 1",
            *(audience, persona),
            *(audience, persona, panel, asked_at),
            *(audience, persona, panel),
        )
        return bool(rows)

    async def for_operator(self, persona: str = "") -> list[FiledMemo]:
        rows = await self._sql(
            "SELECT audience, persona, payload, at FROM memos WHERE ? IN ('', persona) ORDER BY persona, audience, id",
            persona,
        )
        return [FiledMemo(audience, key, _MEMO.validate_json(payload), at) for audience, key, payload, at in rows]
