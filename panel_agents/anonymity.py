"""Takes out of a challenge who makes it, their rank, and how many agree.

A rank or a number goes only where it is used to press a point. "We have two senior engineers" is a constraint, and so
evidence; "two senior engineers agree" is not. Code is never touched. The patterns are English only.
"""

import re
from collections.abc import Iterable

SOMEONE = "[someone]"

_CODE = re.compile(r"(```.*?```|`[^`\n]+`)", re.S)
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
_YEARS = r"(?:over |more than )?\w+\+? (?:years|decades)"

_PRESSURE = [
    (re.compile(rf"(?<![\w./-])(?:{pattern})(?![\w/-]|\.\w)", re.I), replacement)
    for pattern, replacement in (
        (rf"(?:speaking )?as {_ARTICLE}(?:{_OFFICER}|{_RANK})(?=,| I\b| with\b| here\b)|as (?:{_OFFICER})", "[…]"),
        (rf"I(?:['’]m| am) {_ARTICLE}(?:{_OFFICER}|{_RANK})", "[…]"),
        (rf"(?:with my|with|in my|I have|I['’]ve got) {_YEARS}['’]?(?: of)? (?:experience|in the industry)", "[…]"),
        (rf"I(?:['’]ve| have) (?:been doing|done) this for {_YEARS}", "[…]"),
        (rf"(?:all |the )?{_COUNT}(?: (?:out )?of)?(?: {_COUNT})? {_ARTICLE}?(?:other )?{_GROUP}{_OPINES}", SOMEONE),
        (rf"(?:(?:all )?{_COUNT} of us|we all|(?:the|our) (?:whole|entire) {_GROUP}|the majority){_DECLARES}", SOMEONE),
        (rf"every(?:one|body)(?: else| here| on the team)*(?:{_DECLARES}|(?= knows\b))", SOMEONE),
        (rf"(?:it['’]s|that['’]s|it is) {_COUNT} (?:against|to) one", "[…]"),
        (rf"(?<!\bno ){_ARTICLE}?(?:{_OFFICER})", SOMEONE),
        (rf"{_ARTICLE}?{_RANK}(?:{_DECLARES}|(?= here[,:.]))|(?<=according to ){_ARTICLE}?{_RANK}", SOMEONE),
    )
]
# "Ana, Bo and I agree" would still be a head count with its names blanked.
_ONE = rf"(?:{re.escape(SOMEONE)}|\bI\b)"
_SEVERAL = re.compile(rf"{_ONE}(?:, {_ONE})*,? (?:and|&) {_ONE}(?: all| both)?{_DECLARES}")
_SECONDS = re.compile(
    rf"(?:\+1|👍|same(?: here)?|me too|(?:I )?agreed?(?: with {re.escape(SOMEONE)})?|seconded|this|exactly|ditto)\W*",
    re.I,
)


def anonymised(text: str, names: Iterable[str]) -> str:
    """Without names, rank or head counts."""
    forms = {form for name in names if name for form in _forms(name)}
    # Case matters, or a teammate called Will would take the verb with him.
    named = "|".join(re.escape(form) for form in sorted(forms, key=lambda form: (-len(form), form)))

    def strip(prose: str) -> str:
        if named:
            prose = re.sub(rf"(?<![\w/])@?(?:{named})(?![\w/]|\.\w)", SOMEONE, prose)
        for pattern, replacement in _PRESSURE:
            prose = pattern.sub(replacement, prose)
        return _SEVERAL.sub(SOMEONE, prose)

    return "".join(piece if index % 2 else strip(piece) for index, piece in enumerate(_CODE.split(text)))


def as_one_voice(replies: Iterable[str]) -> str:
    """Anonymised replies, without the repeats and the "+1"s that would show how many people made them."""
    distinct = list({reply.strip().casefold(): reply.strip() for reply in replies}.values())
    return " ".join([reply for reply in distinct if not _SECONDS.fullmatch(reply)] or distinct[:1])


def _forms(name: str) -> list[str]:
    """Someone shown as "Ana Lima (Redis team)" is also called Ana, or Lima, but never Redis."""
    return [name, *re.findall(r"\w{2,}", re.split(r"[(\[|,]| - ", name)[0])]
