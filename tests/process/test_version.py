import subprocess
import sys
import tomllib
from pathlib import Path

from tests.stage.process import GREENROOM


def test_version_is_the_packages_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *GREENROOM[1:], "--version"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)

    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    assert result.stdout == f"greenroom {project['version']}\n"
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert imported & {"typer", "pydantic", "aiohttp", "anthropic", "discord", "bot", "storage"} == {"typer"}
