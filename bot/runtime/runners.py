"""At most one task for each key, run again if it is asked for while it runs or if it fails."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from storage.database import Database, Transaction
from storage.sql import DamagedError, StorageError

log = logging.getLogger(__name__)

_RETRY_SECONDS = 5


T = TypeVar("T")


async def read_patiently(database: Database, read: Callable[[Transaction], Awaitable[T]]) -> T:
    """For a duty that must outlast a full disk or a database restart."""
    while True:
        try:
            async with database.reading() as tx:
                return await read(tx)
        except DamagedError:
            raise
        except StorageError as error:
            log.error("%s", error)
            await asyncio.sleep(_RETRY_SECONDS)


class Runners:
    def __init__(self, run: Callable[[str, asyncio.Event], Awaitable[None]]) -> None:
        """`run` clears the event before it looks for work."""
        self._run = run
        self._running: dict[str, tuple[asyncio.Task[None], asyncio.Event]] = {}
        self._closed = False
        self.fatal: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def nudge(self, key: str) -> None:
        if key in self._running:
            self._running[key][1].set()
        elif not self._closed:
            event = asyncio.Event()
            self._running[key] = (asyncio.create_task(self._keep_running(key, event)), event)

    async def drain(self, seconds: float) -> None:
        """Lets the running tasks finish for so long, and cancels the rest."""
        deadline = asyncio.get_running_loop().time() + seconds
        while self._running and (left := deadline - asyncio.get_running_loop().time()) > 0:
            await asyncio.wait([task for task, _ in self._running.values()], timeout=left)
        self._closed = True
        tasks = [task for task, _ in self._running.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _keep_running(self, key: str, event: asyncio.Event) -> None:
        try:
            while not await self._attempt(key, event) or event.is_set():
                event.clear()
        finally:
            del self._running[key]

    async def _attempt(self, key: str, event: asyncio.Event) -> bool:
        try:
            await self._run(key, event)
        except DamagedError as error:
            if not self.fatal.done():
                self.fatal.set_exception(error)
        except StorageError as error:
            log.error("%s", error)
        except Exception:
            log.exception("Unexpected failure; trying again in %d s", _RETRY_SECONDS)
        else:
            return True
        await asyncio.sleep(_RETRY_SECONDS)
        return False
