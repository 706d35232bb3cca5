"""A panel as a Markdown decision record. It holds what was said aloud, and never a finding or a memo."""

from bot.calls.prices import dollars
from bot.conversation.inert import inert
from bot.panel import wording
from bot.ports.posts import File
from panel_agents.log import Framed, Source, Spoke
from panel_agents.memory import day_of
from panel_agents.panel import Panel
from panel_agents.personas import Members
from panel_agents.transcript import aloud, block, clipped, one_line, plain_name
from souls.document import slug
from storage.database import Transaction


async def export_panel(tx: Transaction, id: int, members: Members) -> File:
    panel = Panel(await tx.panels.log(id))
    asked, closing, cost = panel.asked, panel.closing, await tx.spending.of_panel(id)
    decisions = [record for record in await tx.records.of_panel(id) if record.author]
    sources = dict.fromkeys(source for turn in panel.all(Spoke) for source in turn.sources)
    asker, tokens = plain_name(asked.asker.name), f"{cost.input_tokens:,} tokens in, {cost.output_tokens:,} out"
    sections = {
        "Question": f"Asked by {asker} on {day_of(asked.at)}:\n\n{wording.quote(asked.question)}",
        "Decision": "\n".join(
            f"- {day_of(each.at)}, {plain_name(each.author)}: {one_line(each.text)}" for each in decisions
        ),
        "Panel": wording.seats(panel, members) if panel.last(Framed) else "",
        "Discussion": "\n\n".join(block(entry) for entry in aloud(panel) if entry is not closing),
        "Sources": "\n".join(f"- {_source(source)}" for source in sources) or "None were checked.",
        "Closing": block(closing) if closing else f"None yet. {wording.status(panel)}.",
        "Cost": f"{dollars(cost.cost)} for {cost.calls} model calls: {tokens}.",
    }
    body = "\n\n".join(f"## {heading}\n\n{text}" for heading, text in sections.items() if text)
    name = slug(panel.question)[:50].strip("-") or "panel"
    return File(f"{day_of(asked.at)}-{name}.md", inert(f"# {clipped(one_line(panel.question), 300)}\n\n{body}\n"))


def _source(source: Source) -> str:
    """In full, where small print has to shorten a long path and leave out a long link."""
    return wording.linked(f"`{one_line(source.label).replace('`', '')}`", "open", source.url)
