"""Copies a SQLite database into an empty PostgreSQL: all of it, or nothing."""

from pathlib import Path

import aiosqlite
from psycopg import AsyncConnection
from psycopg.sql import SQL, Identifier

from storage.postgres.database import Postgres
from storage.sql import Signals, StorageError
from storage.sqlite.database import Sqlite

# In the order of their making, which puts each after those that it refers to. A full-text index and the tables that
# it is kept in are SQLite's own.
_TABLES = (
    "SELECT name FROM sqlite_master AS ours WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
    " AND name <> 'schema_versions'"
    " AND NOT EXISTS (SELECT 1 FROM sqlite_master AS search WHERE search.sql LIKE 'CREATE VIRTUAL TABLE%'"
    " AND substr(ours.name, length(search.name) + 1) IN ('', '_data', '_idx', '_content', '_docsize', '_config')"
    " AND instr(ours.name, search.name) = 1) ORDER BY rowid"
)
_ROWS_AT_ONCE = 1000


async def copy_database(path: Path, target: Postgres) -> dict[str, int]:
    """Returns the number of rows in each table. The file is held as by a bot, so none can be writing to it."""
    held = await Sqlite.open(path)
    try:
        await held.check()
        async with aiosqlite.connect(path) as source, target.writing(Signals(), "") as sql:
            tables = [name for (name,) in await source.execute_fetchall(_TABLES)]
            for table in tables:
                if await sql(f"SELECT 1 FROM {table} LIMIT 1"):
                    raise StorageError(
                        f"There is already data in {target.server.name}, so nothing was copied. Name an empty one."
                    )
            counts = {table: await _copy_table(source, sql.connection, table) for table in tables}
            # The number of a row that has been deleted may still be referred to, so it is not given out again.
            for table, last in await source.execute_fetchall("SELECT name, seq FROM sqlite_sequence WHERE seq > 0"):
                await sql("SELECT setval(pg_get_serial_sequence(?, 'id'), ?)", table, last)
            await sql(f"ANALYZE {', '.join(tables)}")
    finally:
        await held.close()
    return counts


async def _copy_table(source: aiosqlite.Connection, target: AsyncConnection, table: str) -> int:
    async with source.execute(f"SELECT * FROM {table}") as rows, target.cursor() as cursor:
        columns = SQL(", ").join(Identifier(column[0]) for column in rows.description)
        async with cursor.copy(SQL("COPY {} ({}) FROM STDIN").format(Identifier(table), columns)) as copy:
            while batch := await rows.fetchmany(_ROWS_AT_ONCE):
                for row in batch:
                    await copy.write_row(row)
        return cursor.rowcount
