"""Seeing a request through to a usable answer: a bounded tool loop, and asking again for a malformed one."""

import asyncio
from dataclasses import replace
from typing import TypeVar

from bot.calls.client import Listener, ModelClient
from bot.calls.toolbox import Toolbox
from bot.config.errors import StepError
from bot.ports.model import Page, Reply, Request, Round, Tier
from panel_agents.tasks.task import PROMPTS, MalformedError, Task
from souls.prompt import Turn

T = TypeVar("T")

MOST_ASKS = 3
_MOST_ROUNDS = 12  # whatever a toolbox allows, and also for a web search that keeps pausing


async def converse(
    client: ModelClient,
    purpose: str,
    request: Request,
    toolbox: Toolbox | None = None,
    listener: Listener | None = None,
) -> Reply:
    """The final reply, with the pages that any round of it found."""
    request = replace(request, tools=toolbox.tools if toolbox else ())
    pages: tuple[Page, ...] = ()
    for _ in range(_MOST_ROUNDS):
        reply = await client.call(purpose, request, listener)
        reply = replace(reply, pages=(*pages, *reply.pages))
        if not reply.continuation:
            return reply
        if request.must_answer:
            break
        results = await asyncio.gather(*(toolbox.use(call) for call in reply.tool_calls)) if toolbox else []
        rounds, pages = (*request.rounds, Round(reply.continuation, tuple(results))), reply.pages
        request = replace(request, rounds=rounds, must_answer=toolbox is not None and toolbox.is_spent(len(rounds)))
    raise StepError("The model kept calling tools and gave no answer.")


async def ask(client: ModelClient, task: Task[T], toolbox: Toolbox | None = None) -> T:
    for attempt in range(MOST_ASKS):
        reply = await converse(client, task.name, request_for(task), None if attempt else toolbox)
        try:
            return (task.salvage if attempt and task.salvage else task.read)(reply.text)
        except MalformedError as fault:
            if toolbox and not attempt:
                task = _with_material(task, toolbox.shown)
            task = task.corrected(reply.text, fault)
    raise StepError(f"The model's {task.name} came back malformed {MOST_ASKS} times.")


def request_for(task: Task[T]) -> Request:
    tier = Tier.FAST if task.fast else Tier.MAIN
    return Request(task.prompt, tier, task.max_tokens, task.schema, task.sentences, task.ends_on_question)


def _with_material(task: Task[T], shown: list[str]) -> Task[T]:
    """A correction gets no tools and none of their rounds, so it is handed what has been read."""
    if not shown:
        return task
    material = Turn("user", PROMPTS.render("material", text="\n\n".join(shown)))
    return replace(task, prompt=replace(task.prompt, turns=(*task.prompt.turns, material)))
