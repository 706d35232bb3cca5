"""List prices. A dollar per million tokens is a millionth of a dollar a token: the unit of all money here."""

import math
import re
from dataclasses import dataclass

from bot.ports.model import Usage

MICRO = 1_000_000
WEB_SEARCH = 10_000
CACHE_WRITE = 1.25


@dataclass(frozen=True)
class Price:
    input: float
    output: float
    cache_read: float  # where sources disagree or are silent, the higher figure or a tenth of `input`
    long_prompt_factor: float = 1  # for prompts over 100,000 tokens


PRICES = {
    "claude-sonnet-5-6": Price(2, 10, 0.2),
    "claude-sonnet-5-5": Price(2, 10, 0.2),
    "claude-opus-5-6": Price(4, 20, 0.2),
    "claude-opus-5-5": Price(4, 20, 0.2),
    "claude-fable-5-2": Price(8, 40, 0.2),
    "claude-haiku-5-5": Price(0.1, 0.5, 0.01, long_prompt_factor=5),
    "claude-haiku-4-5": Price(1, 5, 0.1),
}
UNKNOWN = Price(8, 40, 0.8)


def price_of(model: str) -> Price:
    return PRICES.get(re.sub(r"-\d{8}$", "", model), UNKNOWN)


def cost_of(usage: Usage) -> int:
    price = price_of(usage.model)
    prompt_tokens = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
    tokens = (
        (usage.input_tokens + usage.cache_write_tokens * CACHE_WRITE) * price.input
        + usage.cache_read_tokens * price.cache_read
        + usage.output_tokens * price.output
    )
    factor = price.long_prompt_factor if prompt_tokens > 100_000 else 1
    return math.ceil(tokens * factor) + usage.web_searches * WEB_SEARCH


def dollars(cost: float) -> str:
    return "under $0.01" if 0 < cost < MICRO / 200 else f"${cost / MICRO:.2f}"
