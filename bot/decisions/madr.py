"""A decision as a file in MADR form (Markdown Architectural Decision Records), for a repository's docs/decisions."""

import json
import re

from bot.conversation.inert import inert
from bot.conversation.small_print import linked, quote
from bot.decisions import wording
from bot.ports.posts import File
from panel_agents.memory import day_of
from panel_agents.transcript import clipped, one_line
from souls.document import slug
from storage.database import Transaction
from storage.subjects.decisions import Decision


async def as_madr(tx: Transaction, decision: Decision) -> File:
    """It is made from the record alone, so it can still be had once retention has taken the panel."""
    closing, choice = await tx.records.closing_of(decision.panel), one_line(decision.text)
    advice = closing if closing and one_line(closing.text) != choice else None
    front = {
        "status": f"superseded by ADR-{decision.superseded_by:04}" if decision.superseded_by else "accepted",
        "date": day_of(decision.at),
        "decision-makers": decision.author,
    }
    review = wording.outcome(decision) or (day_of(decision.review_at) if decision.review_at else "")
    confirmation = {"Owner": decision.owner, "Review": review, "Would reopen it": decision.reopen}
    more = {
        "Dissent": decision.dissent,
        "The panel's reasons": advice.why if advice else "",
        "Against the panel's advice": advice.dissent if advice else "",
        "Supersedes": ", ".join(f"ADR-{each.id:04}" for each in await tx.decisions.superseded_by(decision.id)),
        "Discussion": linked("in the chat", "open", decision.link) if decision.link else "",
    }
    sections = {
        "## Context and Problem Statement": quote(decision.question) or "No question was recorded with this decision.",
        "## Decision Drivers": "\n".join(
            "* " + linked(f"`{one_line(watch.cited).replace('`', '')}`: {watch.claim}", "open", watch.url)
            for watch in await tx.watches.of_decision(decision.id)
        ),
        "## Considered Options": _items({"Chosen": choice, "From the panel": advice.text if advice else ""}),
        "## Decision Outcome": f'Chosen option: "{choice}"'
        + (f", because: {one_line(decision.why).removeprefix('because of ')}" if decision.why else "."),
        "### Confirmation": _items(confirmation),
        "## More Information": _items(more),
    }
    body = "\n\n".join(f"{heading}\n\n{text}" for heading, text in sections.items() if text)
    header = "\n".join(f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in front.items())
    name = re.sub(r"[^\w-]", "", slug(choice[:200]))[:50].strip("-") or "decision"
    return File(f"{decision.id:04}-{name}.md", inert(f"---\n{header}\n---\n\n# {clipped(choice, 120)}\n\n{body}\n"))


def _items(items: dict[str, str]) -> str:
    return "\n".join(f"* {label}: {one_line(text)}" for label, text in items.items() if text)
