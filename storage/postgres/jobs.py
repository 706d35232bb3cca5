"""Procrastinate's queue, written in our own transactions. A job means only "look at this conversation now".

Its `lock` is the conversation and its queue the platform. No job is ever scheduled for later, since it would hold up
the others of its lock, and a conversation has at most one waiting beside the one that runs.

Every use of Procrastinate's internals is in this file, each with its reason, and in tests/storage/test_internals.py.
Its table is written directly because `defer` commits by itself, and a job must commit with the event that needs it.
"""

import json
import logging
from collections.abc import Callable, Collection

from procrastinate import App
from procrastinate.connector import BaseConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager

from storage.sql import Sql, Value, slots

TASK = "advance"
# Its own indexes do not find a conversation's jobs whatever their status.
INDEX_BY_CONVERSATION = "CREATE INDEX greenroom_jobs_by_lock ON procrastinate_jobs (lock, status)"
# A filter applies only to the very logger that makes the record.
OUTAGE_LOGGERS = ("procrastinate.utils", "procrastinate.worker", "procrastinate.worker.worker")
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


async def exists(sql: Sql, job: int) -> bool:
    return bool(await sql("SELECT 1 FROM procrastinate_jobs WHERE id = ?", job))


def hush_outages() -> None:
    for name in OUTAGE_LOGGERS:
        logging.getLogger(name).addFilter(lambda r: not (r.exc_info and isinstance(r.exc_info[1], ConnectorException)))


def delete_finished_jobs(app: App, on_trouble: Callable[[], None]) -> None:
    """Procrastinate has no hook for a job that cannot be finished, so its manager is replaced."""
    app.job_manager = _Manager(app.connector, on_trouble)


class _Manager(JobManager):
    def __init__(self, connector: BaseConnector, on_trouble: Callable[[], None]) -> None:
        super().__init__(connector)
        self._on_trouble = on_trouble

    async def finish_job(self, job: Job, status: Status, delete_job: bool) -> None:
        """One that was taken over is gone already. One that cannot be deleted would hold its lock while we live."""
        try:
            await self.connector.execute_query_async("DELETE FROM procrastinate_jobs WHERE id = %(id)s", id=job.id)
        except ConnectorException:
            self._on_trouble()
