"""What code can tell from a person's words without a model. Each cue would rather miss than misfire."""

import re
from collections.abc import Iterable

from panel_agents.log import Heard, Mode
from panel_agents.personas import Members, Persona

_DECIDE = re.compile(
    r"\b(should (we|i)|shall we|which .{0,60}\b(should|pick|choose)|right call|(help (me|us)|need to) (decide|choose)"
    r"|decide between|recommend(ation)?)\b",
    re.I,
)
_MAP = re.compile(
    r"\b(explore|brainstorm|map (out|the)|space map|(the|our|different) (angles|perspectives|ways)"
    r"|what are (the|our) (options|trade-?offs)|not sure which direction)\b",
    re.I,
)
_FILLER = r"(?:ok(?:ay)?|please|pls|hey|hmm|no|yes|and|so|but|actually|guys|folks|all|everyone|team)"
_SOMEONE = r"(?:the (?:others|rest|team)(?: of (?:us|the team))?|others|everyone(?: else)?|me|us|@[\w.-]+(?: \w+)?|\w+)"
_HOLD = (
    rf"(?:(?:let'?s|lets|can we|could we|we should|i'?d) )?(?:hold on|hang on|hold off|hold up|wait|not yet)"
    rf"(?: a (?:sec|second|minute|moment|bit|day))?(?: (?:for|until|till) {_SOMEONE}(?: (?:and )?{_SOMEONE})??"
    rf"(?: (?:first|to (?:reply|answer|weigh in)|(?:is|are) (?:back|here|online)))?)?"
)
_GO_ON = r"(?:let'?s |you can )?(?:go on|go ahead|carry on|continue|proceed|close it out|wrap it up|you pick)(?: now)?"
_THANKS = (
    r"(?:thanks?(?: you)?(?: (?:so|very) much| a lot)?|thx|ty|cheers|great|perfect|nice|cool|awesome|got it"
    r"|makes sense|sounds good|agreed|lgtm"
    r"|(?:that(?:'s| was| is)? )?(?:(?:very|really|super) )?(?:helpful|useful|helps))"
)
_NEW_CLOSING = re.compile(
    r"\b((new|another|fresh|updated?|revised?|redo)( the| your)? (closing|recommendation|space map|map)"
    r"|close (it )?(out )?again)\b",
    re.I,
)
_CODE_OR_LINK = re.compile(r"```.*?```|`[^`\n]*`|\w+://\S+|\S*\w[/_]\w\S*|\w+\.[a-z]{1,4}\b", re.S)
_LONGEST_CUE = 120


def mode_in(text: str) -> Mode | None:
    decide, explore = bool(_DECIDE.search(text)), bool(_MAP.search(text))
    return None if decide == explore else Mode.DECIDE if decide else Mode.MAP


def asks_to_hold(text: str) -> bool:
    """The whole message must ask for it: "Hold on, that index is wrong" is an objection."""
    return _only(_HOLD, text)


def says_go_on(text: str) -> bool:
    """The last clause counts, so that a reply can end on it."""
    clauses = [clause for clause in re.split(r"[.!,;:\n—]+", text) if clause.strip()]
    return any(_only(_GO_ON, " ".join(clauses[start:])) for start in (-1, -2))


def is_thanks(reply: Heard, members: Members) -> bool:
    text = reply.text
    for persona in members.values():
        text = _name_pattern(persona).sub(" ", text)
    wordless = not re.search(r"[\w?]", re.sub(r":[\w+-]+:|\+1", "", reply.text))
    return wordless or ("?" not in text and _only(_THANKS, text))


def asks_for_closing(text: str) -> bool:
    return bool(_NEW_CLOSING.search(text))


def personas_named(reply: Heard, members: Members) -> list[str]:
    """In order of appearance. A mention of a teammate who shares a persona's name does not count."""
    text = reply.text
    for person in reply.mentioned:
        text = text.replace(f"@{person.name}", " ")
    text = _CODE_OR_LINK.sub(" ", text)
    found = {key: _name_pattern(persona).search(text) for key, persona in members.items()}
    return [key for _, key in sorted((match.start(), key) for key, match in found.items() if match)]


def begins_with_name(reply: Heard, personas: Iterable[Persona]) -> bool:
    if any(reply.text.startswith(f"@{person.name}") for person in reply.mentioned):
        return False
    return any(_name_pattern(persona).match(reply.text.lstrip(" @*")) for persona in personas)


def _name_pattern(persona: Persona) -> re.Pattern[str]:
    # Only Latin letters extend a name, so that it is found inside Chinese or Japanese text.
    letter = r"[0-9A-Za-zÀ-ɏ]"
    return re.compile(rf"(?<!{letter})(?:{re.escape(persona.name)}|{re.escape(persona.key)})(?!{letter})", re.I)


def _only(phrase: str, text: str) -> bool:
    words = " ".join(re.findall(r"[\w@'-]+(?:\.\w+)*", text.lower().replace("’", "'")))
    pattern = rf"(?:{_FILLER} )*{phrase}(?: (?:{_FILLER}|{phrase}))*"
    return len(words) <= _LONGEST_CUE and re.fullmatch(pattern, words) is not None
