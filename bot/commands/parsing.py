"""Recognising a command in a message, since not every place has slash commands."""

import re

from bot.address import Address
from bot.events import Command, Event, Message, Press
from souls.archetype import SHOW_ALL_WORDS
from souls.document import slug

VERBS = ("help", "status", "usage", "stop", "retry", "reset", "export", "decided", "decisions", "repo", "forget")
_PUBLIC_VERBS = ("stop", "retry", "reset", "export", "decided", "repo")
_NAMED = re.compile(r"(/?)(agent[-_ ]?soul|voices|greenroom)(?:[:,]?\s+(.*))?", re.I | re.S)


def typed_command(message: Message, address: Address) -> Command | None:
    text = message.text.strip()
    name, rest = "greenroom", text
    if (named := _NAMED.fullmatch(text)) and _is_meant(named, message, address):
        name, rest = "agent-soul" if named[2][0] in "aA" else named[2].lower(), named[3] or ""
    elif not _is_bare_verb(message, address):
        return None
    return Command(
        *(message.id, message.place, message.author, message.at, name, rest),
        mentioned=message.mentioned,
        message_id=message.id,
        attachments=message.attachments,
    )


def verb_of(text: str) -> tuple[str, str]:
    """The first word of a `/greenroom` command, and the rest."""
    word, rest = [*text.split(maxsplit=1), "", ""][:2]
    return word.lower().strip("`.!:,?"), rest.strip()


def is_stop(event: Event) -> bool:
    if not isinstance(event, Message | Command) or (isinstance(event, Command) and event.name != "greenroom"):
        return False
    return verb_of(re.sub(r"^/?greenroom\s+", "", event.text.strip(), flags=re.I)) == ("stop", "")


def is_urgent(event: Event) -> bool:
    """`stop` and the confirmation of `forget` must not wait for whichever process is running the conversation."""
    return (
        is_stop(event) or isinstance(event, Press) or (isinstance(event, Message) and slug(event.text[:20]) == "erase")
    )


def answers_privately(command: Command) -> bool:
    if command.name == "agent-soul":
        return slug(command.text) in SHOW_ALL_WORDS
    return command.name == "voices" or verb_of(command.text)[0] not in _PUBLIC_VERBS


def _is_meant(named: re.Match[str], message: Message, address: Address) -> bool:
    """Without its slash, a command's name is an ordinary word, and also what people call the bot."""
    if named[1]:
        return True
    if named[2].lower() == "greenroom":
        return address.to_us and verb_of(named[3] or "help")[0] in VERBS
    return message.mentions_bot or (address.to_us and named[2].lower() != "voices")


def _is_bare_verb(message: Message, address: Address) -> bool:
    verb, rest = verb_of(message.text)
    if verb == "decided" and rest:
        is_marked = message.mentions_bot or message.text.strip().lower().startswith("decided:")
        return address.after_panel or (address.at_panel and is_marked)
    if address.to_us and rest:
        words = len(rest.split())
        return "?" not in rest and ((verb == "repo" and words == 1) or (verb == "decisions" and words <= 4))
    if address.to_us:
        return verb in VERBS or (not message.text.strip() and not message.attachments and not message.reply_to)
    unprompted = ("stop", "retry", "export") if address.at_panel else ("stop", "retry", "reset") * address.from_partner
    return verb in unprompted and not rest
