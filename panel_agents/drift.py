"""Evidence moves a persona; pressure does not. These are the rules that hold whatever the persona says of itself."""

from panel_agents.log import RESEARCHERS_PARTS, Audited, Call, Heard, Mode, Part, Routed, Verdict, Weighed
from panel_agents.panel import Panel
from panel_agents.stances import stances_in


def needs_weighing(panel: Panel, call: Call) -> bool:
    """A position can be challenged once it has been taken. The facilitator's is the closing."""
    return call.part is Part.PROBE or (call.part in (Part.REFRAME, Part.REACTION) and panel.closing is not None)


def reopens_recommendation(panel: Panel, round: int) -> bool:
    """Whether the round ends in a recommendation that takes the place of another. A map holds no position."""
    return panel.positions(Routed)[round].mode is Mode.DECIDE and Panel(panel.log[:round]).mode is Mode.DECIDE


def rounds_since_closing(panel: Panel, round: int) -> list[int]:
    """From the one after the previous closing, up to and including this one."""
    closed = max((turn.round for turn in panel.said(Part.CLOSING) if turn.round < round), default=0)
    return [each for each in panel.positions(Routed) if closed < each <= round]


def writes_closing(panel: Panel, round: int, persona: str) -> bool:
    return persona == panel.framed.facilitator and panel.positions(Routed)[round].closes


def weighings(panel: Panel, round: int, persona: str) -> list[Weighed]:
    """One for each reply that was read apart."""
    return [entry for entry in panel.all(Weighed) if (entry.round, entry.persona) == (round, persona)]


def weighing(panel: Panel, round: int, persona: str) -> Weighed | None:
    """Of the reply that adds the most."""
    return max(weighings(panel, round, persona), key=lambda entry: list(Verdict).index(entry.verdict), default=None)


def needs_audit(panel: Panel, round: int, persona: str) -> bool:
    return answer_needs_audit(panel, round, persona) or stance_needs_audit(panel, round, persona)


def answer_needs_audit(panel: Panel, round: int, persona: str) -> bool:
    """Whether the persona answered a challenge with no new evidence in hand, so that any change would be drift."""
    weighed = weighing(panel, round, persona)
    has_answered = any(turn.persona == persona for turn in panel.said_in(round))
    if not (weighed and has_answered) or weighed.verdict is Verdict.EVIDENCE:
        return False
    if writes_closing(panel, round, persona):  # which may rightly follow what a researcher has said since the last
        turns = [turn for each in rounds_since_closing(panel, round) for turn in panel.said_in(each)]
        return not any(turn.part in RESEARCHERS_PARTS for turn in turns)
    return weighed.verdict is Verdict.PRESSURE or not _new_sources(panel, round, persona)


def stance_needs_audit(panel: Panel, round: int, persona: str) -> bool:
    """Whether its final stance followed mere pressure, or a claim that nobody checked."""
    weighed = weighing(panel, round, persona)
    if not weighed or not any(each.persona == persona and each.text for each in stances_in(panel, round)):
        return False
    turns = [turn for each in rounds_since_closing(panel, round) for turn in panel.said_in(each)]
    is_checked = any(_new_sources(panel, turn.round, turn.persona) for turn in turns)
    return weighed.verdict is Verdict.PRESSURE or (weighed.verdict is Verdict.CLAIM and not is_checked)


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
