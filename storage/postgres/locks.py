"""PostgreSQL's advisory locks, which stand in for SQLite's one writer and for the lock on its file.

A writer locks its channel before it reads or writes anything, and then at most the spending rows, in their fixed
order. So writers cannot deadlock, and each sees a channel and its threads as if it were alone.
"""

import zlib
from dataclasses import dataclass

from psycopg import AsyncConnection
from psycopg.errors import LockNotAvailable

from storage.sql import StorageError

_WAIT_FOR_PREDECESSOR = "2s"  # the server needs a moment to notice that a process has died


class AlreadyRunningError(StorageError):
    pass


@dataclass(frozen=True)
class Claim:
    """A platform, or some of its shards, that only one process may deliver to."""

    platform: str
    shards: tuple[int, ...] = (0,)
    shard_count: int = 1


def _number(name: str) -> int:
    """Two channels that share a number only take turns."""
    return zlib.crc32(name.encode(errors="replace")) >> 1


_EVERYTHING = f"{_number('greenroom')}, 0"
_CHANNELS = _number("greenroom channels")
LOCK_SCHEMA = f"SELECT pg_advisory_xact_lock({_number('greenroom')}, 1)"


def channel_of(conversation: str) -> str:
    return "/".join(conversation.partition("#")[0].split("/")[:3])


def lock_for_writing(channel: str) -> str:
    if not channel:
        return f"SELECT pg_advisory_xact_lock({_EVERYTHING})"
    return (
        f"SELECT pg_advisory_xact_lock_shared({_EVERYTHING});"
        f" SELECT pg_advisory_xact_lock({_CHANNELS}, {_number(channel)})"
    )


async def stake(connection: AsyncConnection, claim: Claim) -> None:
    """Holds it for as long as the connection lasts."""
    counts, shards = _number(f"{claim.platform} shard counts"), _number(f"{claim.platform} shards")
    another = f"Another `greenroom run` is already serving {claim.platform.title()} from this database"
    await connection.execute("SELECT set_config('lock_timeout', %s, false)", [_WAIT_FOR_PREDECESSOR])
    await connection.execute("SELECT pg_advisory_lock_shared(%s::int, %s::int)", [counts, claim.shard_count])
    for shard in sorted(claim.shards):
        try:
            await connection.execute("SELECT pg_advisory_lock(%s::int, %s::int)", [shards, shard])
        except LockNotAvailable:
            if claim.shard_count > 1:
                raise AlreadyRunningError(
                    f"{another}, with shard {shard}. Stop it, or change GREENROOM_DISCORD_SHARDS."
                ) from None
            raise AlreadyRunningError(f"{another}. Stop it, or leave that platform's tokens out here.") from None
    others = await connection.execute(
        "SELECT 1 FROM pg_locks JOIN pg_database ON pg_database.oid = database WHERE datname = current_database()"
        " AND locktype = 'advisory' AND classid = %s::bigint::oid AND objid <> %s::bigint::oid AND objsubid = 2",
        [counts, claim.shard_count],
    )
    if others.rowcount:
        raise AlreadyRunningError(
            f"{another}, with the shards divided differently. Give every one the same GREENROOM_DISCORD_SHARD_COUNT."
        )
