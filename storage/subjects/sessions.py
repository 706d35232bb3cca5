"""Chat sessions and their logs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from storage.sql import Subject
from storage.subjects.excerpts import Excerpt, Excerpts


@dataclass(frozen=True)
class Session:
    id: int
    identity: str
    flourished: int
    length: int


@dataclass(frozen=True)
class SessionLine:
    role: Literal["user", "assistant"]
    text: str  # as the drafting model reads it
    sent_at: float = 0  # by the platform's clock; 0 for an answer
    shown: str = ""  # a voiced answer as people saw it
    soul: str = ""  # whose voice that was
    excerpts: tuple[Excerpt, ...] = field(default=(), compare=False)  # its sources; stored apart, and not read back


class Sessions(Subject):
    async def resume(self, conversation: str, since: float, now: float) -> int | None:
        rows = await self._sql(
            "UPDATE sessions SET active_at = ? WHERE active_at >= ?"
            " AND id = (SELECT MAX(id) FROM sessions WHERE conversation = ?) RETURNING id",
            *(now, since, conversation),
        )
        return rows[0][0] if rows else None

    async def start(self, conversation: str, identity: str, now: float) -> int:
        query = "INSERT INTO sessions (conversation, identity, active_at) VALUES (?, ?, ?) RETURNING id"
        return int((await self._sql(query, conversation, identity, now))[0][0])

    async def current_identity(self, conversation: str, since: float) -> str | None:
        rows = await self._sql(
            "SELECT text FROM sessions JOIN identities ON digest = identity WHERE active_at >= ?"
            " AND id = (SELECT MAX(id) FROM sessions WHERE conversation = ?)",
            *(since, conversation),
        )
        return rows[0][0] if rows else None

    async def end(self, conversation: str, active_before: float) -> None:
        await self._sql(
            "UPDATE sessions SET active_at = ? WHERE id = (SELECT MAX(id) FROM sessions WHERE conversation = ?)",
            *(active_before - 1, conversation),
        )

    async def get(self, id: int) -> Session:
        rows = await self._sql(
            "SELECT id, text, flourished, COALESCE((SELECT MAX(position) + 1 FROM session_lines WHERE session = ?), 0)"
            " FROM sessions JOIN identities ON digest = identity WHERE id = ?",
            *(id, id),
        )
        return Session(*rows[0])

    async def lines(self, id: int, start: int) -> list[SessionLine]:
        rows = await self._sql(
            "SELECT role, text, sent_at, shown, soul FROM session_lines WHERE session = ? AND position >= ?"
            " ORDER BY position",
            *(id, start),
        )
        return [SessionLine(*row) for row in rows]

    async def extend(self, session: Session, lines: Sequence[SessionLine], flourished: bool) -> None:
        placed = list(enumerate(lines, session.length))
        rows = [(session.id, at, line.role, line.text, line.sent_at, line.shown, line.soul) for at, line in placed]
        await self._sql(
            f"INSERT INTO session_lines VALUES {', '.join(['(?, ?, ?, ?, ?, ?, ?)'] * len(rows))}",
            *(value for row in rows for value in row),
        )
        excerpts = [(at, excerpt) for at, line in placed for excerpt in line.excerpts]
        await Excerpts(self._sql, self._signals).add("session", session.id, excerpts)
        if flourished:
            await self._sql("UPDATE sessions SET flourished = 1 WHERE id = ?", session.id)

    async def line(self, id: int, position: int) -> str:
        rows = await self._sql("SELECT text FROM session_lines WHERE session = ? AND position = ?", id, position)
        return str(rows[0][0]) if rows else ""

    async def rewrite(self, id: int, position: int, text: str) -> str:
        """Returns the session's conversation."""
        query = "UPDATE session_lines SET text = ?, shown = '', soul = '' WHERE session = ? AND position = ?"
        await self._sql(query, text, id, position)
        return str((await self._sql("SELECT conversation FROM sessions WHERE id = ?", id))[0][0])

    async def active_since(self, conversation: str, since: float, limit: int) -> list[int]:
        """The earliest first."""
        query = "SELECT id FROM sessions WHERE conversation = ? AND active_at >= ? ORDER BY id LIMIT ?"
        return [id for (id,) in await self._sql(query, conversation, since, limit)]
