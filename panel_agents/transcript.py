"""The discussion as a model reads it. Only a persona's real turn starts a line with a persona's label."""

import re
from collections.abc import Sequence

from panel_agents.log import BallotClosed, Finding, FindingsShared, Heard, Routed, Spoke, StancesShared
from panel_agents.panel import Panel
from souls.marks import disarm

_LOOKS_LIKE_A_LABEL = re.compile(r"^(?=[ \t]*\*\*[^*\n]+\*\* *\*\()", re.M)
_OMITTED = "[Some earlier turns are left out for length.]"

Aloud = Spoke | Heard | FindingsShared | StancesShared | BallotClosed


def one_line(text: str) -> str:
    return " ".join(text.split())


def bold_line(text: str) -> str:
    """Fit to stand in bold."""
    return one_line(text.replace("**", ""))


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def listed(items: Sequence[str], joiner: str = "and") -> str:
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else "".join(items)


def plain_name(name: str) -> str:
    """A display name, without what could make it a label, a link or a mark."""
    return clipped(one_line(re.sub(r"[*()\[\]<>`\\]", " ", name)), 80) or "Someone"


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in disarm(text).splitlines() or [""])


def teammate_says(name: str, text: str) -> str:
    return f"**{plain_name(name)}** *(Teammate)*\n{quoted(text)}"


def persona_says(name: str, role: str, text: str) -> str:
    return f"**{name}** *({role})*\n{_LOOKS_LIKE_A_LABEL.sub('> ', text)}"


def has_label(text: str) -> bool:
    return _LOOKS_LIKE_A_LABEL.search(text) is not None


def aloud(panel: Panel) -> list[Aloud]:
    """Everything said to or by the panel, in order."""
    elsewhere = {at for each in panel.all(Routed) for at in (each.replies if each.unrelated else each.elsewhere)}
    said: dict[int, Aloud] = {**panel.positions(Spoke), **panel.positions(StancesShared)}
    said |= {at: reply for at, reply in panel.positions(Heard).items() if at not in elsewhere and not reply.button}
    said |= {at: shared for at, shared in panel.positions(FindingsShared).items() if shared.unspoken}
    said |= {at: closed for at, closed in panel.positions(BallotClosed).items() if closed.reasons}
    return [said[position] for position in sorted(said)]


def block(entry: Aloud) -> str:
    match entry:
        case Heard():
            name = f"{entry.author.name}, an app" if entry.is_app else entry.author.name
            return teammate_says(name, entry.whole_text)
        case Spoke():
            return persona_says(entry.name, entry.role, entry.text)
        case FindingsShared():
            found = [f"- {each.name}: {cited(finding)}" for each in entry.unspoken for finding in each.findings]
            return "\n".join(["**Also found** *(Findings that no turn had room for)*", *found])
        case StancesShared():
            stances = [
                f"- {each.name}: {each.text} Would change if: {each.would_change}"
                for each in entry.stances
                if each.text
            ]
            return "\n".join(["**Final stances** *(Each given without seeing the others)*", *stances])
        case BallotClosed():  # its tally is for people alone
            return "\n\n".join(teammate_says(each.signed_by or "Unsigned", each.text) for each in entry.reasons)


def cited(finding: Finding) -> str:
    return one_line(finding.claim) + "".join(f" [{source.reference}]" for source in finding.sources)


def latest_replies(replies: Sequence[Heard], room: int) -> str:
    """The replies that are being answered: as many of the latest as fit in `room` characters, and always the last."""
    blocks: list[str] = []
    for text in map(block, reversed(replies)):
        if blocks and len(text) > room:
            blocks.append(_OMITTED)
            break
        blocks.append(clipped(text, room))
        room -= len(text)
    return "\n\n".join(reversed(blocks))


def discussion(panel: Panel, room: int) -> list[str]:
    """Verbatim, a block a turn. Past `room` characters the oldest turns go, the facilitator's last."""
    entries = aloud(panel)
    blocks = dict(enumerate(map(block, entries)))
    excess = sum(map(len, blocks.values())) - room
    if excess <= 0:
        return list(blocks.values())

    def keep_rank(index: int) -> tuple[bool, bool, int]:
        entry = entries[index]
        is_recent = index >= len(entries) - 4  # what is being answered
        return is_recent, isinstance(entry, Spoke) and entry.persona == panel.framed.facilitator, index

    for index in sorted(blocks, key=keep_rank):
        if excess > 0:
            excess -= len(blocks.pop(index))
    return [_OMITTED, *blocks.values()]
