"""Reads what someone wrote about a decision: "Keep one service because we are two. Revisit in March. Owner @Bo"."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.config.errors import CommandError
from bot.decisions.dates import DATE, date_from
from bot.ports.events import Person
from panel_agents.transcript import one_line, plain_name

LONGEST_DECISION = 2000
NO_REVIEW = 0.0

_CLAUSE = r"(?:^|(?<=[.,;!\n—–(])|(?<= -)) {0,3}(?:and )?"
_CLAUSE_END = r"(?= {0,3}(?:$|[.,;!\n)]))[.,;!)]?"
_REVISIT = r"(?:we(?:['’]ll| will) )?(?:revisit|review)(?: it| this| date)?:? "
_REVIEW_CLAUSE = re.compile(rf"{_CLAUSE}{_REVISIT}(?:(?P<never>never)|{DATE}){_CLAUSE_END}", re.I)
_REVIEW_INSIDE = re.compile(rf"\brevisit(?: it| this)? {DATE}", re.I)
_REVISIT_WORD = re.compile(r"\brevisit\b(?!(?: it| this)? (?:if|when)\b)", re.I)
_SUPERSEDES = re.compile(rf"{_CLAUSE}(?:this )?(?:supersedes|replaces) (?:decision )?#?(\d{{1,15}}){_CLAUSE_END}", re.I)
_LABEL = re.compile(
    rf"{_CLAUSE}(?:(?P<why>why|reason):|(?P<dissent>dissent):"
    r"|(?P<reopen>reopen|revisit)(?: it| this)?(?:(?<!revisit):|(?= (?:if|when)\b)))"
    r"|(?<!\bnot)(?<!\bjust)(?<!\bonly) (?:because (?!of\b)|(?=because of\b))",
    re.I,
)
_UNDERSTOOD = "Dates such as `in March`, `in 6 weeks` or `2031-03-15` work, if they lie ahead"


@dataclass
class Details:
    """What was not said is empty or None."""

    text: str = ""
    why: str = ""
    dissent: str = ""
    reopen: str = ""
    owner: Person | None = None  # with no id if they were named without being mentioned
    review_at: float | None = None
    supersedes: int = 0
    problems: list[str] = field(default_factory=list)


def read_details(text: str, author: Person, mentioned: Sequence[Person], now: float) -> Details:
    """Whatever is not understood stays in the text."""
    if len(text) > LONGEST_DECISION:
        raise CommandError(f"That has {len(text):,} characters. Say it in up to {LONGEST_DECISION:,} characters.")
    details = Details()
    text = _take_owner(_take_review(text, details, now), details, author, mentioned)
    if found := _SUPERSEDES.search(text):
        details.supersedes, text = int(found[1]), _without(found)
    labels = list(_LABEL.finditer(text))
    ends = [*(label.start() for label in labels), len(text)]
    details.text = _trimmed(text[: ends[0]])
    for label, end in zip(labels, ends[1:], strict=True):
        name = "reopen" if label["reopen"] else "dissent" if label["dissent"] else "why"
        earlier = getattr(details, name)
        setattr(details, name, _trimmed(f"{earlier} {text[label.start() if earlier else label.end() : end].strip()}"))
    return details


def read_form(fields: Mapping[str, str], author: Person, now: float) -> Details:
    said = {name: fields.get(name, "").strip()[:LONGEST_DECISION] for name in ("text", "why", "dissent", "reopen")}
    details = Details(said["text"], said["why"], said["dissent"], said["reopen"])
    details.owner = author if fields.get("owner") else None
    if when := one_line(fields.get("revisit", "")[:100]):
        _take_review(when if when.lower().startswith("revisit") else f"revisit {when}", details, now)
    return details


def _take_review(text: str, details: Details, now: float) -> str:
    clause = _REVIEW_CLAUSE.search(text)
    found = clause or _REVIEW_INSIDE.search(text)
    if found:
        details.review_at = NO_REVIEW if clause and clause["never"] else date_from(found, now)
    if details.review_at is None and (found or _REVISIT_WORD.search(text)):
        details.problems.append(f"I understood no review date. {_UNDERSTOOD}.")
    return _without(clause) if clause and details.review_at is not None else text


def _take_owner(text: str, details: Details, author: Person, mentioned: Sequence[Person]) -> str:
    people = {f"@{person.name}".lower(): person for person in mentioned if not person.is_bot} | {"me": author}
    known = "|".join(map(re.escape, sorted(people, key=len, reverse=True)))
    clause = rf"{_CLAUSE}owner(?:(?::| is)? (?P<known>{known})|(?:: @?| @)(?P<name>\w[\w '’-]{{0,40}})){_CLAUSE_END}"
    found = re.search(clause, text, re.I)
    if not found:
        return text
    details.owner = people.get((found["known"] or "").lower())
    if not details.owner:
        details.owner = Person("", plain_name(found["name"] or found["known"]))
        details.problems.append("To have the owner pinged at the review, pick them from the list that @ opens.")
    return _without(found)


def _without(found: re.Match[str]) -> str:
    return found.string[: found.start()].removesuffix("(") + found.string[found.end() :]


def _trimmed(text: str) -> str:
    return text.strip().rstrip(",;—– ").removesuffix(" -")
