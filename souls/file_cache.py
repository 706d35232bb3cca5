"""Parses each version of a file once, however many files there are and however often they are asked for."""

import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from souls.textfile import FileError

T = TypeVar("T")
_Version = tuple[int, int, int, int]

# What may be parsed while a running bot waits. Parsing Markdown costs by the line.
_LINES_AT_ONCE = 2000
_LEAST_LINES = 150
_BYTES_A_LINE = 100


class FileCache(Generic[T]):
    def __init__(self, parse: Callable[[Path], T]) -> None:
        self._parse = parse
        self._parsed: dict[Path, tuple[_Version, T | FileError]] = {}
        self._behind: threading.Thread | None = None

    def read(self, path: Path) -> T:
        result = self.read_all([path])[path]
        if isinstance(result, FileError):
            raise FileError(str(result))
        return result

    def read_all(self, paths: Iterable[Path], *, may_wait: bool = True) -> dict[Path, T | FileError]:
        """Unless it may wait, a large batch of changes is left to a thread, and shows as that gets through it."""
        if not may_wait and self._behind and self._behind.is_alive():
            # After each look at a file, this thread would have to win the interpreter back from that one.
            return {path: known[1] for path in paths if (known := self._parsed.get(path))}
        results, later, spent = {}, {}, 0
        for path in paths:
            version, known = _version(path), self._parsed.get(path)
            if not known or known[0] != version:
                if may_wait or (spent <= _LINES_AT_ONCE and (spent := spent + _lines_in(path)) <= _LINES_AT_ONCE):
                    self._refresh({path: version})
                    known = self._parsed[path]
                else:
                    later[path] = version
            if known:
                results[path] = known[1]
        if later:
            self._behind = threading.Thread(target=self._refresh, args=(later,), daemon=True)
            self._behind.start()
        return results

    def _refresh(self, versions: Mapping[Path, _Version]) -> None:
        for path, version in versions.items():
            try:
                self._parsed[path] = version, self._parse(path)
            except FileError as error:
                self._parsed[path] = version, FileError(str(error))  # without the frames that it was raised in


def _lines_in(path: Path) -> int:
    with suppress(OSError):
        if path.is_file():  # opening a pipe could wait for ever
            with path.open("rb") as file:
                data = file.read(_LINES_AT_ONCE * _BYTES_A_LINE)
            return max(data.count(b"\n"), len(data) // _BYTES_A_LINE, _LEAST_LINES)
    return _LEAST_LINES


def _version(path: Path) -> _Version:
    """A file that cannot be reached has a version too, and parsing it says what is wrong."""
    try:
        status = path.stat()
    except OSError as error:
        return 0, 0, 0, error.errno or 0
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
