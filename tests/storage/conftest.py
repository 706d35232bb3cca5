import pytest

from storage.sqlite.database import Sqlite


@pytest.fixture(params=["sqlite", "postgres"])
def open_database(request, tmp_path):
    """Opens the same database each time."""
    if request.param == "sqlite":
        return lambda **options: Sqlite.open(tmp_path / "greenroom.db", **options)
    url = request.getfixturevalue("postgres_url")
    from storage.postgres.database import Postgres

    return lambda **options: Postgres.open(url, **options)


@pytest.fixture
async def database(open_database):
    yield (database := await open_database())
    await database.close()
