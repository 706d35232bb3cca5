"""Zeroes the unused middle of SQLite's b-tree pages, as laid out in https://sqlite.org/fileformat2.html.

`secure_delete` zeroes a deleted row and a freed page. But when SQLite rebalances a tree it packs a page's rows anew
and leaves their old bytes between the page's list of rows and the rows themselves. Nothing reads that gap, no statement
reaches it, and deleting the row later does not clear it.
"""

import os
from collections.abc import Iterable
from pathlib import Path

_FILE_HEADER = 100
_HEADER_OF_KIND = {2: 12, 5: 12, 10: 8, 13: 8}  # by a page's first byte: interior pages, then leaves
# Any other page begins with a page number, whose first byte is 0 or 1 up to here.
_MOST_PAGES = 2**25 - 1
_LOCKED_BYTE = 2**30  # its page holds nothing, and Windows refuses to read it
_LOG_HEADER, _FRAME_HEADER = 32, 24


class Pages:
    """Closing any handle on a file drops the process's POSIX locks on it, so close this after the connections."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("r+b", buffering=0)
        self._log = Path(f"{path.resolve()}-wal")
        header = self._file.read(_FILE_HEADER)
        self._size = _page_size(int.from_bytes(header[16:18]))

    def close(self) -> None:
        self._file.close()

    def count(self) -> int:
        return os.fstat(self._file.fileno()).st_size // self._size

    def can_be_told_apart(self) -> bool:
        """The pointer maps of a file with `auto_vacuum` can begin like a b-tree page."""
        self._file.seek(52)
        return not any(self._file.read(4)) and self.count() < _MOST_PAGES

    def is_log_empty(self) -> bool:
        return not self._log.exists() or self._log.stat().st_size == 0

    def in_log(self) -> set[int]:
        """The numbers of the pages of which the write-ahead log holds a version."""
        numbers = set()
        if not self.is_log_empty():
            with self._log.open("rb", buffering=0) as log:
                for frame in range(_LOG_HEADER, self._log.stat().st_size, _FRAME_HEADER + self._size):
                    log.seek(frame)
                    numbers.add(int.from_bytes(log.read(4)))
        return numbers

    def clear_gaps(self, numbers: Iterable[int]) -> None:
        """No checkpoint may run meanwhile. A crash is harmless, since only bytes that nothing reads are written."""
        last, zeros = self.count(), bytes(self._size)
        for number in numbers:
            offset = (number - 1) * self._size
            if not 1 <= number <= last or offset == _LOCKED_BYTE:
                continue
            self._file.seek(offset)
            page = self._file.read(self._size)
            start, end = _gap(page, _FILE_HEADER if number == 1 else 0)
            if not page.startswith(zeros[: end - start], start):
                self._file.seek(offset + start)
                if self._file.write(zeros[: end - start]) != end - start:
                    raise OSError(0, "a write was cut short")

    def sync(self) -> None:
        os.fsync(self._file.fileno())


def _gap(page: bytes, header: int) -> tuple[int, int]:
    if page[header] not in _HEADER_OF_KIND:
        return 0, 0
    start = header + _HEADER_OF_KIND[page[header]] + 2 * int.from_bytes(page[header + 3 : header + 5])
    end = int.from_bytes(page[header + 5 : header + 7]) or 2**16
    return (start, end) if start <= end <= len(page) else (0, 0)


def _page_size(stored: int) -> int:
    return 2**16 if stored == 1 else stored
