"""What `/agent-soul` offers while someone is still typing."""

from bot.chat.made import CREATE, MANAGING_VERBS
from bot.conversation.characters import Characters, made_soul
from bot.conversation.commands import verb_of
from souls.matching import suggest

_MOST = 25
_WORDS = {
    "random": "Let chance pick",
    "show all": "List every soul",
    "off": "Detach the soul",
    CREATE: "Make your own: go on to describe it",
}


def soul_suggestions(characters: Characters, typed: str) -> list[tuple[str, str]]:
    """Each value with its description."""
    verb, rest = verb_of(typed)
    if verb == CREATE and rest:
        return []  # Enter would take a suggestion in place of the description
    if verb in MANAGING_VERBS:
        souls = [made_soul(made) for made in characters.made if made.kind == "soul"]
        return [(f"{verb} {soul.name}", soul.promise) for soul in suggest(rest, souls, _MOST)]
    words = [(word, hint) for word, hint in _WORDS.items() if word.startswith(typed.strip().lower())]
    souls = sorted(characters.catalog.all(), key=lambda soul: not soul.made)
    return [*words, *((soul.name, soul.promise) for soul in suggest(typed, souls, _MOST - len(words)))]
