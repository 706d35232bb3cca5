"""Paths as a model sees and writes them, and as git holds them.

A byte that is not UTF-8, or that would break a line, is shown as `\\xNN`, and can be asked for in the same way.
"""

import re

from bot.ports.evidence import EvidenceError

_LONGEST = 1024
_UNSHOWABLE = re.compile(rb"[\x00-\x1f\x7f]|\\(?=x[0-9a-f]{2})")
_ESCAPE = re.compile(rb"\\x([0-9a-f]{2})")


def shown(path: bytes) -> str:
    return _UNSHOWABLE.sub(lambda byte: b"\\x%02x" % byte[0][0], path).decode(errors="backslashreplace")


def stored(path: str) -> bytes:
    """Empty for the root."""
    raw = _ESCAPE.sub(lambda escape: bytes([int(escape[1], 16)]), path.encode(errors="replace"))
    parts = [part for part in raw.split(b"/") if part not in (b"", b".")]
    if b".." in parts or b"\0" in raw or len(raw) > _LONGEST:
        raise EvidenceError("That is not a path in the repository. Give one from its root, such as src/app.py.")
    return b"/".join(parts)
