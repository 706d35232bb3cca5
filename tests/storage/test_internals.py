"""What the cluster takes from its libraries without their promise. An upgrade that changes any of it fails here."""

import inspect
import re

import pytest

pytest.importorskip("procrastinate", reason="needs the `cluster` extra")

from procrastinate import App, testing, utils, worker
from procrastinate.schema import SchemaManager
from psycopg_pool import AsyncConnectionPool

from storage.postgres import jobs


def test_the_jobs_table_has_the_columns_and_the_status_that_we_use():
    schema = SchemaManager.get_schema()
    table = re.search(r"CREATE TABLE procrastinate_jobs \((.*?)\n\);", schema, re.DOTALL)[1]

    assert {"id", "queue_name", "task_name", "lock", "args", "status"} <= set(re.findall(r"(?m)^ +(\w+) ", table))
    assert re.search(r"status procrastinate_job_status DEFAULT 'todo'", table)


async def test_a_worker_finishes_a_job_through_our_manager():
    app, deleted = App(connector=testing.InMemoryConnector()), []
    jobs.delete_finished_jobs(app, pytest.fail)

    @app.task(name=jobs.TASK)
    async def advance():
        async def note(query, **values):
            deleted.append(values["id"]) if query.startswith("DELETE") else await execute(query, **values)

        execute, app.connector.execute_query_async = app.connector.execute_query_async, note

    job = await advance.defer_async()
    await app.run_worker_async(wait=False, install_signal_handlers=False, listen_notify=False)

    assert deleted == [job]


def test_the_loggers_that_we_hush_are_the_ones_in_use():
    in_use = utils.logger, worker.logger, worker.Worker(App(connector=testing.InMemoryConnector())).logger

    assert tuple(logger.name for logger in in_use) == jobs.OUTAGE_LOGGERS


def test_the_pool_hands_out_connections_through_getconn():
    assert "self.getconn(" in inspect.getsource(AsyncConnectionPool.connection)
