"""Procrastinate's queue, written in our own transactions. A job means only "look at this conversation now".

Its `lock` is the conversation and its queue the platform. No job is ever scheduled for later, since it would hold up
the others of its lock, and a conversation has at most one waiting beside the one that runs.
"""

import json
from collections.abc import Collection

from storage.sql import Sql, Value, slots

TASK = "advance"
_INSERT = (
    "INSERT INTO procrastinate_jobs (queue_name, task_name, lock, args)"
    f" SELECT platform, '{TASK}', key, jsonb_build_object('conversation', key) FROM conversations"
)


async def defer(sql: Sql, conversations: Collection[str]) -> None:
    """A job that is still waiting will do: it cannot read the conversation before this transaction has let go of it."""
    await sql(
        f"{_INSERT} WHERE key = ANY(ARRAY(SELECT json_array_elements_text(?)))"
        " AND NOT EXISTS (SELECT FROM procrastinate_jobs WHERE lock = key AND status = 'todo')",
        json.dumps(list(conversations)),
    )


async def defer_due(sql: Sql, platforms: Collection[str], now: float) -> float | None:
    """Gives a job to each conversation that is due and has none. Returns when the next one is due."""
    ours = f"platform IN ({slots(platforms)})"
    values: list[Value] = [now, *platforms]
    rows = await sql(
        f"WITH deferred AS ({_INSERT} WHERE due_at <= ? AND {ours}"
        " AND NOT EXISTS (SELECT FROM procrastinate_jobs WHERE lock = key) ORDER BY due_at)"
        f" SELECT due_at FROM conversations WHERE due_at > ? AND {ours} ORDER BY due_at LIMIT 1",
        *values,
        *values,
    )
    return rows[0][0] if rows else None


async def remove(sql: Sql, job: int) -> bool:
    return bool(await sql("DELETE FROM procrastinate_jobs WHERE id = ? RETURNING id", job))
