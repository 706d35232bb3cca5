"""Text that a terminal will show and never act on."""

import re

# Whole colour and cursor sequences, then every control code but tab and newline, then the marks that reorder a line.
_ACTIVE = re.compile(r"\x1b\[[0-?]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def printable(text: str) -> str:
    return _SURROGATE.sub("\ufffd", _ACTIVE.sub("", re.sub(r"\r\n?", "\n", text)))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())
