"""How fast the loaded model is on this machine, timed on one short call."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from adapters.embedded.engine import Engine

_TOKENS_WRITTEN = 6
_LETTERS_ALONE = {"grammar": "[a-z ]{200}", "grammar_type": "regex"}  # so that it cannot stop early


@dataclass(frozen=True)
class Pace:
    """Seconds for each token."""

    reading: float
    writing: float


async def measure(engine: Engine, identity: str, clock: Callable[[], float] = time.monotonic) -> Pace | None:
    """None if too little was written to tell. Raises `ModelError`.

    Every prompt begins with the identity and the engine keeps what it has read, so the first answer comes sooner.
    """
    messages = [{"role": "system", "content": identity}, {"role": "user", "content": "Who are you?"}]
    began, pieces = clock(), list[float]()
    job = {"messages": messages, "max_tokens": _TOKENS_WRITTEN, **_LETTERS_ALONE}
    written = await engine.generate(job, lambda _: pieces.append(clock()))
    if len(pieces) < 2:
        return None
    return Pace((pieces[0] - began) / written.input_tokens, (pieces[-1] - pieces[0]) / (written.output_tokens - 1))
