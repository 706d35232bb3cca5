"""Where release 93b2aec had the cache."""

from adapters.discord.cache import Cache as Memo
from adapters.discord.cache import Value

__all__ = ["Memo", "Value"]
