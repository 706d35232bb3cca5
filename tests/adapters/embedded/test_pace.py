"""The wait that a newcomer is told comes from timing the model."""

from pathlib import Path

import pytest

from adapters.cli import model_offer
from adapters.embedded import model as embedded
from adapters.embedded.engine import Generation
from adapters.embedded.pace import Pace, measure
from bot.calls.models import Models
from bot.ports.model import ModelError, ModelFault, Tier


class ScriptedEngine:
    """Reads 100 tokens in 5 seconds, and writes one every quarter of a second."""

    def __init__(self, tokens):
        self.tokens, self.now, self.jobs = tokens, 0.0, []

    async def generate(self, job, on_text):
        self.jobs.append(job)
        self.now += 5
        for _ in range(self.tokens):
            on_text("a")
            self.now += 0.25
        return Generation("a" * self.tokens, False, 100, self.tokens)


@pytest.mark.parametrize(("tokens", "pace"), [(6, Pace(0.05, 0.25)), (1, None)])
async def test_reading_and_writing_are_timed_apart_on_a_call_that_begins_with_the_identity(tokens, pace):
    engine = ScriptedEngine(tokens)
    assert await measure(engine, "You are Greenroom.", lambda: engine.now) == pace
    assert engine.jobs[0]["messages"][0] == {"role": "system", "content": "You are Greenroom."}


@pytest.mark.parametrize(
    ("pace", "told"),
    [
        (Pace(0.04, 0.2), "just now: expect roughly 30 seconds for an answer and 3 minutes for a panel."),
        (Pace(0.2, 1.0), "just now: expect roughly 3 minutes for an answer and 15 minutes for a panel."),
        (ModelError(ModelFault.TOO_LONG, "Too long."), "but not for advice."),
    ],
)
async def test_the_wait_follows_the_pace_and_is_left_out_if_there_is_none(monkeypatch, pace, told):
    async def measured(engine, identity):
        if isinstance(pace, ModelError):
            raise pace
        return pace

    monkeypatch.setattr(embedded, "measure", measured)
    models = Models(dict.fromkeys(Tier, "tiny"), (), lambda name: embedded.Embedded(Path(), name, Path()))
    assert (await model_offer.measured_wait(models, "You are Greenroom.")).endswith(told)
