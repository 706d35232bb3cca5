import pytest

from bot.calls.prices import MICRO, PRICES, UNKNOWN, cost_of
from bot.ports.model import Usage


@pytest.mark.parametrize(
    ("usage", "usd"),
    [
        (Usage("claude-sonnet-5-6", 1_000_000, 1_000_000), 12),
        (Usage("claude-sonnet-5-6", cache_read_tokens=1_000_000, cache_write_tokens=1_000_000), 2.7),
        (Usage("claude-sonnet-5-6", web_searches=1000), 10),
        (Usage("claude-haiku-5-5", 100_000), 0.01),
        (Usage("claude-haiku-5-5", 200_000), 0.1),
        (Usage("claude-haiku-4-5-20251001", 1_000_000), 1),
        (Usage("a-new-model", 1_000_000, 1_000_000), 60),
    ],
)
def test_usage_is_priced_by_the_list(usage, usd):
    assert cost_of(usage) == pytest.approx(usd * MICRO, abs=1)


def test_an_unknown_model_counts_as_no_cheaper_than_any_known_one():
    assert all(price.input <= UNKNOWN.input and price.output <= UNKNOWN.output for price in PRICES.values())
