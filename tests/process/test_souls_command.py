"""`greenroom souls`, `souls add` and `souls check`, as an operator runs them."""

from pathlib import Path

import pytest

from souls.catalog import built_in_names
from tests.stage.process import greenroom

PUBLIC = Path(__file__).parents[3] / "shared" / "data" / "souls"
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture
def souls(tmp_path):
    async def run(*arguments, **env):
        return await greenroom("souls", *arguments, env={"GREENROOM_HOME": str(tmp_path / "home"), **env}, cwd=tmp_path)

    return run


def names(listing):
    return {line.split()[0] for line in listing.splitlines()}


async def test_a_good_file_is_added_beside_bad_ones_and_listed_in_any_locale(souls, tmp_path):
    (tmp_path / "keeper.md").write_text("---\r\nPromise: Calm: a café at sea\r\n---\r\nSpeaks slowly.", "utf-16")
    (tmp_path / "huge.md").write_text("x" * 100_001)

    status, output, errors = await souls("add", "huge.md", "keeper.md", "missing.md")
    assert (status, output) == (1, "Added keeper: Calm: a café at sea\n")
    assert [line.split()[1] for line in errors.splitlines()] == ["huge.md", "missing.md"]

    status, output, errors = await souls(GREENROOM_HIDDEN_SOULS="deadpool", **ASCII)
    assert (status, errors) == (0, "")
    assert names(output) == built_in_names() - {"deadpool"} | {"keeper"}


async def test_check_names_each_unusable_file(souls, tmp_path):
    assert await souls("check") == (0, "40 souls are ready.\n", "")

    (tmp_path / "home" / "souls").mkdir(parents=True)
    (tmp_path / "home" / "souls" / "broken.md").write_text("---\nname: broken\n")
    (tmp_path / "home" / "SOUL.md").write_text("x" * 100_001)
    status, output, errors = await souls("check")
    assert (status, output) == (1, "40 souls are ready; 2 to fix.\n")
    assert "broken.md" in errors
    assert "SOUL.md" in errors


@pytest.mark.slow
async def test_a_different_file_replaces_a_soul_only_when_told_to(souls, tmp_path):
    (tmp_path / "a.md").write_text("Speaks slowly.")
    (tmp_path / "b.md").write_text("Speaks fast.")
    assert (await souls("add", "a.md", "--name", "Old Keeper"))[0] == 0

    status, _, errors = await souls("add", "b.md", "--name", "old-keeper")
    assert status == 1
    assert "--replace" in errors
    assert (await souls("add", "b.md", "--name", "old-keeper", "--replace"))[0] == 0
    assert "fast" in (tmp_path / "home" / "souls" / "old-keeper.md").read_text()


@pytest.mark.slow
@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public souls are not beside the project")
async def test_a_public_collection_imports_whole(souls):
    folders = [str(folder) for folder in sorted(PUBLIC.iterdir()) if folder.is_dir()]
    status, output, errors = await souls("add", *folders)

    assert (status, errors) == (0, "")
    assert len(set(output.splitlines())) == len(folders)
    assert (await souls("check"))[0] == 0
