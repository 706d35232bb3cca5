"""Reads a channel or a thread, page by page."""

import re
from collections.abc import AsyncIterator
from decimal import Decimal

from adapters.slack.api import Api, Json
from adapters.slack.reader import is_shown
from bot.ports.events import Place

PAGE = 200


def order(message: Json) -> Decimal:
    return Decimal(message["ts"])


def time_of(message_id: str) -> float | None:
    return float(message_id) if re.fullmatch(r"[0-9]+\.[0-9]+", message_id) else None


async def pages(
    api: Api, place: Place, *, before: str = "", after: str = "", size: int = PAGE
) -> AsyncIterator[list[Json]]:
    """What was said strictly between two timestamps, in Slack's own order."""
    method = "conversations.replies" if place.thread else "conversations.history"
    low, high = Decimal(after or 0), Decimal(before or "Infinity")
    cursor = None
    while True:
        page = await api.call(
            method,
            channel=place.channel,
            ts=place.thread or None,
            oldest=after or None,
            latest=before or None,
            limit=size,
            include_all_metadata=True,
            cursor=cursor,
        )
        # A thread's root comes back whatever the bounds are.
        yield [message for message in page["messages"] if is_shown(message) and low < order(message) < high]
        if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
            return


async def read(api: Api, place: Place, limit: int, before: str, after: str) -> list[Json]:
    """Oldest first. Which way pages run depends on the method and its bounds, so it is observed, not assumed."""
    if limit <= 0:
        return []
    before = "" if after else before
    from_newest = not after and not place.thread  # the one order that Slack documents
    found: dict[str, Json] = {}
    newest: Decimal | None = None
    async for page in pages(api, place, before=before, after=after, size=min(limit, PAGE) if from_newest else PAGE):
        fresh = [order(message) for message in page if message["ts"] not in found]
        running_forward = bool(fresh) and newest is not None and min(fresh) > newest
        newest = max(fresh, default=newest)
        found |= {message["ts"]: message for message in page}
        if len(found) >= limit and (from_newest or (after and running_forward)):
            break
    messages = sorted(found.values(), key=order)
    return messages[:limit] if after else messages[-limit:]
