"""Names made acceptable to Discord, so that a name never costs a message."""

import re

from adapters.common.text import shorten
from bot.ports.posts import Speaker

PLAIN_TITLE = "Discussion"

_USERNAME_LIMIT = 80
_TITLE_LIMIT = 100
_RESERVED = re.compile(r"(dis)(?=cord)|(cl)(?=yde)", re.IGNORECASE)
_MENTION = re.compile(r"@(?=everyone|here|[!&]?\d)", re.IGNORECASE)


def username(speaker: Speaker) -> str:
    name = _printable(f"{speaker.name} ({speaker.role})" if speaker.role else speaker.name)
    # A visible dot: Discord may strip an invisible character before it checks the name.
    name = _RESERVED.sub(r"\g<0>·", name.replace("```", "'''"))
    if name.lower() in ("", "everyone", "here"):
        name += "·"
    return shorten(name, _USERNAME_LIMIT)


def thread_title(title: str) -> str:
    return shorten(_printable(title), _TITLE_LIMIT) or PLAIN_TITLE


def _printable(text: str) -> str:
    """One line with no live mention: a name has no `allowed_mentions`."""
    visible = "".join(char for char in text if char.isprintable() or char.isspace())
    return _MENTION.sub("＠", " ".join(visible.split()))
