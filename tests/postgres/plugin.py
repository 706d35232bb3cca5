"""Fixtures for tests on PostgreSQL, and `--postgres`, which moves every scenario there."""

import os
from importlib.util import find_spec

import pytest

from tests.postgres.server import PostgresServer, find_binaries
from tests.stage.stage import Stage


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="run the scenarios on PostgreSQL and Procrastinate")


def pytest_configure(config):
    config.addinivalue_line("markers", "sqlite: a scenario about the SQLite file, which --postgres leaves out")


def pytest_collection_modifyitems(config, items):
    if config.getoption("postgres"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("sqlite")])
        items[:] = [item for item in items if not item.get_closest_marker("sqlite")]


@pytest.fixture(scope="session")
def postgres_server():
    binaries = find_binaries()
    if not (binaries and find_spec("psycopg") and find_spec("procrastinate")):
        reason = "needs PostgreSQL's binaries (apt-get install postgresql) and the `cluster` extra"
        (pytest.fail if os.environ.get("REQUIRE_POSTGRES") == "1" else pytest.skip)(reason)
    with PostgresServer(binaries) as server:
        yield server


@pytest.fixture
def postgres_name(postgres_server):
    """A database with the tables made and no rows."""
    yield (name := postgres_server.create())
    postgres_server.drop(name)


@pytest.fixture
def postgres_url(postgres_server, postgres_name):
    return postgres_server.url(postgres_name)


@pytest.fixture
def blank_postgres_url(postgres_server):
    """A database as `createdb` leaves it."""
    yield postgres_server.url(name := postgres_server.create(migrated=False))
    postgres_server.drop(name)


@pytest.fixture
def make_stage(request):
    if not request.config.getoption("postgres"):
        return Stage
    url = request.getfixturevalue("postgres_url")
    from tests.postgres.stage import ClusterStage

    return lambda *arguments, **options: ClusterStage(url, *arguments, **options)
