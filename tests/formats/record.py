"""Writes the current schema version's fixture: `python -m tests.formats.record`. A released one is never rewritten."""

import asyncio
import sys
import tempfile
from pathlib import Path

from storage.schema import latest_version
from storage.sqlite.database import Sqlite
from tests.platforms.terminal import TerminalDriver
from tests.servers.claude import Status
from tests.stage.script import memo
from tests.stage.stage import Stage

FOLDER = Path(__file__).parent


async def record(target):
    """A soul, a chat with a failed answer, a closed panel with memos and a decision, a paused one, an open question."""
    with tempfile.TemporaryDirectory() as folder:
        async with Stage(TerminalDriver, Path(folder) / "home") as stage:
            await stage.start()
            await stage.command("agent-soul yoda")
            await stage.say("Why is this query slow?")
            stage.script.on("draft", Status(401), times=1)
            await stage.say("And this one?")
            stage.script.on("memo", memo("I gave way.", drift=True), persona="dmitri")
            await stage.panel("Should we cache the feed?")
            await stage.say("Dmitri, are you sure?")
            await stage.command("greenroom decided cache it for a minute")
            await stage.panel(wait_for="1h")
            await stage.say("Hold on.", who="Bo")
            await stage.command("agent-soul")
            await stage.stop()
            database = await Sqlite.open(stage.home / "greenroom.db")
            await database.backup(target)
            await database.close()


if __name__ == "__main__":
    fixture = FOLDER / f"format-{latest_version()}.db"
    if fixture.exists():
        sys.exit(f"{fixture.name} exists. Add a migration first.")
    asyncio.run(record(fixture))
    fixture.chmod(0o644)
