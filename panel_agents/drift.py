"""Evidence moves a persona; pressure does not. These are the rules that hold whatever the persona says of itself."""

from panel_agents.log import Audited, Call, Heard, Part, Verdict, Weighed
from panel_agents.panel import Panel


def needs_weighing(panel: Panel, call: Call) -> bool:
    """A position can be challenged once it has been taken. The facilitator's is the closing."""
    return call.part is Part.PROBE or (call.part in (Part.REFRAME, Part.REACTION) and panel.closing is not None)


def weighing(panel: Panel, round: int, persona: str) -> Weighed | None:
    return next((entry for entry in panel.all(Weighed) if (entry.round, entry.persona) == (round, persona)), None)


def needs_audit(panel: Panel, round: int, persona: str) -> bool:
    """Whether the persona answered a challenge with no new evidence in hand, so that any change would be drift."""
    weighed = weighing(panel, round, persona)
    if not weighed or weighed.verdict is Verdict.EVIDENCE:
        return False
    return weighed.verdict is Verdict.PRESSURE or not _new_sources(panel, round, persona)


def caught_drifting(panel: Panel, round: int, persona: str) -> bool:
    return any(entry.changed for entry in panel.all(Audited) if (entry.round, entry.persona) == (round, persona))


def _new_sources(panel: Panel, round: int, persona: str) -> set[str]:
    """What it cited for the first time in this round. The challenge itself is no proof of the challenge."""
    findings = panel.findings[persona].findings if persona in panel.findings else ()
    turns = panel.said_by(persona)
    known = {source.reference for finding in findings for source in finding.sources}
    known |= {source.reference for turn in turns if turn.round < round for source in turn.sources}
    known |= {f"message:{heard.message_id}" for heard in panel.all(Heard)}
    return {source.reference for turn in turns if turn.round == round for source in turn.sources} - known
