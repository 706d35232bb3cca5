"""The fixed words around a soul: what mutes and resumes it, and what announces it."""

from enum import Enum, auto

MUTED_LINE = "Dropping character."


class Sentinel(Enum):
    MUTE = auto()
    RESUME = auto()


_PHRASES = {
    "serious mode": Sentinel.MUTE,
    "drop the voice": Sentinel.MUTE,
    "resume personality": Sentinel.RESUME,
    "resume soul": Sentinel.RESUME,
    "bring it back": Sentinel.RESUME,
}


def sentinel(text: str) -> Sentinel | None:
    """Only the whole message counts, give or take case, spacing and one final `.` or `!`."""
    text = text.strip()
    if text.endswith((".", "!")):
        text = text[:-1]
    return _PHRASES.get(" ".join(text.casefold().split()))


def scaffold(name: str) -> str:
    return f"---\nloading...\nsoul attached: {name}\n---"
