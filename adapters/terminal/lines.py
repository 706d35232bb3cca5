"""What a typed line asks for."""

import os
import re
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Literal

BOT_COMMANDS = {
    "agent-soul": "give the bot a personality",
    "voices": "put a question to the panel",
    "greenroom": "status, usage, stop, export and more",
}
COMMANDS = {
    **BOT_COMMANDS,
    "as": "speak as a teammate",
    "attach": "send a file",
    "help": "what you can do here",
    "quit": "leave",
}
TERMINAL_HELP = "Here you can also use /as NAME [text], /attach PATH [text] and /quit."

_SLASH_WORD = re.compile(r"\s*/([\w-]+)(?:\s+(.*))?", re.DOTALL)
# A file dropped on a Unix terminal arrives quoted, or with its spaces escaped.
_ARGUMENT = re.compile(r"""(?:"([^"]+)"|'([^']+)'|((?:\\ |\S)+))\s*(.*)""", re.DOTALL)


@dataclass(frozen=True)
class Line:
    kind: Literal["say", "command", "switch", "quit", "hint"]
    text: str = ""
    command: str = ""
    speaker: str = ""  # given with /as
    paths: tuple[str, ...] = ()


def parse(typed: str) -> Line:
    word, rest = _slash_word(typed)
    if word != "as":
        return _parse_action(typed)
    name, rest = _argument(rest)
    name = " ".join(name.removeprefix("@").removesuffix(":").split())
    if not name or name.startswith("/"):
        return Line("hint", "Say who is speaking, as in /as Ana.")
    return replace(_parse_action(rest) if rest else Line("switch"), speaker=name)


def _parse_action(typed: str) -> Line:
    word, rest = _slash_word(typed)
    if word in BOT_COMMANDS:
        return Line("command", rest, command=word)
    if word == "help":
        return Line("command", "help", command="greenroom")
    if word in ("quit", "exit"):
        return Line("quit")
    if word == "attach":
        return _parse_attachments(typed)
    if word == "as":
        return Line("hint", "Use one /as to a line.")
    if word and typed.startswith("/"):
        guesses = get_close_matches(word, COMMANDS, n=1, cutoff=0.55)
        advice = f"Did you mean /{guesses[0]}?" if guesses else "/help lists the commands."
        return Line("hint", f"There is no /{word}. {advice} To send it as a message, put a space first.")
    return Line("say", typed.strip())


def _parse_attachments(typed: str) -> Line:
    paths = []
    while (found := _slash_word(typed))[0] == "attach":
        path, typed = _argument(found[1])
        if not path:
            return Line("hint", "Name the file, as in /attach notes.md What do you make of this?")
        paths.append(path)
    return Line("say", typed, paths=tuple(paths))


def _slash_word(typed: str) -> tuple[str, str]:
    match = _SLASH_WORD.fullmatch(typed.rstrip())
    return (match[1].lower(), match[2] or "") if match else ("", "")


def _argument(text: str) -> tuple[str, str]:
    match = _ARGUMENT.fullmatch(text)
    if not match:
        return "", ""
    bare = match[3] if os.name == "nt" or not match[3] else re.sub(r"\\(.)", r"\1", match[3])
    return match[1] or match[2] or bare, match[4]
