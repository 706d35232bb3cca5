import pytest

from bot.runtime import runners
from storage.sql import DamagedError, StorageError
from storage.sqlite.database import Sqlite


@pytest.fixture
async def database(tmp_path, monkeypatch):
    monkeypatch.setattr(runners, "_RETRY_SECONDS", 0)
    database = await Sqlite.open(tmp_path / "greenroom.db")
    yield database
    await database.close()


def failing_with(*errors):
    remaining = list(errors)

    async def read(tx):
        if remaining:
            raise remaining.pop()
        return await tx.outbox.lanes()

    return read


async def test_a_patient_read_outlasts_a_passing_fault(database):
    assert await runners.read_patiently(database, failing_with(StorageError("full"), StorageError("full"))) == []


async def test_a_patient_read_gives_up_on_a_damaged_database(database):
    with pytest.raises(DamagedError):
        await runners.read_patiently(database, failing_with(DamagedError("damaged")))
