"""Keeps each platform open, so that one platform's trouble leaves the others running."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from bot.config.backoff import Backoff
from bot.config.errors import SetupError
from bot.conversation.platforms import Platforms
from bot.ports.chat import Chat, ChatError
from storage.sql import DamagedError, StorageError

log = logging.getLogger(__name__)

_FIRST_BACKOFF, _LONGEST_BACKOFF = 1, 60


class Connections:
    def __init__(self, platforms: Platforms) -> None:
        self._platforms = platforms
        self._refused: set[str] = set()

    async def keep(self, chat: Chat, use: Callable[[Chat], Awaitable[None]]) -> None:
        """Until `use` returns, or no platform is left. Cancelling leaves it open, for posts that are still to go."""
        loop, backoff = asyncio.get_running_loop(), Backoff(_FIRST_BACKOFF, _LONGEST_BACKOFF)
        while True:
            began = loop.time()
            try:
                await chat.open()
                self._platforms.opened[chat.platform].set()
                return await use(chat)
            except DamagedError:
                raise
            except SetupError as error:
                self._refused.add(chat.platform)
                if self._refused == self._platforms.chats.keys():
                    raise
                log.error("%s is off until this is fixed and Greenroom is restarted: %s", chat.platform, error)
            except (ChatError, StorageError) as error:
                log.warning("%s: %s", chat.platform, error)
            except Exception:
                log.exception("The connection to %s failed", chat.platform)
            await self._close(chat)
            if chat.platform in self._refused:
                await asyncio.Event().wait()
            if loop.time() - began > _LONGEST_BACKOFF:  # it had been working, so this is a new outage
                backoff.reset()
            await backoff.sleep()

    async def _close(self, chat: Chat) -> None:
        self._platforms.opened[chat.platform].clear()
        try:
            await chat.close()
        except Exception:
            log.exception("The connection to %s did not close", chat.platform)
