"""Recognising a command in a message, since not every place has slash commands.

Without its slash a command's name is an ordinary word, so a sentence that merely starts with one stays talk.
"""

import re
from collections.abc import Collection
from difflib import get_close_matches

from bot.address import Address
from bot.events import Command, Event, Message, Press
from souls.document import slug
from souls.matching import ShowAll, select

VERBS = ("help", "status", "usage", "stop", "retry", "reset", "export", "decided", "decisions", "repo", "forget")
_PUBLIC_VERBS = ("stop", "retry", "reset", "export", "decided", "repo")
_NAMED = re.compile(r"(/?)(agent[-_ ]?soul|voices|greenroom)(?:[:,]?\s+(.*))?", re.I | re.S)
_POLITE = re.compile(r"(?:please,?\s+(\w+)|(\w+),?\s+please|(stop)\s+(?:it|that|now))[.!]*", re.I)
# What follows a noun that is its sentence's subject: "voices in my head", "decisions are hard".
_GOES_ON = re.compile(r"(?:of|and|that|like th\w+|sounds?|seems?|matters?|keeps?)\b")
_GOES_ON_UNLESS_ASKING = re.compile(r"(?:in|from|is|are|was|were|has|have|can)\b(?! (?:[Ii]|we|you|it|they|there)\b)")


def typed_command(message: Message, address: Address, repositories: Collection[str]) -> Command | None:
    text = message.text.strip()
    named = _NAMED.fullmatch(text)
    name, rest = (_name_of(named[2]), named[3] or "") if named else ("greenroom", text)
    if name == "greenroom":
        rest = _without_courtesy(rest)
    if named and named[1]:
        is_meant = True
    elif name == "greenroom":
        is_meant = _is_verb(rest, message, address, repositories) if rest else _is_bare_call(message, address)
    else:
        is_addressed = message.mentions_bot or (address.to_us and name != "voices")
        is_meant = is_addressed and not _goes_on_as_a_sentence(rest)
    if not is_meant:
        return None
    return Command(
        message.id,
        message.place,
        message.author,
        message.at,
        name,
        rest,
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
    text = re.sub(r"^/?greenroom[:,]?\s+", "", event.text.strip(), flags=re.I)
    return verb_of(_without_courtesy(text)) == ("stop", "")


def is_urgent(event: Event) -> bool:
    """`stop` and the confirmation of `forget` must not wait for whichever process is running the conversation."""
    return (
        is_stop(event) or isinstance(event, Press) or (isinstance(event, Message) and slug(event.text[:20]) == "erase")
    )


def answers_privately(command: Command) -> bool:
    if command.name == "agent-soul":
        return isinstance(select(command.options.get("name") or command.text, ()), ShowAll)
    return command.name == "voices" or verb_of(command.text)[0] not in _PUBLIC_VERBS


def _name_of(typed: str) -> str:
    return "agent-soul" if typed.lower().startswith("agent") else typed.lower()


def _without_courtesy(text: str) -> str:
    polite = _POLITE.fullmatch(text)
    return "".join(polite.groups("")) if polite else text


def _goes_on_as_a_sentence(rest: str) -> bool:
    return bool(_GOES_ON.match(rest) or (_GOES_ON_UNLESS_ASKING.match(rest) and "?" not in rest))


def _is_bare_call(message: Message, address: Address) -> bool:
    """Only the bot's name, which gets help, unless it points at a file, a message or a thread's talk."""
    calls_into_thread = bool(message.place.thread) and not message.text.strip() and not address.at_panel
    return address.to_us and not (message.attachments or message.reply_to or calls_into_thread)


def _is_verb(text: str, message: Message, address: Address, repositories: Collection[str]) -> bool:
    verb, rest = verb_of(text)
    if not rest:
        if address.to_us:
            return verb in VERBS and not (verb == "help" and message.attachments)
        if address.at_panel:
            return verb in ("stop", "retry", "export")
        return address.from_partner and verb in ("stop", "retry", "reset")
    if verb == "decided":
        if text.lower().startswith("decided:"):
            return address.to_us or address.at_panel
        # Away from a panel, a second sentence is usually a request: "decided on Postgres. Review the schema."
        is_one_sentence = not re.search(r"[.!]\s+\S|\n", rest)
        return "?" not in rest and (address.after_panel or (message.mentions_bot and is_one_sentence))
    if not address.to_us or "?" in rest or _goes_on_as_a_sentence(rest):
        return False
    words = len(rest.split())
    if verb == "repo":
        return words == 1 and _names_repository(rest, repositories)
    return verb == "decisions" and words <= 4


def _names_repository(word: str, repositories: Collection[str]) -> bool:
    """Not the "structure" of "repo structure". A typo, an address, or any word while none is set up gets advice."""
    name = word.strip("`").lower()
    return not repositories or name == "off" or "/" in name or bool(get_close_matches(name, repositories, cutoff=0.65))
