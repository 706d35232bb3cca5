"""What code can tell from a person's words without a model. A cue that decides would rather miss than misfire."""

import re
from collections.abc import Iterable
from functools import lru_cache

from panel_agents.lines import ENGLISH, Lines
from panel_agents.log import Heard, Mode
from panel_agents.personas import Members, Persona
from souls.document import slug

_DECIDE = re.compile(
    r"\b((?<!how )(?<!what )(?<!why )(should|shall) (we|i)\b(?! (think|look at|consider|approach|explore))"
    r"|^(should|shall)(?= (?!(we|i)\b))"
    r"|which .{0,60}\b(should|pick|choose)"
    r"|the right (call|choice)|(help (me|us)|(we|i) (need|have) to) (decide|choose|pick)|decide between"
    r"|you recommend|(need|want|give (me|us)) (a|your) recommendation(?! \w))\b",
    re.I,
)
_MAP = re.compile(
    r"(^|\b(let['’]?s|help (me|us)|(we|i)(['’]d like| want| need) to) )(explore|brainstorm|map out)\b"
    r"|\b((explore|map) (the|our) (options|space|angles|trade-?offs)|space map|not sure which direction"
    r"|what are (the|our|some) (different )?(options|trade-?offs|angles|perspectives|ways to think))\b",
    re.I,
)
_FILLER = r"(?:ok(?:ay)?|please|pls|hey|hmm|no|yes|and|so|but|actually|guys|folks|all|everyone|team|sorry)"
_PEOPLE = r"(?:the (?:others|rest|team)(?: of (?:us|the team))?|others|everyone(?: else)?|me|us|@[\w.-]+(?: \w+)??)"
_ARRIVE = r"(?:to (?:reply|answer|weigh in|join)|(?:is|are) (?:back|here|online))"
# "Let's wait", "not yet" and "wait for Postgres" may be answers to the question, so those are left to a model.
_HOLD = (
    r"(?:(?:hold on|hang on|hold up|wait)(?: a (?:sec|second|minute|moment|bit))?|one (?:sec|second|moment)"
    r"|(?:(?:let'?s|can we|could we|we should) )?(?:hold on|hang on|hold off|wait) (?:for|until|till)"
    rf" (?:{_PEOPLE}(?: (?:and )?{_PEOPLE})*(?: first| {_ARRIVE})?|\w+(?: and \w+)? {_ARRIVE}))"
)
_WAITING = re.compile(r"\b(wait|hold (on|off|up)|hang on|not yet|give (me|us) (a|an|until|till|\d+))\b", re.I)
_GO_ON = (
    r"(?:(?:let'?s |you can |we can )?(?:go on|go ahead|carry on|move on|keep going|continue|proceed|close it out"
    r"|wrap (?:it )?up|you pick)(?: now| then| anyway| without @?\w+(?: \w+)?)?|(?:don't|no need to) wait)"
)
_THANKS = (
    r"(?:(?:many )?thanks?(?: you)?(?: (?:so|very) much| a (?:lot|ton))?|thx|ty|cheers|great|perfect|nice|cool|awesome"
    r"|got it|makes sense|sounds good|agreed|lgtm"
    r"|(?:(?:that|this)(?:'s| was| is)? )?(?:(?:very|really|super) )?(?:helpful|useful|helps))"
)
_PUSHING = frozenset(
    re.findall(
        r"[\w']+",
        """a about absolutely admit again agree agrees all am an and answer are as bad believe boss but buy ceo change
        clearly come completely convinced cto disagree disagrees do don't else engineer everybody everyone experience
        have here i i'm idea incorrect insist is isn't it it's just know knows lead manager me mind mistaken no nonsense
        nope not obviously of on our please really reconsider ridiculous right rubbish say said senior seriously so
        still sure team that that's the think thinks this totally true trust us way we what whole with wrong years you
        you're your""",
    )
)
_OBJECTING = re.compile(
    r"\b(wrong|disagrees?|incorrect|mistaken|nonsense|rubbish|ridiculous|nope|no way|reconsider|are you (really )?sure"
    r"|change your|not (right|true|convinced)|don't (think so|agree|buy|believe)|trust me|admit)\b"
)
_NEW_CLOSING = re.compile(
    r"(?:^|[.!?,:;] |\n)(?:(?:ok|so|now|then|please|(?:can|could|would) you),? ){0,3}"
    r"(?:(?:(?:give (?:me|us)|(?:can|could) (?:we|i) (?:get|have)|(?:we|i)(?:['’]d like| want| need)|write|make|do) )?"
    r"(?:(?:an? )?(?:new|fresh|updated|revised)|another|(?:redo|update|revise) (?:the|your))"
    r" (?P<form>closing|recommendation|(?:space )?map)|close (?:it )?(?:out )?again)"
    r"(?= ?(?:$|[.!?,\n]|(?:please|now|instead|given|based on|with (?:that|this))\b))",
    re.I,
)
_REFRAMING = re.compile(
    r"\b(?:wrong|real|better|actual) question\b|(?:\bnot|n['’]t)\b[^.!?]{0,30} right question\b|\bright question\?",
    re.I,
)
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.S)
_PATH_OR_LINK = re.compile(r"://|\w[/_]\w|\w\.[a-z]{1,4}\b")
_LONGEST_CUE = 120
_READ_FOR_CUES = 300  # characters at each end of a long message
_READ_FOR_NAMES = 3000


def mode_in(text: str) -> Mode | None:
    decide, explore = bool(_DECIDE.search(text)), bool(_MAP.search(text))
    return None if decide == explore else Mode.DECIDE if decide else Mode.MAP


def asks_to_hold(text: str, lines: Lines = ENGLISH) -> bool:
    """The whole message must ask for it: "Hold on, that index is wrong" is an objection."""
    return _only(_HOLD, text) or is_cue(text, lines, "hold")


def reframes(text: str) -> bool:
    return _REFRAMING.search(text) is not None


def only_pushes_back(reply: Heard, members: Members) -> bool:
    """An objection with no reason in it. Any word that is not known to be mere insistence may be a reason."""
    if len(reply.text) > 2 * _LONGEST_CUE or reply.shown or reply.files:
        return False
    text = reply.text.lower().replace("’", "'")
    for persona in members.values():
        text = _name_pattern(persona).sub(" ", text)
    return _OBJECTING.search(text) is not None and _PUSHING.issuperset(re.findall(r"[\w']+", text))


def speaks_of_waiting(text: str) -> bool:
    """It may be a wish to wait, or only talk of one. That is for a model to tell."""
    return _WAITING.search(text) is not None


def says_go_on(text: str, lines: Lines = ENGLISH) -> bool:
    """As a sentence of its own, or as the last words. "Go on" itself, which we ask for, counts as any clause."""
    parts = re.findall(r"[^.!?。！？\n]+[?？]?", _ends(text, _READ_FOR_CUES))
    sentences = [part for part in parts if part.strip() and not has_question(part)]
    clauses = [clause for sentence in sentences for clause in re.split(r"[,;:—，、]", sentence) if clause.strip()]
    return any(only_go_on(part, lines) for part in {*sentences, *clauses[-1:]}) or any(
        _only("go on", clause) for clause in set(clauses)
    )


def only_go_on(text: str, lines: Lines = ENGLISH) -> bool:
    return not has_question(text) and (_only(_GO_ON, text) or is_cue(text, lines, "go-on"))


def is_thanks(reply: Heard, members: Members, lines: Lines = ENGLISH) -> bool:
    text = reply.text[: 4 * _LONGEST_CUE]
    for persona in members.values():
        text = _name_pattern(persona).sub(" ", text)
    wordless = not re.search(r"[\w?？؟]", re.sub(r":[\w+-]{1,60}:|\+1", "", reply.text))
    is_only_thanks = (
        len(reply.text) < 4 * _LONGEST_CUE
        and not has_question(text)
        and (_only(_THANKS, text) or is_cue(text, lines, "thanks"))
    )
    return (wordless or is_only_thanks) and not (reply.shown or reply.files)


def has_question(text: str) -> bool:
    return any(mark in text for mark in "?？؟")


def is_cue(text: str, lines: Lines, cue: str) -> bool:
    """Whether the text says this cue in the panel's language, and nothing else but words of courtesy."""
    if len(text) > _LONGEST_CUE:
        return False
    rest = _without(_spaced(text), lines.phrases(cue))
    return rest != _spaced(text) and not _without(rest, lines.phrases("filler")).strip()


def asks_for_closing(text: str, last: Mode) -> Mode | None:
    """The form of the new closing that is asked for. Where none is named, it is that of the `last`."""
    request = _NEW_CLOSING.search(_ends(text.strip(), _READ_FOR_NAMES))
    if not request:
        return None
    form = (request["form"] or "").lower()
    return Mode.MAP if form.endswith("map") else Mode.DECIDE if form == "recommendation" else last


def personas_named(reply: Heard, members: Members) -> list[str]:
    """Those in a question first, then in order of appearance.

    A name in code, a path or a link does not count, nor a teammate's who shares it.
    """
    text = _ends(reply.text, _READ_FOR_NAMES)
    for person in reply.mentioned:
        text = text.replace(f"@{person.name}", " ")
    words = _CODE.sub(" ", text).split()
    text = " ".join(word for word in words if not _PATH_OR_LINK.search(word) or _are_names(word, members))
    sentences = re.split(r"(?<=[.!?。？])", text)
    text = " ".join(sorted(sentences, key=lambda sentence: not sentence.endswith(("?", "？"))))
    found = {key: _name_pattern(persona).search(text) for key, persona in members.items()}
    return [key for _, key in sorted((match.start(), key) for key, match in found.items() if match)]


def begins_with_name(reply: Heard, personas: Iterable[Persona]) -> bool:
    return _after_name(reply, personas) is not None


def asks_by_name(reply: Heard, personas: Iterable[Persona]) -> bool:
    """Speaks to a persona ("Dmitri, why?"), and not just of one ("Dmitri was right")."""
    rest = _after_name(reply, personas)
    return rest is not None and (rest.lstrip("* ")[:1] in ",:?—，：、" or reply.text.startswith("@"))


def _after_name(reply: Heard, personas: Iterable[Persona]) -> str | None:
    if any(reply.text.startswith(f"@{person.name}") for person in reply.mentioned):
        return None
    text = reply.text.lstrip(" @*")
    matches = (_name_pattern(persona).match(text) for persona in personas)
    return next((text[match.end() :] for match in matches if match), None)


def _ends(text: str, chars: int) -> str:
    """The middle of a very long message is something pasted, and steers nothing."""
    return text if len(text) <= 2 * chars else f"{text[:chars]}…{text[-chars:]}"


def _spaced(text: str) -> str:
    """Each word between spaces of its own, so that a phrase is found only as whole words."""
    return "".join(f" {word} " for word in slug(text).split("-"))


def _without(words: str, phrases: list[str]) -> str:
    for phrase in sorted(map(_spaced, phrases), key=len, reverse=True):
        words = words.replace(phrase, "") if phrase.strip() else words
    return words


def _are_names(word: str, members: Members) -> bool:
    """`Dmitri/Kai` is no path."""
    return all(name.lower() in members for name in re.findall(r"[\w-]+", word))


def _name_pattern(persona: Persona) -> re.Pattern[str]:
    return _either_name(persona.name, persona.key)


@lru_cache(maxsize=256)
def _either_name(name: str, key: str) -> re.Pattern[str]:
    # Only Latin letters extend a name, so that it is found inside Chinese or Japanese text.
    letter = r"[0-9A-Za-zÀ-ɏ]"
    return re.compile(rf"(?<!{letter})(?:{re.escape(name)}|{re.escape(key)})(?!{letter})", re.I)


def _only(phrase: str, text: str) -> bool:
    if len(text) > 2 * _LONGEST_CUE:
        return False
    words = " ".join(re.findall(r"[\w@'-]+(?:\.\w+)*", text.lower().replace("’", "'")))
    # A word that could be either filler or phrase would double the time with each repeat.
    filler = _FILLER if phrase == _THANKS else f"(?:{_FILLER}|thanks)"
    pattern = rf"(?:{filler} )*{phrase}(?: (?:{filler}|{phrase}))*"
    return len(words) <= _LONGEST_CUE and re.fullmatch(pattern, words) is not None
