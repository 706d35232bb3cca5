"""Where words find no soul, the fast model chooses from the names and promises."""

from collections.abc import Sequence

from pydantic import BaseModel

from bot.conversation.texts import TEXTS
from panel_agents.tasks.task import Task, parse, schema_of
from panel_agents.transcript import clipped
from souls.archetype import Archetype
from souls.matching import MAX_CANDIDATES, MAX_TYPED, suggest
from souls.prompt import Prompt, Turn

_MOST_LISTED = 200
_PROMISE_CHARS = 140
_OTHER_CHARS = 1500  # what the prompt takes besides the list


class _Found(BaseModel):
    names: list[str]


def search_task(identity: str, wish: str, souls: Sequence[Archetype], prompt_chars: int) -> Task[tuple[str, ...]]:
    """Its result is the names that fit, best first. Of a huge catalog it shows the nearest and those made in chat."""
    room, lines = prompt_chars - len(identity) - _OTHER_CHARS, {}
    for soul in [*suggest(wish, souls), *sorted(souls, key=lambda soul: not soul.made)][:_MOST_LISTED]:
        line = f"- {soul.name}: {clipped(soul.promise, _PROMISE_CHARS)}"
        if soul.name not in lines and (room := room - len(line) - 1) >= 0:
            lines[soul.name] = line
    text = TEXTS.render(
        "find-soul", souls="\n".join(lines.values()), wish=wish[:MAX_TYPED].replace("<", "‹"), most=MAX_CANDIDATES
    )

    def read(answer: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name in parse(_Found, answer).names if name in lines))[:MAX_CANDIDATES]

    prompt, schema = Prompt(identity, (), (Turn("user", text),)), schema_of(_Found, {"names": list(lines)})
    return Task("find a soul", prompt, read, fast=True, max_tokens=150, schema=schema)
