"""What `greenroom run` and `greenroom worker` each make of the same services."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from adapters.cluster.relay import Relay, claim_on
from adapters.cluster.worker import Worker
from bot.app import DRAIN_CALLS_SECONDS, Greenroom
from bot.conversation.services import Services
from bot.ports.chat import Chat
from bot.runtime.connections import Connections
from bot.runtime.engine import Engine
from storage.postgres.database import LANES, Postgres
from storage.postgres.jobs import hush_outages
from storage.postgres.listener import Listener

log = logging.getLogger(__name__)


@asynccontextmanager
async def front(services: Services) -> AsyncIterator[Greenroom]:
    """A bot that only listens and delivers. It is refused, before it logs in, if another holds its shards."""
    assert isinstance(services.database, Postgres)
    _report_outages_once()
    claims = [claim_on(platform, services.settings) for platform in services.platforms.chats]
    async with Listener(services.database, LANES, claims) as listener:
        log.info("In a cluster: nothing is answered unless a `greenroom worker` is running")
        yield Greenroom(services, lambda *_: Relay(services, listener))


async def work(services: Services, stop: asyncio.Event) -> None:
    """Until `stop` is set, or something happens that only the operator can fix."""
    assert isinstance(services.database, Postgres)
    _report_outages_once()
    worker = Worker(services, services.database, Engine(services))
    connections = Connections(services.platforms)
    duties = [
        stop.wait(),
        worker.run(),
        *(connections.keep(chat, _stand_by) for chat in services.platforms.chats.values()),
    ]
    tasks = [asyncio.create_task(duty) for duty in duties]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
        worker.drain_when_cancelled(DRAIN_CALLS_SECONDS)
        log.info("Finishing the calls in flight")
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.gather(*(chat.close() for chat in services.platforms.chats.values()), return_exceptions=True)


def _report_outages_once() -> None:
    """Our own line names the cause and the fix. The libraries would add one for each connection, and tracebacks."""
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
    hush_outages()


async def _stand_by(chat: Chat) -> None:
    """For reading history and files. A worker never listens, so it uses none of the platform's logins."""
    log.info("Working for %s", chat.platform)
    await asyncio.Event().wait()
