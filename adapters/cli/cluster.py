"""The commands that only a cluster has: `worker` and `copy-to-cluster`."""

import asyncio
import logging
from contextlib import AsyncExitStack

from adapters.cli import wiring
from adapters.cli.home import prepare_home, read_settings, show
from adapters.cli.serve import log_to, open_services, stop_on_signals
from bot.config.errors import SetupError
from bot.config.settings import Settings


def worker() -> None:
    settings = _cluster_settings()
    if not wiring.has_platform(settings):
        raise SetupError("No platform has a token. A worker needs the same ones as `greenroom run`, to read history.")
    prepare_home(settings)
    log_to(logging.StreamHandler(), settings)
    asyncio.run(_work(settings))


def copy() -> None:
    settings = _cluster_settings()
    if not settings.database_path.exists():
        raise SetupError(f"There is no database at {settings.database_path} to copy. Check GREENROOM_HOME.")
    counts = asyncio.run(_copy(settings))
    show(
        f"Copied {sum(counts.values()):,} rows (conversations: {counts['conversations']:,}, "
        f"panels: {counts['panels']:,}, memos: {counts['memos']:,}). Start `greenroom run` and `greenroom worker`.\n"
        f"SOUL.md, souls/ and personas/ are files: give every machine a copy of those in {settings.home}."
    )


def _cluster_settings() -> Settings:
    settings = read_settings()
    if not settings.database_url:
        raise SetupError("This command is for a cluster. Set GREENROOM_DATABASE_URL to a PostgreSQL URL.")
    wiring.require_cluster_extra()
    return settings


async def _work(settings: Settings) -> None:
    from adapters.cluster.processes import work

    async with AsyncExitStack() as stack:
        await work(await open_services(stack, settings), stop_on_signals())


async def _copy(settings: Settings) -> dict[str, int]:
    from storage.postgres.copy import copy_database
    from storage.postgres.database import Postgres

    assert settings.database_url
    target = await Postgres.open(settings.database_url.get_secret_value())
    try:
        return await copy_database(settings.database_path, target)
    finally:
        await target.close()
