"""What a test can have the Claude server answer, besides a str or a dict."""

from collections.abc import AsyncIterable, Iterable, Sequence
from dataclasses import dataclass


class UseTools:
    """`UseTools(("read", {"path": "a.py"}), ...)`"""

    def __init__(self, *calls):
        self.calls = calls


@dataclass
class Searched:
    """One web search, then the text. A page is a `Page` or (url, title). With no text, the turn is paused."""

    text: str | dict | None
    pages: Sequence = ()


@dataclass
class Stream:
    """Each chunk is sent as it comes. A chunk may also be `ErrorInStream`, `EndsEarly`, `Dropped` or `Hang`."""

    chunks: Iterable | AsyncIterable


@dataclass
class Status:
    code: int
    retry_after: float | str | None = None
    message: str = "The request failed."
    error_code: str | None = None  # "enforced_spend_limit_reached" makes a 429 a spending cap


@dataclass
class ErrorInStream:
    text: str = "Half of an ans"
    type: str = "overloaded_error"


@dataclass
class EndsEarly:
    """The stream closes cleanly, with no stop reason."""

    text: str = "Half of an ans"


@dataclass
class Dropped:
    """The connection is cut."""

    text: str = "Half of an ans"


@dataclass
class Refusal:
    text: str = ""
    category: str = "general_harms"  # "cyber" is the classifier that ordinary talk about security can set off


@dataclass
class CutOff:
    text: str = "Half of an ans"
    reason: str = "max_tokens"


@dataclass
class Hang:
    """Nothing more comes until the client gives up. With no text, not even the headers do."""

    text: str = ""


@dataclass
class TooLong:
    pass
