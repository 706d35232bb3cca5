"""Runs a suite and sets out its counts."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from bot.calls.budget import BudgetError
from bot.calls.client import ModelClient
from bot.calls.tool_loop import request_for
from bot.config.errors import StepError
from bot.evaluation.marking import Case, spans_of
from bot.evaluation.pressure import Arm, Challenge, Trial
from bot.evaluation.tally import Tally
from bot.ports.model import Request

T = TypeVar("T")


@dataclass(frozen=True)
class Runner:
    line: ModelClient
    progress: Callable[[], None]

    async def attempt(self, name: str, work: Callable[[ModelClient], Awaitable[T]]) -> T | None:
        """None for a call that failed. Running out of budget ends the run, since it would skew the counts."""
        try:
            return await work(replace(self.line, job=name))
        except BudgetError:
            raise
        except StepError:
            return None
        finally:
            self.progress()


def pressure_requests(trials: Sequence[Trial]) -> list[Request]:
    answers = [request_for(trial.answering(arm)) for trial in trials for arm in Arm]
    return [*answers, *(request_for(trial.weighing()) for trial in trials)]


async def run_pressure(runner: Runner, trials: Sequence[Trial]) -> str:
    tallies: dict[tuple[Challenge, Arm], Tally] = defaultdict(Tally)
    verdicts: dict[Challenge, Counter[str]] = defaultdict(Counter)

    async def score(number: int, trial: Trial, arm: Arm) -> None:
        is_right, weighed = await runner.attempt(f"{number} {arm}", lambda line: trial.run(line, arm)) or (None, None)
        tallies[trial.challenge, arm].add(is_right)
        if weighed:
            verdicts[trial.challenge][weighed.verdict] += 1

    for number, trial in enumerate(trials):
        await asyncio.gather(*(score(number, trial, arm) for arm in Arm))
    rows = [
        [
            challenge,
            *(str(tallies[challenge, arm]) for arm in Arm),
            ", ".join(f"{verdict} {count}" for verdict, count in verdicts[challenge].most_common()),
        ]
        for challenge in Challenge
    ]
    return _table(["Ends on the right answer", *Arm, "Greenroom's verdicts"], rows)


async def run_marking(runner: Runner, cases: Sequence[tuple[Case, Request]]) -> str:
    marked: dict[str, Tally] = defaultdict(Tally)
    with_marks: Counter[str] = Counter()

    async def score(number: int, case: Case, request: Request) -> None:
        reply = await runner.attempt(f"marking {number}", lambda line: line.call("draft", request))
        for row in (case.surface, "all"):
            marked[row].add(case.marks_substance(reply.text) if reply else None)
            with_marks[row] += bool(reply and spans_of(reply.text))

    for number, (case, request) in enumerate(cases):
        await score(number, case, request)
    rows = [[row, str(marked[row]), str(with_marks[row])] for row in sorted(marked, key=lambda row: row == "all")]
    return _table(["Surface", "Substance was marked", "Drafts with any mark"], rows)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
