"""Whether a message is for one persona, and for which."""

import re
from collections.abc import Sequence

from bot.ports.events import Message
from panel_agents import cues
from panel_agents.log import Heard, Teammate
from panel_agents.personas import Members, Persona
from panel_agents.transcript import persona_says
from storage.subjects.sessions import SessionLine

STAYS_FOR = 600  # seconds; after that, a mention in a shared channel is a new subject
_CALLS_THE_BOT = re.compile(r"\s*@?greenroom\s*[,:]", re.I)
# "Dmitri, our new hire, needs access" and "Dmitri, Bo and I disagree" are about a person of that name.
_DESCRIBES_SOMEONE = re.compile(
    r"[^,\n]{1,40}, (?:(?:(?:our|my|the) (?:[\w'’-]+ ){0,3}(?:hire|colleague|teammate|intern|manager|lead|boss|engineer"
    r"|developer|dev|designer|contractor|friend|[A-Z]{2,4})|(?:who|from) [^,?\n]{1,60}), (?!(?:and|but|so|or) )\w"
    r"|(?:[A-Z]\w+, ){0,5}[A-Z]\w+,? and (?:I|me)\b)"
)


def persona_asked(message: Message, members: Members, answered: str, earlier: Sequence[SessionLine]) -> Persona | None:
    """`answered` is the draft of our post that the message replies to, or hangs off. `earlier` is the session."""
    if _CALLS_THE_BOT.match(message.text):
        return None
    heard = as_heard(message)
    named = next((persona for persona in members.values() if cues.asks_by_name(heard, [persona])), None)
    if named and not _DESCRIBES_SOMEONE.match(message.text):
        return named
    if answered and (message.reply_to or not earlier):
        return author_of(answered, members)
    if not earlier:
        return None
    is_recent = message.at - max(line.sent_at for line in earlier) < STAYS_FOR
    return author_of(earlier[-1].text, members) if message.place.thread or message.place.direct or is_recent else None


def author_of(text: str, members: Members) -> Persona | None:
    """Of a session's line or a post's draft. Only a persona's real answer starts with its label."""
    return next((each for each in members.values() if text.startswith(persona_says(each.name, each.role, ""))), None)


def as_heard(message: Message) -> Heard:
    mentioned = tuple(Teammate(person.id, person.name) for person in message.mentioned if not person.is_bot)
    author = Teammate(message.author.id, message.author.name)
    return Heard(author, message.whole_text, message.at, message.id, True, mentioned)
