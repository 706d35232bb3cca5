"""A small model does not keep to a length or a form when asked, so a grammar holds it to one."""

from typing import Protocol


class Shape(Protocol):
    """One attempt at an answer. A request has a few, each tighter than the last."""

    @property
    def grammar_type(self) -> str: ...

    @property
    def grammar(self) -> str: ...

    def finish(self, text: str, is_whole: bool) -> str | None:
        """The answer to hand over, or None if the next shape must be tried."""


def without_last_word(text: str) -> str:
    """For text that met a limit on its length, and so may stop inside a word."""
    return text.rsplit(" ", 1)[0].rstrip(" ,;:-–—(")
