"""Where release 93b2aec had the cache."""

from adapters.discord.cache import Cache

Memo = Cache
