"""A command as a platform needs to know it, in order to register it or to complete it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Option:
    name: str
    description: str
    kind: Literal["text", "switch", "file"] = "text"
    choices: tuple[tuple[str, str], ...] = ()  # each value with its label
    suggests_souls: bool = False
    longest: int = 0  # characters; 0 leaves it to the platform


@dataclass(frozen=True)
class Signature:
    """The first option arrives as `Command.text`, after any subcommand's name, and a file as an attachment."""

    name: str
    description: str
    options: tuple[Option, ...] = ()
    subcommands: tuple["Signature", ...] = ()
    message_action: str = ""  # its label in a message's menu; the message arrives as `Command.about`
