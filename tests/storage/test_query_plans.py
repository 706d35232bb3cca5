"""The cost of a reply must not grow with the database."""

import re
import sqlite3
from contextlib import closing

import pytest

from storage.sqlite.database import Sqlite

# These hold a row for each thing that is waiting now, whatever the size of their table.
SMALL_INDEXES = ("outbox_pending", "conversations_due", "conversations_behind")


@pytest.mark.on("discord")
async def test_no_statement_of_a_chat_or_a_panel_scans_a_table(stage):
    if not isinstance(stage.database, Sqlite):
        pytest.skip("PostgreSQL's plans depend on how much a table holds")
    await stage.mention("Hello")
    statements = set()
    stage.database._writer._connection.set_trace_callback(statements.add)

    await stage.command("agent-soul yoda")
    await stage.mention("Why is this query slow?")
    await stage.say("We only have two people on call.", await stage.panel(), "Bo")
    for word in ("status", "usage", "decisions", "stop"):
        await stage.command(f"greenroom {word}")

    ours = [s for s in list(statements) if s.startswith(("SELECT", "INSERT", "UPDATE", "DELETE"))]
    assert len(ours) > 100
    with closing(sqlite3.connect(stage.database.path)) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        scans = {
            step: statement
            for statement in ours
            if not statement.startswith("SELECT (SELECT COUNT")  # the stage's own, to see whether the bot is idle
            for *_, step in database.execute(f"EXPLAIN QUERY PLAN {statement}")
            if step.startswith("SCAN") and step.split()[1] in tables and not step.endswith(SMALL_INDEXES)
            if not re.search(r"VIRTUAL TABLE INDEX \d+:[M=]", step)  # how SQLite words a full-text look-up
        }
    assert not scans
