"""Commands that read the database, and can do so while the bot runs: `memos`, `export` and `backup`."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import groupby
from pathlib import Path

from adapters.cli.home import read_settings, show
from adapters.cli.wiring import open_database
from bot.config.errors import SetupError
from bot.config.settings import Settings
from bot.panel import wording
from bot.panel.export import export_panel
from panel_agents.memory import day_of
from panel_agents.panel import Panel
from panel_agents.personas import Cast
from panel_agents.transcript import clipped, one_line
from storage.database import Database, Transaction
from storage.sqlite.database import Sqlite

_PANELS_LISTED = 50


def memos(persona: str) -> None:
    asyncio.run(_memos(read_settings(), persona.lower()))


def export(panel: str) -> None:
    asyncio.run(_export(read_settings(), panel))


def backup(target: Path | None) -> None:
    settings = read_settings()
    if settings.database_url:
        raise SetupError("In a cluster the data is in PostgreSQL. Back it up with pg_dump.")
    if target is None and settings.database_path.exists():
        target = settings.home / "backups"
        try:
            target.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise SetupError(f"Cannot make {target}: {error.strerror}. Name another folder.") from None
    if target is None or target.is_dir():
        target = (target or settings.home) / f"greenroom-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}.db"
    if target.exists():
        raise SetupError(f"{target} already exists. Give another name.")
    asyncio.run(_backup(settings, target))
    show(f"Backed up to {target}")


async def _memos(settings: Settings, persona: str) -> None:
    async with reading(settings) as tx:
        filed = await tx.memos.for_operator(persona)
    members = Cast(settings.home / "personas").members()
    if persona and not filed and persona not in members:
        raise SetupError(f"There is no persona called {persona}. Choose from {', '.join(members)}.")
    for (key, audience), entries in groupby(filed, lambda entry: (entry.persona, entry.audience)):
        show("\n\n".join([f"# {key} in {audience}", *(entry.memo.render(entry.at) for entry in entries)]) + "\n")
    if not filed:
        show("No memos yet. Each persona writes one when a panel closes.")


async def _export(settings: Settings, wanted: str) -> None:
    async with reading(settings) as tx:
        rows = await tx.panels.recent(_PANELS_LISTED)
        if not rows:
            raise SetupError("No panel is stored. Start one with /voices.")
        if not wanted:
            for row in rows:
                panel = Panel(await tx.panels.log(row.id))
                question = clipped(one_line(panel.question), 70)
                show(f"{row.id:>5}  {day_of(panel.asked.at)}  {question} ({clipped(wording.status(panel), 30)})")
            show("Print one with `greenroom export NUMBER`, or `greenroom export last`.")
            return
        is_number = wanted.isdecimal() and len(wanted) < 18
        found = rows[0] if wanted == "last" else await tx.panels.get(int(wanted)) if is_number else None
        if not found:
            raise SetupError(f"There is no panel {wanted}. `greenroom export` lists them.")
        show((await export_panel(tx, found.id, Cast(settings.home / "personas").members())).text.rstrip())


async def _backup(settings: Settings, target: Path) -> None:
    async with _opened(settings) as database:
        assert isinstance(database, Sqlite)
        await database.backup(target)


@asynccontextmanager
async def _opened(settings: Settings) -> AsyncIterator[Database]:
    database = await open_database(settings, read_only=True)
    try:
        yield database
    finally:
        await database.close()


@asynccontextmanager
async def reading(settings: Settings) -> AsyncIterator[Transaction]:
    async with _opened(settings) as database, database.reading() as tx:
        yield tx
