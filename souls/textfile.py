"""Text files as people save them: any common encoding and line ending, read whole or refused by name."""

import codecs
import re
import stat
from pathlib import Path

MAX_CHARACTERS = 100_000
# The widest spelling of a character is a CRLF in UTF-32.
_MAX_BYTES = 8 * MAX_CHARACTERS + 4

# UTF-32 comes first: its little-endian BOM starts with UTF-16's.
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
# Bell, backspace and escape are left out: they turn up in saved terminal logs.
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")
# Western text has the odd accent. Another script read as Windows-1252 is long runs of them.
_FOREIGN_RUN = re.compile(rb"[\x80-\xff]{4,}")
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
# Left in a file that was saved from a terminal.
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


class FileError(Exception):
    """A file cannot be used. The message names the file, the cause and the fix."""


def decode(data: bytes) -> str:
    """The text in `data`, with `\\n` for every line ending. Raises ValueError if it is not text."""
    text = _decode(data)
    if text is None or "\x00" in text or len(_CONTROL.findall(text)) > len(text) / 20:
        raise ValueError("binary data, not text")
    # Old DOS editors end a file with Ctrl-Z.
    return re.sub(r"\r\r?\n|\r", "\n", text.lstrip("\ufeff").removesuffix("\x1a"))


def read_text(path: Path) -> str:
    try:
        # Opening a pipe or a device could wait for ever.
        if not stat.S_ISREG(path.stat().st_mode):
            raise FileError(f"{path} is not a regular file. Use a text file.")
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except FileNotFoundError:
        raise FileError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise FileError(f"{path} cannot be read ({error.strerror}). Check its path and permissions.") from None
    if len(data) <= _MAX_BYTES:
        try:
            text = decode(data)
        except ValueError:
            raise FileError(
                f"{path} is not a text file: it holds NUL or other binary bytes. Save it as UTF-8."
            ) from None
        if len(text) <= MAX_CHARACTERS:
            return _COLOUR_CODE.sub("", text)
    raise FileError(f"{path} is longer than {MAX_CHARACTERS:,} characters. Shorten it.")


def _decode(data: bytes) -> str | None:
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return _attempt(data, encoding)
    if b"\x00" in data:
        return _decode_wide(data)
    data = data.removeprefix(codecs.BOM_UTF8)
    if (text := _attempt(data, "utf-8")) is not None:
        return text
    western = _attempt(data, "cp1252")
    in_runs = sum(map(len, _FOREIGN_RUN.findall(data)))
    if western is not None and in_runs <= len(_HIGH_BYTE.findall(data)) / 2:
        return western
    return _guess(data)


def _decode_wide(data: bytes) -> str | None:
    """UTF-16 or UTF-32 with no BOM. Only the right one finds the spaces and line breaks."""
    readings = [text for encoding in _WIDE if (text := _attempt(data, encoding)) and "\x00" not in text]
    best = max(readings, key=_ascii_share, default=None)
    if best is None or _ascii_share(best) >= 0.3:
        return best
    return best if re.search(r"[ \n]", best) and "".join(best.split()).isprintable() else None


def _ascii_share(text: str) -> float:
    return len(text.encode("ascii", "ignore")) / len(text)


def _guess(data: bytes) -> str | None:
    # Slow to import, and rarely needed.
    from charset_normalizer import from_bytes

    match = from_bytes(data).best()
    return None if match is None else str(match)


def _attempt(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None
