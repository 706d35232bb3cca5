"""Conversations, and when each is next due. Its row is also the lock that orders everything done to one."""

from collections.abc import Collection
from dataclasses import dataclass

from storage.sql import Subject, slots


@dataclass(frozen=True)
class Conversation:
    key: str
    place: str
    epoch: int
    due_at: float | None  # stays in the past for as long as there is work, so that a crash loses none
    gathering: int
    behind_since: float | None  # set while messages may have been missed
    read_up_to: str  # the message after which to look for them
    partner: str  # who the bot is talking with in a thread
    reset_at: float  # by the platform's clock; chat reads nothing older


class Conversations(Subject):
    async def get(self, key: str, *, lock: bool = False) -> Conversation | None:
        rows = await self._sql(
            "SELECT key, place, epoch, due_at, gathering, behind_since, read_up_to, partner, reset_at"
            f" FROM conversations WHERE key = ? {self._sql.for_update if lock else ''}",
            key,
        )
        return Conversation(*rows[0]) if rows else None

    async def wake(self, key: str, channel: str, platform: str, place: str, at: float) -> None:
        await self._sql(
            "INSERT INTO conversations (key, channel, platform, place, due_at) VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (key) DO UPDATE SET due_at = excluded.due_at, gathering = 0",
            *(key, channel, platform, place, at),
        )
        self._signals.woken[key] = at

    async def rest(self, key: str, until: float | None, gathering: bool) -> None:
        await self._sql("UPDATE conversations SET due_at = ?, gathering = ? WHERE key = ?", until, int(gathering), key)
        if until is not None:
            self._signals.woken[key] = until

    async def due(self, platforms: Collection[str], now: float) -> tuple[list[str], float | None]:
        """Those that are due now, and when the next one is."""
        ours = f"platform IN ({slots(platforms)})"
        rows = await self._sql(
            f"SELECT key FROM conversations WHERE due_at <= ? AND {ours} ORDER BY due_at", now, *platforms
        )
        later = await self._sql(
            f"SELECT due_at FROM conversations WHERE due_at > ? AND {ours} ORDER BY due_at LIMIT 1", now, *platforms
        )
        return [key for (key,) in rows], later[0][0] if later else None

    async def raise_epoch(self, key: str) -> None:
        await self._sql("UPDATE conversations SET epoch = epoch + 1 WHERE key = ?", key)

    async def set_partner(self, key: str, partner: str) -> None:
        await self._sql("UPDATE conversations SET partner = ? WHERE key = ?", partner, key)

    async def reset(self, key: str, at: float) -> None:
        await self._sql("UPDATE conversations SET reset_at = ? WHERE key = ?", at, key)

    async def fall_behind(self, platform: str, now: float, closed_since: float) -> None:
        """Marks the places of open and lately closed panels, and the channels that they were started from."""
        live = "FROM panels WHERE phase <> 'stopped' AND (phase <> 'closed' OR updated_at > ?)"
        await self._sql(
            "UPDATE conversations SET behind_since = ? WHERE platform = ? AND read_up_to <> ''"
            f" AND key IN (SELECT conversation {live} UNION SELECT origin {live})",
            *(now, platform, closed_since, closed_since),
        )

    async def behind(self, platform: str) -> list[str]:
        """Those with the most recently active panel come first."""
        rows = await self._sql(
            "SELECT key FROM conversations WHERE behind_since IS NOT NULL AND platform = ? ORDER BY COALESCE("
            " (SELECT MAX(updated_at) FROM panels WHERE conversation = conversations.key),"
            " (SELECT MAX(updated_at) FROM panels WHERE origin = conversations.key), 0) DESC",
            platform,
        )
        return [key for (key,) in rows]

    async def caught_up(self, conversation: Conversation, read_up_to: str) -> None:
        """It stays behind if the connection was lost again meanwhile."""
        await self._sql(
            "UPDATE conversations SET read_up_to = ?, behind_since = NULLIF(behind_since, ?) WHERE key = ?",
            *(read_up_to, conversation.behind_since, conversation.key),
        )

    async def read_later(self, key: str, at: float) -> None:
        """A `behind_since` in the future is the platform's wish not to be asked before then."""
        await self._sql("UPDATE conversations SET behind_since = ? WHERE key = ? AND behind_since IS NOT NULL", at, key)

    async def read_from(self, key: str, message_id: str) -> None:
        await self._sql(
            "UPDATE conversations SET read_up_to = ? WHERE key = ? AND behind_since IS NULL", message_id, key
        )
