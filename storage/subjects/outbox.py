"""What is to be posted, in order within each lane.

A row goes `new` -> `sending` -> `sent`, once for each of its parts. `sending` means that its next part may or may
not exist on the platform. Revising a row makes it `new` again, and a row that may not be posted is `held`.
"""

import json
import secrets
from dataclasses import dataclass

from storage.sql import Row, Subject, Value

_COLUMNS = (
    "id, conversation, key, payload, panel, receipt, state, revision, shown_revision, message_ids,"
    " queued_at, tried_at, not_before"
)
_PENDING = "state IN ('new', 'sending')"


@dataclass(frozen=True)
class Outgoing:
    id: int
    conversation: str
    key: str
    payload: str
    panel: int
    receipt: str
    state: str
    revision: int
    shown_revision: int  # the one that the parts already posted show
    message_ids: list[str]
    queued_at: float
    tried_at: float
    not_before: float


@dataclass(frozen=True)
class Written:
    id: int
    payload: str
    draft: str
    panel: int
    is_sent: bool


class Outbox(Subject):
    async def add(
        self,
        conversation: str,
        payload: str,
        at: float,
        *,
        name: str | None = None,
        draft: str = "",
        panel: int = 0,
        receipt: str = "",
        own_lane: bool = False,
    ) -> None:
        """`name` is for revising it. `draft` stands for it wherever history is read; with none it is left out."""
        key = secrets.token_hex(8)
        lane = f"{conversation}#{key}" if own_lane else conversation
        await self._sql(
            "INSERT INTO outbox (conversation, lane, key, name, payload, draft, panel, receipt, queued_at, state)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, COALESCE((SELECT MAX(state) FROM outbox WHERE conversation = ?"
            " AND state <> 'sent' AND state = 'held' AND panel = ? AND panel <> 0), 'new'))",
            *(conversation, lane, key, name, payload, draft, panel, receipt, at, conversation, panel),
        )
        self._signals.lanes.add(lane)

    async def named(self, name: str) -> Outgoing | None:
        return _first(await self._sql(f"SELECT {_COLUMNS} FROM outbox WHERE name = ?", name))

    async def revise(self, name: str, payload: str, at: float, draft: str = "", *, aside: bool = False) -> bool:
        """An `aside` edit leaves the conversation's lane, so that a rate limit on edits holds up no post."""
        rows = await self._sql(
            "UPDATE outbox SET payload = ?, draft = COALESCE(NULLIF(?, ''), draft), queued_at = ?,"
            " revision = revision + 1,"
            " lane = CASE WHEN state = 'sent' AND ? = 1 THEN conversation || '#' || key ELSE lane END,"
            " state = CASE WHEN state = 'sent' THEN 'new' ELSE state END WHERE name = ? RETURNING lane",
            *(payload, draft, at, int(aside), name),
        )
        self._signals.lanes.update(lane for (lane,) in rows)
        return bool(rows)

    async def lanes(self) -> list[str]:
        return [lane for (lane,) in await self._sql(f"SELECT DISTINCT lane FROM outbox WHERE {_PENDING}")]

    async def is_idle(self, conversation: str) -> bool:
        query = f"SELECT 1 FROM outbox WHERE conversation = ? AND state <> 'sent' AND {_PENDING} LIMIT 1"
        return not await self._sql(query, conversation)

    async def next(self, lane: str) -> Outgoing | None:
        """A row in doubt comes first, since it is recognised by being our latest post."""
        query = f"SELECT {_COLUMNS} FROM outbox WHERE lane = ? AND {_PENDING} ORDER BY state DESC, id LIMIT 1"
        return _first(await self._sql(f"{query} {self._sql.for_update}", lane))

    async def begin(self, id: int, at: float) -> None:
        await self._sql("UPDATE outbox SET state = 'sending', tried_at = ? WHERE id = ?", at, id)

    async def advance(self, row: Outgoing, message_ids: list[str], shown_revision: int, is_whole: bool) -> bool:
        """Records what the platform now shows. False if the row has been erased meanwhile."""
        rows = await self._sql(
            "UPDATE outbox SET message_ids = ?, shown_revision = ?,"
            " state = CASE WHEN revision = ? AND ? = 1 THEN 'sent' ELSE 'new' END WHERE id = ? RETURNING id",
            *(json.dumps(message_ids), shown_revision, shown_revision, int(is_whole), row.id),
        )
        return bool(rows)

    async def postpone(self, id: int, until: float, *, in_doubt: bool) -> None:
        state = "state" if in_doubt else "'new'"
        await self._sql(f"UPDATE outbox SET not_before = ?, state = {state} WHERE id = ?", until, id)

    async def replace(self, id: int, payload: str) -> None:
        """Starts the row afresh with another post, under a new key. A receipt is given only once."""
        await self._sql(
            "UPDATE outbox SET payload = ?, key = ?, state = 'new', shown_revision = revision, tried_at = 0,"
            " receipt = CASE WHEN message_ids = '[]' THEN receipt ELSE '' END, message_ids = '[]' WHERE id = ?",
            *(payload, secrets.token_hex(8), id),
        )

    async def move(self, name: str, conversation: str, at: float) -> None:
        """Starts a held row afresh in another conversation."""
        rows = await self._sql(
            "UPDATE outbox SET conversation = ?, lane = ?, key = ?, queued_at = ?, state = 'new', tried_at = 0,"
            " shown_revision = revision, message_ids = '[]' WHERE name = ? AND state = 'held' RETURNING lane",
            *(conversation, conversation, secrets.token_hex(8), at, name),
        )
        self._signals.lanes.update(lane for (lane,) in rows)

    async def overwrite(self, id: int, payload: str) -> None:
        """Has the row's messages show another post."""
        await self._sql("UPDATE outbox SET payload = ?, revision = revision + 1 WHERE id = ?", payload, id)

    async def posted_as(self, conversation: str, message: str) -> Written | None:
        rows = await self._written(
            "id = (SELECT outbox FROM posted WHERE conversation = ? AND message = ?)", conversation, message
        )
        return rows[0] if rows else None

    async def of_panel_or_with_files(self, conversation: str, panel: int) -> list[Written]:
        return await self._written(
            "conversation = ? AND (panel = ? OR payload LIKE ?)", conversation, panel, '%"files":[{%'
        )

    async def rewrite(self, id: int, payload: str, draft: str, shown_at: float | None = None) -> None:
        """Changes what is stored. With `shown_at`, the platform's messages follow."""
        await self._sql("UPDATE outbox SET payload = ?, draft = ? WHERE id = ?", payload, draft, id)
        if shown_at is not None:
            rows = await self._sql(
                "UPDATE outbox SET revision = revision + 1, queued_at = ?,"
                " state = CASE WHEN state = 'sent' THEN 'new' ELSE state END WHERE id = ? RETURNING lane",
                *(shown_at, id),
            )
            self._signals.lanes.update(lane for (lane,) in rows)

    async def _written(self, condition: str, *values: Value) -> list[Written]:
        rows = await self._sql(f"SELECT id, payload, draft, panel, state FROM outbox WHERE {condition}", *values)
        return [Written(id, payload, draft, panel, state == "sent") for id, payload, draft, panel, state in rows]

    async def hold(self, row: Outgoing) -> None:
        """The rest of its panel waits with it, so that their order survives."""
        await self._sql(
            "UPDATE outbox SET state = 'held' WHERE conversation = ? AND state <> 'sent'"
            " AND (id = ? OR (panel = ? AND panel <> 0 AND lane = conversation))",
            *(row.conversation, row.id, row.panel),
        )

    async def release(self, conversation: str, at: float) -> bool:
        rows = await self._sql(
            "UPDATE outbox SET state = 'new', queued_at = ? WHERE conversation = ?"
            " AND state <> 'sent' AND state = 'held' RETURNING lane",
            *(at, conversation),
        )
        self._signals.lanes.update(lane for (lane,) in rows)
        return bool(rows)

    async def drop_unsent(self, conversation: str, panel: int) -> bool:
        """Drops a panel's posts, or with 0 the chat answers, that nobody has seen any part of."""
        rows = await self._sql(
            "DELETE FROM outbox WHERE conversation = ? AND state <> 'sent' AND state <> 'sending'"
            " AND message_ids = '[]' AND panel = ? AND (panel <> 0 OR draft <> '') RETURNING id",
            *(conversation, panel),
        )
        return bool(rows)


def _first(rows: list[Row]) -> Outgoing | None:
    if not rows:
        return None
    values = list(rows[0])
    values[9] = json.loads(values[9])
    return Outgoing(*values)
