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
_LOST = re.compile("\ufffd+")
_FEW_STRAY_BYTES = 3
# Each Windows code page with the alphabets that are written in it. Of two that fit, the first is taken.
_LATIN_PAGES = {
    "Windows-1252": "àâæçéèêëîïôœùûüÿ äöüßé áéíñóúü¿¡ áàâãçéêíóôõúü àèéìòù åäöé æøåé",
    "Windows-1250": "ąćęłńóśźż áčďéěíňóřšťúůýž áäčďéíĺľňóôŕšťúýž áéíóöőúüű čćđšž ăâîşţ",
    "Windows-1254": "âçğıİîöşûü",
    "Windows-1257": "ąčęėįšųūž āčēģīķļņšūž",
}
_SIGNS = "€£‚„“”‘’«»–—…•·°±×§©®™µ²ºª\xa0"
# Left in a file that was saved from a terminal.
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


class FileError(Exception):
    """A file cannot be used. The message names the file, the cause and the fix."""


def decode(data: bytes) -> str:
    """The text in `data`, with `\\n` for every line ending. Raises ValueError if it is not text."""
    return decode_or_guess(data)[0]


def decode_or_guess(data: bytes) -> tuple[str, str]:
    """As `decode`, and the name of the encoding if that was a guess."""
    text, guess = _decode(data)
    if text is None or "\x00" in text or len(_CONTROL.findall(text)) > len(text) / 20:
        raise ValueError("binary data, not text")
    # Old DOS editors end a file with Ctrl-Z.
    return re.sub(r"\r\r?\n|\r", "\n", text.lstrip("\ufeff").removesuffix("\x1a")), guess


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


def _decode(data: bytes) -> tuple[str | None, str]:
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return _attempt(data, encoding), ""
    if b"\x00" in data:
        return _decode_wide(data), ""
    data = data.removeprefix(codecs.BOM_UTF8)
    if (text := _attempt(data, "utf-8")) is not None:
        return text, ""
    damaged = data.decode(errors="replace")
    lost, places = damaged.count("\ufffd"), len(_LOST.findall(damaged))
    sound = len(damaged) - lost - len(damaged.encode("ascii", "ignore"))
    # Another encoding seldom forms a valid UTF-8 sequence by chance.
    if sound * 4 >= places and lost <= max(sound, len(data) / 10):
        return damaged, "UTF-8" if places > _FEW_STRAY_BYTES else ""
    if sum(map(len, _FOREIGN_RUN.findall(data))) <= len(_HIGH_BYTE.findall(data)) / 2:
        return _decode_latin(data) or (damaged, "UTF-8")
    return _guess(data)


def _decode_latin(data: bytes) -> tuple[str, str] | None:
    """The code pages differ in a few letters, which statistics cannot settle in a short table. An alphabet can."""
    used = bytes(byte for byte in set(data) if byte > 127)
    misfits: dict[str, tuple[int, str]] = {}  # by how the bytes read
    for page, alphabets in _LATIN_PAGES.items():
        if (letters := _attempt(used, page)) is not None:
            odd = min(len(set(letters) - set(each + each.upper() + _SIGNS)) for each in alphabets.split())
            misfits[letters] = min(misfits.get(letters, (odd, page)), (odd, page), key=lambda pair: pair[0])
    if not misfits:
        return None
    (odd, page), *others = sorted(misfits.values(), key=lambda pair: pair[0])
    is_sure = not others or odd == 0 < others[0][0]
    return data.decode(page), "" if is_sure else page


def _decode_wide(data: bytes) -> str | None:
    """UTF-16 or UTF-32 with no BOM. Only the right one finds the spaces and line breaks."""
    readings = [text for encoding in _WIDE if (text := _attempt(data, encoding)) and "\x00" not in text]
    best = max(readings, key=_ascii_share, default=None)
    if best is None or _ascii_share(best) >= 0.3:
        return best
    return best if re.search(r"[ \n]", best) and "".join(best.split()).isprintable() else None


def _ascii_share(text: str) -> float:
    return len(text.encode("ascii", "ignore")) / len(text)


def _guess(data: bytes) -> tuple[str | None, str]:
    # Slow to import, and rarely needed.
    from charset_normalizer import from_bytes

    match = from_bytes(data).best()
    return (None, "") if match is None else (str(match), match.encoding)


def _attempt(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None
