"""The terminal links the working folder's repository, unless that is Greenroom's own."""

import pytest

from tests.stage.process import greenroom
from tests.stage.repository import shop

pytestmark = [pytest.mark.slow, pytest.mark.on("terminal")]


async def test_greenrooms_own_clone_is_linked_only_when_asked_for(stage, tmp_path):
    clone = shop(tmp_path, {"souls/SOUL.md": "You are Greenroom.\n", "panel_agents/cast/kai.md": "Kai.\n"})
    env = stage.environment() | {"GREENROOM_HOME": str(tmp_path / "another-home")}

    status, _, errors = await greenroom("chat", env=env, cwd=clone, typed="Hello?\n/greenroom repo shop\nAnd now?\n")

    assert status == 0, errors
    tools = [[tool["name"] for tool in call.body.get("tools", ())] for call in stage.calls("draft")]
    assert ["read_file" in each for each in tools] == [False, True]
