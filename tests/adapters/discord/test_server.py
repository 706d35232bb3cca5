"""The loopback server is only worth something if it refuses what Discord would."""

import pytest

from bot.ports.chat import ChatError
from tests.servers.discord import openapi

described = pytest.mark.skipif(not openapi.DESCRIPTION.exists(), reason="Discord's OpenAPI description is absent")


@pytest.mark.parametrize(
    ("body", "query", "complaint"),
    [
        ({"content": "x" * 2001}, None, "over 2000"),
        ({"content": " "}, None, "empty"),
        pytest.param({"content": "x", "flags": "4"}, None, "$.flags", marks=described),
        pytest.param({"content": "x", "colour": 1}, None, "unknown field", marks=described),
        pytest.param(
            {"content": "x", "allowed_mentions": {"parse": ["all"]}}, None, "allowed_mentions", marks=described
        ),
        pytest.param({"content": "x"}, {"wait": "true"}, "unknown parameter", marks=described),
    ],
)
async def test_a_broken_rule_is_refused_and_recorded(worker, server, room, body, query, complaint):
    with pytest.raises(ChatError):
        await worker.chat.rest.call(
            "POST", "/channels/{channel_id}/messages", body, query=query, channel_id=room.channel
        )
    assert complaint in server.violations.pop()


async def test_mentions_ping_unless_they_are_turned_off(worker, driver, room):
    body = {"content": f"@everyone <@&1> <@{driver.person_id('Ana')}>"}
    await worker.chat.rest.call("POST", "/channels/{channel_id}/messages", body, channel_id=room.channel)
    assert driver.messages(room)[0].pinged == ["everyone", "1", "Ana"]
