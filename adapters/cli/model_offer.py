"""What someone with no model is told: the ways to a real one, and how long the small one will keep them waiting."""

import math
import os

from bot.config.settings import Settings

WAYS = """No model is set up. For real advice, run `greenroom setup`, or set one of these:
  a key           ANTHROPIC_API_KEY=sk-ant-...
                  or OPENAI_API_KEY=sk-... with GREENROOM_MODEL=openai:NAME
  a local server  OPENAI_BASE_URL=http://localhost:11434/v1 with GREENROOM_MODEL=openai:NAME (Ollama, llama-server)"""

# The default model's tokens, read and written.
_PANEL = (7100, 1600)
_ANSWER = (500, 100)
# Seconds on one core for a token read and written, by whether the weights are quantised. See docs/models.md.
_SECONDS = {True: (0.02, 0.12), False: (0.085, 0.41)}
_MOST_USEFUL_CORES = 4  # beyond these, memory is likely to set the pace


def wait_for(name: str) -> str:
    from adapters.embedded.engine import quantising_pays

    if name != Settings.model_fields["local_model"].default:
        return "It is enough to look around, but not for advice, and it may take minutes to answer."
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    reading, writing = _SECONDS[quantising_pays()]
    answer, panel = (
        _roughly((read * reading + written * writing) / min(cores, _MOST_USEFUL_CORES))
        for read, written in (_ANSWER, _PANEL)
    )
    return (
        f"It is enough to look around, but not for advice. With this machine's {cores} idle"
        f" core{'s' if cores > 1 else ''}, expect roughly {answer} for an answer and {panel} for a panel."
    )


def _roughly(seconds: float) -> str:
    return f"{10 * math.ceil(seconds / 10)} seconds" if seconds <= 90 else f"{math.ceil(seconds / 60)} minutes"
