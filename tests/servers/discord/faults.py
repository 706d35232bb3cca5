"""What can be made to go wrong with a request, and Discord's everyday rate limits."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from tests.servers.discord.model import EPHEMERAL, LOADING
from tests.servers.discord.wire import ApiError

# Requests per window of seconds. Discord does not publish these; they are the figures commonly reported.
RATES = {
    ("POST", "/channels/{channel_id}/messages"): (5, 5),
    ("PATCH", "/channels/{channel_id}/messages/{message_id}"): (5, 5),
    ("POST", "/webhooks/{webhook_id}/{webhook_token}"): (5, 2),
}


@dataclass
class Fault:
    matches: Callable
    status: int = 502  # 0 closes the connection with no answer
    code: int = 0
    times: int = 1
    stored: bool = False  # the request takes effect first
    wait: float | None = None  # a 429's
    delay: float = 0  # only slows the request down, which then succeeds

    def error(self):
        return ApiError(self.status, self.code, "Injected fault", wait=self.wait)


def is_public_post(world, request):
    if request.route.endswith("@original"):
        interaction = world.interactions.get(request.ids["webhook_token"])
        original = interaction and interaction.original
        return request.method == "PATCH" and bool(original) and original.flags & (LOADING | EPHEMERAL) == LOADING
    posts = request.method == "POST" and request.route.endswith(("/messages", "{webhook_token}"))
    return posts and not (request.body.get("flags") or 0) & EPHEMERAL


class RateLimits:
    def __init__(self):
        self._windows = {}

    def spend(self, request):
        """The headers for a request that is let through."""
        if (request.method, request.route) not in RATES:
            return {}
        limit, seconds = RATES[request.method, request.route]
        key = request.method, request.ids.get("channel_id") or request.ids["webhook_token"]
        now = time.monotonic()
        ends, used = self._windows.get(key, (0, 0))
        if now >= ends:
            ends, used = now + seconds, 0
        if used >= limit:
            raise ApiError(429, 0, "You are being rate limited.", wait=ends - now)
        self._windows[key] = ends, used + 1
        return {
            "X-RateLimit-Bucket": f"{request.method} {request.route}",
            "X-RateLimit-Limit": str(limit),
            "X-RateLimit-Remaining": str(limit - used - 1),
            "X-RateLimit-Reset-After": f"{ends - now + 0.001:.3f}",
        }
