"""Writes a database as a crash leaves it, with work in flight.

It runs against any release. From that release's tree: `PYTHONPATH=. python PATH/record_interrupted.py TARGET.db`.
"""

import asyncio
import logging
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.platforms.terminal import TerminalDriver
from tests.stage.stage import Stage, until

TALK = "I wonder whether the feed needs a cache."
FOUND = "Does the feed need a cache?"


async def record(target):
    """A reply that is paid for and not yet used, a post that is not yet sent, and an event that is not yet read."""
    with tempfile.TemporaryDirectory() as folder:
        async with Stage(TerminalDriver, Path(folder) / "home") as stage:

            async def stop_at(change, table):
                await stage.database(
                    f"CREATE TRIGGER stop_{table} BEFORE {change} ON {table} BEGIN SELECT RAISE(ABORT, 'stop'); END"
                )

            stage.script.on("find the question", {"found": True, "question": FOUND})
            await stage.driver.say(stage.room, "Ana", TALK)
            await stage.start()
            await stop_at("DELETE", "errands")
            await stop_at("UPDATE", "outbox")
            await stage.command("voices", wait=False)
            await until(lambda: stage.sql("SELECT 1 FROM replies"))
            await stage.command("greenroom help", wait=False)
            await until(lambda: stage.sql("SELECT 1 FROM outbox"))
            await stop_at("UPDATE", "inbox")
            await stage.command("agent-soul yoda", wait=False)
            await stage.stop()
            with closing(sqlite3.connect(stage.home / "greenroom.db")) as database:
                for table in ("errands", "outbox", "inbox"):
                    database.execute(f"DROP TRIGGER stop_{table}")
                database.execute("VACUUM INTO ?", [target])


if __name__ == "__main__":
    logging.disable()  # the bot reports each refused write
    asyncio.run(record(sys.argv[1]))
