"""Completes commands, their arguments and souls while a person types."""

import re
from collections.abc import Iterable

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from adapters.terminal.lines import COMMANDS
from adapters.terminal.safe import one_line, printable
from bot.panel.request import FLAGS
from bot.ports.chat import Host


class CommandCompleter(Completer):
    def __init__(self, host: Host) -> None:
        self._host = host

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        match = re.fullmatch(r"/([\w-]*)(?: +(.*))?", document.text_before_cursor)
        if not match:
            return
        command, rest = match[1].lower(), match[2]
        if rest is None:
            for name, description in COMMANDS.items():
                if name.startswith(command):
                    yield Completion(f"/{name}", -len(match[0]), display_meta=description)
        elif command == "agent-soul":
            for value, description in self._host.suggest_souls(rest):
                yield Completion(one_line(value), -len(rest), display_meta=one_line(description))
        elif command == "greenroom":
            verbs = [verb.name for each in self._host.commands() for verb in each.subcommands]
            yield from (Completion(verb, -len(rest)) for verb in verbs if verb.startswith(rest.lower()))
        elif command == "voices" and (word := rest.rpartition(" ")[2]).startswith("-"):
            yield from (Completion(f"--{flag}", -len(word)) for flag in FLAGS if f"--{flag}".startswith(word))
        elif command == "attach":
            for path in PathCompleter(expanduser=True).get_completions(Document(rest), complete_event):
                yield Completion(printable(path.text).replace(" ", "\\ "), display=one_line(path.display_text))
