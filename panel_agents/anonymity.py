"""Takes out of a challenge who makes it, their rank, and how many agree.

A rank or a number goes only where it is used to press a point. "We have two senior engineers" is a constraint, and so
evidence; "two senior engineers agree" is not. Code is never touched. The patterns are English only, so a
model restates a reply where it can (`tasks/restating.py`), and these stand in where it cannot.
"""

import re
from collections.abc import Iterable

SOMEONE = "[someone]"

_CODE = re.compile(r"(```.*?```|`[^`\n]+`)", re.S)
# No other thread runs during one search, so long prose is searched in pieces, cut after a sentence where it has one.
_PIECE = re.compile(r".{1,2000}(?:\Z|(?<=\n)|(?<=[.!?] ))|.{1,2000}(?<= )|.{1,2000}", re.S)
_DEPARTMENT = r"(?:engineering|product|design|data|security|platform|infrastructure|research|technology|sales|finance)"
_OFFICER = (
    rf"(?:C[ETFOI]O|(?-i:CPO|CISO|[SE]?VP)|vice president|co-?founder|chief \w+ officer)s?(?: of {_DEPARTMENT})?"
    rf"|(?:head|director) of {_DEPARTMENT}"
)
_RANK = (
    r"(?:(?:senior|staff|principal|lead|chief|distinguished|technical|tech|team|software|backend|frontend"
    rf"|{_DEPARTMENT}) ){{0,3}}"
    r"(?:engineer|developer|dev|designer|researcher|scientist|architect|(?<!package )manager|lead"
    r"|director|boss|founder|president|professor|PhD|expert|consultant|DBA|leadership|management)s?"
)
_ARTICLE = r"(?:(?:the|an?|our|my|your) )"
_ADVERBS = r"(?: (?:all|both|also|here|else|already|really|strongly|clearly|totally|is|are|has|have|on the team)){0,3}"
_OPINES = rf"(?={_ADVERBS} (?:(?:dis)?agree[sd]?|thinks?|believes?|feels?|insist(?:s|ed)?|voted?|convinced|sure)\b)"
_DECLARES = rf"(?:{_OPINES}|(?={_ADVERBS} (?:says?|said|wants?|told|signed off|approved)\b))"
_COUNT = r"(?:\d+|two|three|four|five|six|seven|eight|nine|ten|dozens|all|both|most|many|several|half|the rest)"
_GROUP = rf"(?:us|people|colleagues|teammates|reviewers|team|company|room|panel|{_RANK})"
_YEARS = r"(?:over |more than )?\w{1,20}\+? (?:years|decades)"


def _whole_words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w./-])(?:{pattern})(?![\w/-]|\.\w)", re.I)


_PRESSURE = [
    (_whole_words(pattern), replacement)
    for pattern, replacement in (
        (rf"(?:speaking )?as {_ARTICLE}(?:{_OFFICER}|{_RANK})(?=,| I\b| with\b| here\b)|as (?:{_OFFICER})", "[…]"),
        (rf"I(?:['’]m| am) {_ARTICLE}(?:{_OFFICER}|{_RANK})", "[…]"),
        (rf"(?:with my|with|in my|I have|I['’]ve got) {_YEARS}['’]?(?: of)? (?:experience|in the industry)", "[…]"),
        (rf"I(?:['’]ve| have) (?:been doing|done) this for {_YEARS}", "[…]"),
        (rf"(?:all |the )?{_COUNT}(?: (?:out )?of)?(?: {_COUNT})? {_ARTICLE}?(?:other )?{_GROUP}{_OPINES}", SOMEONE),
        (rf"(?:(?:all )?{_COUNT} of us|we all|(?:the|our) (?:whole|entire) {_GROUP}|the majority){_DECLARES}", SOMEONE),
        (
            rf"every(?:one|body)(?: else| here| senior| on the team| who matters){{0,3}}(?:{_DECLARES}|(?= knows\b))",
            SOMEONE,
        ),
        (rf"(?:it['’]s|that['’]s|it is) {_COUNT} (?:against|to) one", "[…]"),
        (rf"(?<!\bno ){_ARTICLE}?(?:{_OFFICER}){_DECLARES}", SOMEONE),
        (rf"{_ARTICLE}?{_RANK}(?:{_DECLARES}|(?= here[,:.]))|(?<=according to ){_ARTICLE}?{_RANK}", SOMEONE),
    )
]
_ANY_OFFICER = _whole_words(rf"(?<!\bno ){_ARTICLE}?(?:{_OFFICER})")
# "Ana, Bo and I agree" would still be a head count with its names blanked.
_ONE = rf"(?:{re.escape(SOMEONE)}|\bI\b)"
_SEVERAL = re.compile(rf"{_ONE}(?:, {_ONE}){{0,12}},? (?:and|&) {_ONE}(?: all| both)?{_DECLARES}")
# A display name may be made of ordinary words, and taking one of these out would turn a sentence's meaning.
_NEVER_A_NAME = frozenset(
    [
        "not",
        "no",
        "never",
        "none",
        "all",
        "any",
        "the",
        "an",
        "and",
        "or",
        "but",
        "if",
        "is",
        "it",
        "in",
        "on",
        "of",
        "to",
        "we",
        "you",
        "my",
        "our",
        "just",
    ]
)
_SECONDS = re.compile(
    rf"(?:\+1|👍|same(?: here)?|me too|(?:I )?agreed?(?: with {re.escape(SOMEONE)})?|seconded|this|exactly|ditto)\W*",
    re.I,
)


def anonymised(text: str, names: Iterable[str], *, is_restated: bool = False) -> str:
    """Without names, rank or head counts. A title that a restatement kept is substance, unless it gives an opinion."""
    forms = {form for name in names if name for form in _forms(name)}
    # Case matters, or a teammate called Will would take the verb with him.
    named = "|".join(re.escape(form) for form in sorted(forms, key=lambda form: (-len(form), form)))

    def strip(prose: str) -> str:
        if named:
            prose = re.sub(rf"(?<![\w/])@?(?:{named})(?![\w/]|\.\w)", SOMEONE, prose)
        for pattern, replacement in _PRESSURE:
            prose = pattern.sub(replacement, prose)
        return _SEVERAL.sub(SOMEONE, prose if is_restated else _ANY_OFFICER.sub(SOMEONE, prose))

    parts = enumerate(_CODE.split(text))
    return "".join(part if index % 2 else "".join(map(strip, _PIECE.findall(part))) for index, part in parts)


def distinct(replies: Iterable[str]) -> list[str]:
    """Anonymised replies, without the repeats and the "+1"s that would show how many people made them."""
    once = list({reply.strip().casefold(): reply.strip() for reply in replies if reply.strip()}.values())
    return [reply for reply in once if not _SECONDS.fullmatch(reply)] or once[:1]


def as_one_voice(replies: Iterable[str]) -> str:
    return " ".join(distinct(replies))


def _forms(name: str) -> list[str]:
    """Someone shown as "Ana Lima (Redis team)" is also called Ana, or Lima, but never Redis.

    "not a bot" is a phrase, and counts only whole.
    """
    words = re.findall(r"\w{2,}", re.split(r"[(\[|,]| - ", name)[0])
    is_phrase = len(words) > 1 and any(word.islower() for word in words[:1] + words[-1:])
    if is_phrase or not _NEVER_A_NAME.isdisjoint(word.lower() for word in words):
        return [name if len(words) > 1 else f"@{name}"]
    return [name, *words]
