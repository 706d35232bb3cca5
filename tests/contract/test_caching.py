"""Claude's cache, under its documented rules: a write costs a quarter more, so it has to be read again."""

from dataclasses import replace

import pytest

from benchmarks.speed.answers import SHORT_DRAFT, answer
from bot.calls.prices import cost_of
from tests.servers.claude import UseTools
from tests.stage.repository import link, shop
from tests.stage.script import persona_of, task_of

pytestmark = pytest.mark.on("terminal")


def against_no_caching(stage):
    usages = [call.usage for call in stage.calls()]
    plain = [replace(u, input_tokens=u.prompt_tokens, cache_read_tokens=0, cache_write_tokens=0) for u in usages]
    return sum(map(cost_of, usages)) / sum(map(cost_of, plain))


async def whole_panel(stage, rounds_of_reading):
    def respond(call):
        if task_of(call) == "research" and (done := len(call.results)) < rounds_of_reading:
            lines = {"first_line": 100 * done + 1, "last_line": 100 * done + 100}
            return UseTools(("read_file", {"path": "api/orders.py", **lines}))
        return answer(call, SHORT_DRAFT)

    stage.script.on("*", respond)
    await stage.say("We only have two people on call.", await stage.panel(mode="decide"))
    assert stage.calls("recommendation")


async def test_a_panel_that_reads_nothing_caches_only_its_facilitator(stage):
    await whole_panel(stage, 0)
    assert {persona_of(call) for call in stage.calls() if call.usage.cache_write_tokens} == {"marcus"}
    assert against_no_caching(stage) < 0.95


@pytest.mark.parametrize(("rounds", "most"), [(1, 0.95), (3, 0.8)])
async def test_each_round_of_research_reads_what_the_last_one_wrote(stage, tmp_path, rounds, most):
    await link(stage, shop(tmp_path))
    await whole_panel(stage, rounds)

    usages = [call.usage for call in stage.calls("research", "dmitri")]
    assert [usage.cache_read_tokens for usage in usages] == [0, *(usage.prompt_tokens for usage in usages[:-1])]
    assert (len(usages), against_no_caching(stage) < most) == (rounds + 1, True)


async def test_a_voiced_chat_reads_its_history_and_its_soul_from_the_cache(stage):
    await stage.command("agent-soul yoda")
    for number in range(5):
        await stage.mention(f"Why is query {number} slow?")
    assert all(call.usage.cache_read_tokens for call in stage.calls()[2:])
    assert against_no_caching(stage) < 0.6
