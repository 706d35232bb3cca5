"""Seeing a request through to a usable answer: a bounded tool loop, and asking again for a malformed one."""

from dataclasses import replace
from typing import TypeVar

from bot.calls.client import Listener, ModelClient
from bot.calls.toolbox import Toolbox
from bot.config.errors import StepError
from bot.ports.model import Page, Reply, Request, Round, Tier, ToolResult
from panel_agents.tasks.task import PROMPTS, MalformedError, Task
from souls.prompt import Turn

T = TypeVar("T")

MOST_ASKS = 3
_OVER_BUDGET = "The budget allows no more reading. Answer from what you have, and say what you could not check."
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
        results, is_spent = await _use_tools(client, request, reply, toolbox) if toolbox else ((), False)
        rounds, pages = (*request.rounds, Round(reply.continuation, results)), reply.pages
        request = replace(request, rounds=rounds, must_answer=is_spent, model=reply.stand_in or request.model)
    raise StepError("The model kept calling tools and gave no answer.")


async def _use_tools(
    client: ModelClient, request: Request, reply: Reply, toolbox: Toolbox
) -> tuple[tuple[ToolResult, ...], bool]:
    """The results, and whether reading is over. Near a budget it reads less, so that there is still an answer."""
    room = await client.bytes_to_read(request) - sum(_size(each) for done in request.rounds for each in done.results)
    results = []
    for call in reply.tool_calls:
        results.append(await toolbox.use(call) if room > 0 else ToolResult(call.id, _OVER_BUDGET, failed=True))
        room -= _size(results[-1])
    return tuple(results), room <= 0 or toolbox.is_spent(len(request.rounds) + 1)


def _size(result: ToolResult) -> int:
    return len(result.text.encode(errors="replace"))


async def ask(client: ModelClient, task: Task[T], toolbox: Toolbox | None = None, preview: Listener | None = None) -> T:
    for attempt in range(MOST_ASKS):
        request = replace(request_for(task), is_previewed=bool(preview))
        reply = await converse(client, task.name, request, None if attempt else toolbox, preview)
        try:
            return (task.salvage if attempt and task.salvage else task.read)(reply.text)
        except MalformedError as fault:
            if toolbox and not attempt:
                task = _with_material(task, toolbox.shown)
            task = task.corrected(reply.text, fault)
    raise StepError(f"The model's {task.name} came back malformed {MOST_ASKS} times.")


def request_for(task: Task[T]) -> Request:
    tier = Tier.FAST if task.fast else Tier.MAIN
    request = Request(task.prompt, tier, task.max_tokens, task.schema, task.sentences, task.ends_on_question)
    return replace(request, opening=task.opening)


def _with_material(task: Task[T], shown: list[str]) -> Task[T]:
    """A correction gets no tools and none of their rounds, so it is handed what has been read."""
    if not shown:
        return task
    material = Turn("user", PROMPTS.render("material", text="\n\n".join(shown)))
    return replace(task, prompt=replace(task.prompt, turns=(*task.prompt.turns, material)))
