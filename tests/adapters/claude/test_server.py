"""The loopback server must refuse what the API refuses, or the other tests prove little."""

from dataclasses import replace

import aiohttp
import pytest

from bot.ports.model import ModelError, Round, ToolResult
from tests.adapters.claude.requests import READ, ask
from tests.servers.claude import UseTools

HI = {"role": "user", "content": "Hi"}
MARKED = {"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        ({"temperature": 1}, "sampling"),
        ({"messages": [HI, {"role": "assistant", "content": "Well"}]}, "prefill"),
        ({"tool_choice": {"type": "any"}}, "forced"),
        ({"system": " "}, "whitespace"),
        ({"system": [MARKED] * 5}, "at most 4"),
        ({"messages": [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "x"}]}]}, "tool_result"),
        ({"output_config": {"format": {"schema": {"type": "string", "maxLength": 3}}}}, "maxLength"),
    ],
)
async def test_a_broken_rule_is_refused_and_remembered(server, change, rule):
    body = {"model": "claude-sonnet-5-6", "max_tokens": 9, "stream": True, "messages": [HI], **change}
    async with (
        aiohttp.ClientSession(headers={"x-api-key": server.key}) as session,
        session.post(f"{server.url}/v1/messages", json=body) as response,
    ):
        assert response.status == 400
    assert rule in server.violations[0]


async def test_thinking_cannot_be_replayed_under_an_edited_prompt(server, claude):
    server.respond = lambda call: UseTools(("read", {}))
    reply = await claude.complete(ask("task", tools=(READ,)))
    rounds = (Round(reply.continuation, (ToolResult(reply.tool_calls[0].id, "text"),)),)
    with pytest.raises(ModelError):
        await claude.complete(replace(ask("edited task", tools=(READ,)), rounds=rounds))
    assert "different conversation" in server.violations[0]
