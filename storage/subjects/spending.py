"""Every model call and what it cost, in millionths of a dollar.

A call is charged its worst case before it is made and corrected afterwards, so one that a crash cuts off stays paid.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from storage.sql import Subject, slots


@dataclass(frozen=True)
class Charge:
    day: str
    channel: str
    person: str
    panel: int
    purpose: str
    model: str
    cost: int


@dataclass(frozen=True)
class Totals:
    calls: int
    input_tokens: int
    output_tokens: int
    cost: int


class Spending(Subject):
    async def add(self, scopes: Sequence[str], day: str, cost: int) -> dict[str, int]:
        """Returns the day's new totals. Their rows stay locked until the transaction ends."""
        rows = await self._sql(
            f"INSERT INTO spending VALUES {', '.join(['(?, ?, ?)'] * len(scopes))}"
            " ON CONFLICT (scope, day) DO UPDATE SET cost = spending.cost + excluded.cost RETURNING scope, cost",
            *(value for scope in scopes for value in (scope, day, cost)),
        )
        return dict(rows)

    async def since(self, scopes: Sequence[str], day: str) -> dict[str, int]:
        query = f"SELECT scope, SUM(cost) FROM spending WHERE scope IN ({slots(scopes)}) AND day >= ? GROUP BY scope"
        return dict.fromkeys(scopes, 0) | {scope: int(cost) for scope, cost in await self._sql(query, *scopes, day)}

    async def open_call(self, charge: Charge) -> int:
        rows = await self._sql(
            "INSERT INTO calls (day, channel, person, panel, purpose, model, cost)"
            " VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
            *astuple(charge),
        )
        return int(rows[0][0])

    async def settle_call(self, id: int, cost: int, used: tuple[int, int, int, int, int]) -> bool:
        """False if it was settled already."""
        rows = await self._sql(
            "UPDATE calls SET settled = 1, cost = ?, input_tokens = ?, output_tokens = ?, cache_read_tokens = ?,"
            " cache_write_tokens = ?, web_searches = ? WHERE id = ? AND settled = 0 RETURNING id",
            *(cost, *used, id),
        )
        return bool(rows)

    async def of_panel(self, panel: int) -> Totals:
        return await self._totals("panel = ? AND panel <> 0", panel)

    async def of_channel(self, channel: str, since_day: str) -> Totals:
        return await self._totals("channel = ? AND day >= ?", channel, since_day)

    async def _totals(self, condition: str, *values: str | int) -> Totals:
        rows = await self._sql(
            "SELECT COUNT(*), SUM(input_tokens + cache_read_tokens + cache_write_tokens), SUM(output_tokens), SUM(cost)"
            f" FROM calls WHERE {condition}",
            *values,
        )
        return Totals(*(int(value or 0) for value in rows[0]))
