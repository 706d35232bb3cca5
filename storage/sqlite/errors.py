"""SQLite's failures in words for the operator. A bug in a statement is left as it is."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from storage.sql import DamagedError, StorageError


def damaged(path: Path) -> DamagedError:
    return DamagedError(f"{path} is damaged, and has been left as it is. Move it aside and put a backup in its place.")


def explanation(path: Path, error: Exception) -> StorageError | None:
    if isinstance(error, OSError):
        return StorageError(f"Cannot use {path}: {error.strerror}. Check its folder, and the disk's free space.")
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return damaged(path)
        case sqlite3.SQLITE_FULL:
            return StorageError(f"The disk that holds {path} is full. Free some space; nothing stored is lost.")
        case sqlite3.SQLITE_IOERR | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_BUSY:
            return StorageError(f"Cannot use {path}: {error}. Check its permissions and the disk's free space.")
    return None


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        if plain := explanation(path, error):
            raise plain from error
        raise
