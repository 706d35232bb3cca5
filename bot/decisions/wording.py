"""How a decision is shown to people and to models."""

import re
from pathlib import Path

from bot.conversation.small_print import linked
from panel_agents.memory import day_of, recalled
from panel_agents.transcript import clipped, one_line
from souls.templates import Templates
from storage.subjects.decisions import LOOKED_AGAIN, Decision

TEXTS = Templates(Path(__file__).parent / "texts")

# What became of a review. These are stored.
ASKED, HELD, CHANGED = "asked", "held", "changed"
_OUTCOMES = {
    ASKED: "review unanswered since",
    HELD: "held up, as of",
    CHANGED: "changed on",
    LOOKED_AGAIN: "put to a panel again on",
}


def subject(decision: Decision) -> str:
    return f" on “{clipped(one_line(decision.question), 120)}”" if decision.question else ""


def outcome(decision: Decision) -> str:
    return f"{_OUTCOMES[decision.outcome]} {day_of(decision.outcome_at)}" if decision.outcome else ""


def grounds(decision: Decision) -> dict[str, str]:
    """Those that were given, by their labels."""
    given = {"Why": decision.why, "Dissent": decision.dissent, "Would reopen it": decision.reopen}
    return {label: text for label, text in given.items() if text}


def listed(record: Decision) -> str:
    """A line of `decisions`."""
    kind = f"**Decided by {record.author}** (no. {record.id})" if record.author else "**Panel's advice**"
    state = [
        outcome(record),
        f"superseded by {record.superseded_by}" if record.superseded_by else "",
        f"review on {day_of(record.review_at)}" if record.awaits_review else "",
    ]
    return _line(kind, record, *filter(None, state))


def listed_as_shared(copy: Decision, channel: str) -> str:
    return _line(f"**Shared from {channel}**, decided there by {copy.author}", copy, "binds nobody here")


def _line(kind: str, record: Decision, *state: str) -> str:
    text = f"{kind}, {day_of(record.at)}{subject(record)}: {clipped(one_line(record.text), 200)}"
    return "- " + linked(" · ".join([text, *(f"*{each}*" for each in state)]), "open", record.link)


def for_model(decision: Decision, is_brief: bool = False) -> str:
    if is_brief:
        return recalled(decision, is_brief)
    facts = [
        f"decision:{decision.id}",
        f"by {decision.author}",
        f"owner {decision.owner}" if decision.owner else "",
        outcome(decision) or (f"review on {day_of(decision.review_at)}" if decision.review_at else ""),
        decision.link,
    ]
    return f"{recalled(decision)}\n  ({'; '.join(filter(None, facts))})"


def for_model_as_shared(copy: Decision, channel: str) -> str:
    return (
        f"- {day_of(copy.at)}, ANOTHER CHANNEL ({channel}) chose for itself{subject(copy)}, which binds nobody here: "
        f"{clipped(one_line(copy.text), 400)}\n  ({'; '.join(filter(None, [f'decision:{copy.id}', copy.link]))})"
    )


def as_text(text: str, limit: int) -> str:
    """A commit's or a model's words, on one line and with no Markdown of their own."""
    return re.sub(r"([*`<\[\]~|\\]|\b_|_\b)", r"\\\1", clipped(one_line(text), limit).replace("](", "] ("))
