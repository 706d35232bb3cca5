"""What every subject's class is built on. The SQL is the same on both databases, with `?` for each value."""

from collections.abc import Sized
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

Dialect = Literal["sqlite", "postgres"]
Value = str | int | float | None
Row = tuple[Any, ...]


class StorageError(Exception):
    """The message is for the operator: the cause, then the fix."""


class NotCreatedError(StorageError):
    """A reader found no database. The bot makes one when it first starts."""


class DamagedError(StorageError):
    """Nothing more may be written."""


@dataclass
class Signals:
    """Whom a transaction has given something to do. See `Database.listeners` for when they are told."""

    woken: dict[str, float] = field(default_factory=dict)  # conversation -> when
    lanes: set[str] = field(default_factory=set)
    erased: bool = False  # what it deleted must leave the files too
    urgent: bool = False  # someone is waiting for an acknowledgement
    is_bulk: bool = False  # its next statements may be slow, so they keep off the event loop


class Sql(Protocol):
    dialect: Dialect  # for what the two cannot say alike, such as a full-text search
    for_update: str  # ends a SELECT that must lock its rows

    async def __call__(self, statement: str, /, *values: Value) -> list[Row]: ...


class Subject:
    def __init__(self, sql: Sql, signals: Signals) -> None:
        self._sql = sql
        self._signals = signals


def slots(values: Sized) -> str:
    return ", ".join("?" * len(values))


def storable(values: tuple[Value, ...]) -> list[Value]:
    """PostgreSQL refuses NUL, and both databases refuse half of a surrogate pair."""
    return [v.replace("\0", "\ufffd").encode(errors="replace").decode() if isinstance(v, str) else v for v in values]
