"""What a parser makes of a file. It crosses from the parser's process as JSON."""

from dataclasses import dataclass, field


class UnreadableError(Exception):
    """The message goes on from the file's name: the cause, then the fix."""


@dataclass
class Parsed:
    text: str = ""
    pictures: list[tuple[str, str]] = field(default_factory=list)  # a media type, and the bytes in base64
    notes: list[str] = field(default_factory=list)  # what was not read; each goes on from the file's name
    refusal: str = ""  # why none of it was read, likewise
