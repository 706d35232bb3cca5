"""The little English needed to compare a wish ("someone nice") with a promise ("a kind neighbor")."""

import re

from souls.document import slug

_FILLER = (
    "a an the and or of to with who that is for in on at by as about from into "
    "it its i id ill im me my you your we us our "
    "someone somebody something anyone one guy man woman person soul voice character persona style option number "
    "want wants would like need give make be use try go do pick choose take meant mean lets talk sound sounds "
    "please yes yeah ok okay very really actually bit just"
)
_KINDRED = (
    "gentle kind nice soft warm sweet friendly caring supportive encouraging reassuring wholesome positive",
    "calm quiet hushed relaxed soothing peaceful chill zen stoic patient patience",
    "blunt harsh brutal tough strict frank direct honest mean rude critical roast",
    "angry fiery shouty loud furious yell shout rant thundering intense",
    "funny comic comedian comedy joke humor humour hilarious witty wit quip laugh",
    "sarcastic snarky cynical ironic irony dry deadpan jaded sardonic",
    "grumpy gruff cranky weary exasperated aggrieved petty",
    "wise sage mentor philosopher philosophical philosophy proverb",
    "teacher teach tutor mentor headmaster explain educational",
    "smart clever genius brilliant nerdy",
    "scientist science scientific physicist physics chemistry mathematics math inventor",
    "terse brief concise laconic short",
    "cheerful happy jolly upbeat enthusiastic delighted playful overeager",
    "weird silly chaotic eccentric whimsical quirky crazy mad",
    "dark brooding gloomy creepy scary sinister unnervingly",
    "polite formal posh elegant refined courteous",
    "chef cook cooking kitchen food",
    "detective sleuth investigator deduce diagnostician",
    "doctor medical diagnostician",
    "wizard magic magical fantasy",
    "poet poetic poetry novelist writer literary storyteller",
    "boss manager leader",
    "superhero hero vigilante",
    "nature wildlife animal documentary",
)
_FILLER_WORDS = frozenset(_FILLER.split())
_ENDING = re.compile(r"(?<=\w{3})(?:ement|ingly|ness|ing|ies|ers|er|ed|ly|es|(?<!s)s|e)$")


def content_words(text: str) -> list[str]:
    """Without filler, and without what is ruled out: the "rude" of "not rude"."""
    wanted = re.sub(r"(?:^|-)(?:not|less|never|without|isnt)-(?:(?:too|so|very|a)-)?[^-]+", "-not", slug(text))
    words = [word for word in wanted.split("-") if word]
    # "mean" is filler in "I mean yoda", and a trait in "someone mean".
    trait = {"mean"} if "i" not in words else set()
    return [word for word in words if word in trait or word not in _FILLER_WORDS]


def stem(word: str) -> str:
    return _ENDING.sub("", word)


def related(word_stem: str) -> set[str]:
    return {other for group in _GROUPS if word_stem in group for other in group}


def is_trait(word: str) -> bool:
    return bool(related(stem(word)))


_GROUPS = [frozenset(map(stem, group.split())) for group in _KINDRED]
