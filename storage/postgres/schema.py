"""Our tables and Procrastinate's, made by whichever process starts first."""

from procrastinate.schema import SchemaManager
from psycopg import AsyncConnection

from storage.postgres.jobs import INDEX_BY_CONVERSATION
from storage.postgres.locks import LOCK_SCHEMA
from storage.schema import upgrade_script
from storage.sql import NotCreatedError, StorageError


async def migrate(connection: AsyncConnection, name: str) -> None:
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise StorageError(f"The encoding of {name} is {encoding}. Make one with `createdb -E UTF8 -T template0`.")
    async with connection.transaction():
        await connection.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        await connection.execute(LOCK_SCHEMA.encode())
        version = await _version(connection, name)
        if script := upgrade_script("postgres", version, _capitalised(name)):
            await connection.execute(script.encode())
        if version == 0:
            await connection.execute(SchemaManager.get_schema())
            await connection.execute(INDEX_BY_CONVERSATION)


async def expect_latest(connection: AsyncConnection, name: str) -> None:
    version = await _version(connection, name)
    if version == 0:
        raise NotCreatedError(f"There is nothing in {name} yet. Run the bot, or check GREENROOM_DATABASE_URL.")
    if upgrade_script("postgres", version, _capitalised(name)):
        raise StorageError(f"{_capitalised(name)} has an older format. Start Greenroom once to upgrade it.")


async def _version(connection: AsyncConnection, name: str) -> int:
    found = await connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
    tables = {table for (table,) in await found.fetchall()}
    if not tables:
        return 0
    if not {"schema_versions", "conversations"} <= tables:
        raise StorageError(f"Another program has tables in {name}. Give Greenroom an empty database of its own.")
    ((version,),) = await (await connection.execute("SELECT MAX(version) FROM schema_versions")).fetchall()
    return int(version)


def _capitalised(name: str) -> str:
    return name[0].upper() + name[1:]
