"""What genai-prices lists about a model. Its data is in the package, is large, and is loaded only when asked for."""

from datetime import UTC, datetime
from typing import Any

from bot.config.model_settings import OPENAI

OPENAI_URL = "https://api.openai.com/v1"
Rates = tuple[float, float, float]  # input, output and cache read


def listed_rates(model: str, openai_url: str | None) -> Rates | None:
    found = _find(model, openai_url)
    return _rates(found) if found else None


def listed_context(model: str, openai_url: str | None) -> int:
    """Only at the vendor that is listed: another server may run the same model with less."""
    found = _vendor(openai_url) and _find(model, openai_url)
    return (found and found.context_window) or 0


def dearest_rates(openai_url: str | None) -> Rates | None:
    """The most that the vendor at this address asks for any model."""
    vendor = _vendor(openai_url)
    rates = [each for model in (vendor.models if vendor else ()) if (each := _rates(model))]
    return (max(r[0] for r in rates), max(r[1] for r in rates), max(r[2] for r in rates)) if rates else None


def _snapshot() -> Any:
    from genai_prices.data_snapshot import get_snapshot

    return get_snapshot()


def _vendor(openai_url: str | None) -> Any:
    try:
        return _snapshot().find_provider(None, None, openai_url or OPENAI_URL)
    except LookupError:
        return None


def _find(model: str, openai_url: str | None) -> Any:
    """At an address that is not listed, such as a gateway's, the name alone decides."""
    is_claude = not model.startswith(OPENAI)
    vendor = None if is_claude else _vendor(openai_url)
    try:
        name = model.removeprefix(OPENAI)
        return _snapshot().find_provider_model(name, vendor, "anthropic" if is_claude else None, None)[1]
    except LookupError:
        return None


def _rates(model: Any) -> Rates | None:
    """Of a price with tiers, the highest. An entry with no prices is not taken to be free."""
    prices = model.get_prices(datetime.now(UTC))
    read, written, cached = (_highest(getattr(prices, f"{kind}_mtok")) for kind in ("input", "output", "cache_read"))
    if read is None or written is None:
        return (0, 0, 0) if model.id.endswith(":free") else None
    return read, written, read if cached is None else cached


def _highest(price: Any) -> float | None:
    if hasattr(price, "tiers"):
        return float(max(price.base, *(tier.price for tier in price.tiers)))
    return None if price is None else float(price)
