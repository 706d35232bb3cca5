"""`.env` as people write it, and changes to it that leave every other byte alone.

A backslash is never an escape and `$` is never expanded, so a Windows path or a password means what it says.
That is why python-dotenv is not used: it reads "C:\\new\\team" as holding a line break and a tab.
"""

import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from bot.config.errors import SetupError
from souls.textfile import FileError, decode, read_text

ENV_FILE = Path(".env")

_LINE = re.compile(
    r"""
    (?: [^\S\r\n] | \ufeff )*+
    (?:
        (?i: (?:export|set) [^\S\r\n]+ | \$env: )?
        (?P<name> [A-Za-z_][\w.-]* ) [^\S\r\n]* (?: = | :(?=\s|\Z) )
        (?: [^\S\r\n]++ (?!\#) )?+
        (?P<value>
            "[^\r\n]*?" | '[^\r\n]*?' | [“„‘][^\r\n]*?[”“’]
          | "(?:\\.|[^"\\])*+" | '[^']*+'  # over several lines, as other programs keep certificates
          | (?!["'“„‘]) (?: \S++ | [^\S\r\n]++ (?=[^\s\#]) )*+
        )
        (?: [^\S\r\n]+ \#[^\r\n]* | [^\S\r\n]* )
      | (?: [\#;][^\r\n]* )?
      | (?P<unreadable> [^\r\n]+ )
    )
    (?: \r{0,2}\n | \r | \Z )
    """,
    re.VERBOSE,
)
_QUOTES = tuple("\"'“„‘")
_NEEDS_NO_QUOTES = re.compile(r"[\w.:/+=@-]*")
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "cp1252")


def read_env_file(path: Path) -> dict[str, str]:
    """Names are upper-cased, and the last line for a name wins."""
    try:
        text = read_text(path) if os.path.isfile(path) else ""  # noqa: PTH113 - Path's raises in a forbidden folder
    except FileError as error:
        raise SetupError(str(error)) from None
    values = {}
    for line in _LINE.finditer(text):
        if line["unreadable"]:
            number = text.count("\n", 0, line.start()) + 1
            raise SetupError(
                f"{path}, line {number}: expected NAME=value, with any quote closed. Correct it, or start it with #."
            )
        if line["name"]:
            values[line["name"].upper()] = unquoted(line["value"])
    return values


def unquoted(value: str) -> str:
    return (value[1:-1] if value.startswith(_QUOTES) else value).strip()


def save_in_env_file(path: Path, name: str, value: str) -> None:
    """`value` is one word of ASCII. Afterwards only its owner can read the file, which is never seen half written."""
    try:
        target = path.resolve()  # a link stays a link
        if target.exists() and not target.is_file():
            raise SetupError(f"{path} is not a regular file. Move it, or work in another folder.")
        data = target.read_bytes() if target.exists() else b""
        encoding = _encoding_of(data)
        _replace(target, _with_value(data.decode(encoding), name, value).encode(encoding))
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}. Work in a folder that you can write.") from None


def _with_value(text: str, name: str, value: str) -> str:
    text = text.removesuffix("\x1a")  # some editors stop reading at it
    written = value if _NEEDS_NO_QUOTES.fullmatch(value) else f"'{value}'"
    if lines := [line for line in _LINE.finditer(text) if (line["name"] or "").upper() == name]:
        start, end = lines[-1].span("value")
        gap = " " if text[start - 1] == ":" else ""
        return text[:start] + gap + written + text[end:]
    newline = found[0] if (found := re.search(r"\r?\n|\r", text)) else "\n"
    is_open = text.lstrip("\ufeff") and not text.endswith(("\n", "\r"))
    return f"{text}{newline if is_open else ''}{name}={written}{newline}"


def _encoding_of(data: bytes) -> str:
    """One that gives back the same bytes. Latin-1 does so for any other encoding that extends ASCII."""
    for encoding in _ENCODINGS:
        with suppress(ValueError):
            if "\x00" not in (text := data.decode(encoding)) and decode(text.encode()) == decode(data):
                return encoding
    return "latin-1"


def _replace(target: Path, data: bytes) -> None:
    handle, name = tempfile.mkstemp(dir=target.parent, prefix=f"{target.name}.", suffix=".partial")  # mode 0600
    partial = Path(name)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(handle)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
