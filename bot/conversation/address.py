"""Whom a message is for, as far as code can tell."""

from dataclasses import dataclass

EVERYONE = "*"  # as a thread's partner: several people are talking, or one said `stop`


@dataclass(frozen=True)
class Address:
    to_us: bool  # a mention, a DM, or a reply to one of our posts
    to_panel: int = 0  # the panel whose post it replies to
    from_partner: bool = False  # from the one person that the bot is talking with in this thread
    at_panel: bool = False  # said where a panel is the subject, so that `stop` or `retry` needs no mention
    after_panel: bool = False  # and that panel is over, so that "decided ..." is no mere reply
    partner: str | None = None  # the thread's partner once this message counts; None if it was said elsewhere
