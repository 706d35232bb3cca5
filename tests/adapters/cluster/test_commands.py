"""The cluster's commands, for someone who has no cluster."""

import subprocess
import sys

import pytest
from typer.testing import CliRunner

from adapters.cli.app import app
from tests.stage.process import clean_environment

_USE_SQLITE = """
import asyncio, sys
import adapters.cli.app, adapters.cli.cluster, adapters.cli.stored
from adapters.cli import home, wiring

async def use():
    await (await wiring.open_database(home.read_settings())).close()

asyncio.run(use())
cluster = ("psycopg", "procrastinate", "storage.postgres.database", "adapters.cluster")
print([name for name in sys.modules if name.startswith(cluster)])
"""


@pytest.fixture
def greenroom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blank = {"GREENROOM_HOME": str(tmp_path), "GREENROOM_DATABASE_URL": ""}
    return lambda command, **settings: CliRunner().invoke(app, [command], env=blank | settings)


def test_sqlite_imports_nothing_of_the_cluster(tmp_path):
    environment = clean_environment(GREENROOM_HOME=str(tmp_path))
    done = subprocess.run(
        [sys.executable, "-c", _USE_SQLITE], env=environment, cwd=tmp_path, capture_output=True, check=True
    )

    assert done.stdout.strip() == b"[]"


@pytest.mark.parametrize("command", ["worker", "copy-to-cluster"])
def test_without_a_url_they_name_the_setting(greenroom, command):
    result = greenroom(command)

    assert result.exit_code == 1
    assert "Set GREENROOM_DATABASE_URL" in result.output


@pytest.mark.parametrize("command", ["worker", "copy-to-cluster", "memos"])
def test_a_missing_extra_names_its_fix(greenroom, monkeypatch, tmp_path, command):
    monkeypatch.setitem(sys.modules, "psycopg", None)

    result = greenroom(command, GREENROOM_DATABASE_URL=f"postgresql:///greenroom?host={tmp_path}")

    assert result.exit_code == 1
    assert "pip install -c constraints.txt -e '.[cluster]'" in result.output
