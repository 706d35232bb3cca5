"""Grows a database by copying the rows of a real conversation, as if it had taken place elsewhere too."""

import os
import sqlite3
from contextlib import closing

_ROW_NUMBERS = ("id", "panel", "outbox", "session")
_APART = 10_000  # more than the rows that the original has in any table
_SHARED = ("schema_versions", "logins", "identities", "spending", "sqlite_sequence")


def copy_conversation(path, original, rooms):
    """`original` and each of `rooms` is a `Room`. The bot must not be running."""
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "PRAGMA synchronous = OFF; PRAGMA cache_size = -500000; PRAGMA journal_mode = OFF;"
            "CREATE TEMP TABLE copies (copy INTEGER PRIMARY KEY, new_channel TEXT, new_thread TEXT)"
        )
        database.executemany("INSERT INTO copies VALUES (NULL, ?, ?)", [(room.channel, room.thread) for room in rooms])
        for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            if table not in _SHARED:
                columns = database.execute("SELECT name, type FROM pragma_table_info(?)", [table]).fetchall()
                values = ", ".join(_copied(*column) for column in columns)
                database.execute(f"CREATE TEMP TABLE original AS SELECT * FROM {table}")
                # Threads of one channel share that channel's rows.
                database.execute(
                    f"INSERT OR IGNORE INTO {table} SELECT {values} FROM copies CROSS JOIN original",
                    {"channel": original.channel, "thread": original.thread},
                )
                database.execute("DROP TABLE original")
        database.commit()
    with path.open("rb+") as file:
        os.fsync(file.fileno())  # or the bot's first commits would wait for all of this


def count(path, rows):
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        return database.execute(f"SELECT COUNT(*) FROM {rows}").fetchone()[0]


def _copied(column, kind):
    if column in _ROW_NUMBERS:
        return f"{column} + copy * {_APART} * ({column} <> 0)"
    if column == "name":
        return "name || '/' || copy"
    return f"replace(replace({column}, :channel, new_channel), :thread, new_thread)" if kind == "TEXT" else column
