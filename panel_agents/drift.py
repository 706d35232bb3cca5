"""Evidence moves a persona; pressure does not. These are the rules that hold whatever the persona says of itself."""

import re
from collections.abc import Iterable

from panel_agents.log import Audited, Call, Part, Verdict, Weighed
from panel_agents.panel import Panel

_TITLE = (
    r"(?:(?:senior|staff|principal|lead|chief|distinguished|executive|technical|tech|team|engineering|product) ){0,3}"
    r"(?:C[ETPFOI]O|S?VP|vice president|president|(?:co-?)?founder|boss|director|professor|PhD|expert|architect"
    r"|head of \w+)(?: of \w+)?"
    r"|(?:(?:senior|staff|principal|lead|chief|distinguished) )+(?:\w+ )?"
    r"(?:engineer|developer|designer|scientist|officer)s?"
    r"|(?:tech|team) lead|(?:engineering|product) manager|(?<=your )manager"
)
_COUNT = r"(?:\d+|two|three|four|five|six|seven|eight|nine|ten|dozens?|all|both|most|many|several|the rest)"
_CROWD = (
    rf"\b(?:(?:all )?{_COUNT} of us|we all|(?:the )?(?:whole|entire) (?:team|company|room)"
    r"|every(?:one|body)(?: else| here)?"
    rf"|{_COUNT} (?:\w+ )?(?:people|engineers|colleagues|teammates|reviewers|developers|experts))"
    # Only a crowd that holds an opinion. "We have two engineers" is a constraint, and so evidence.
    r"(?= (?:\w+ ){0,2}?(?:(?:dis)?agree|think|say|said|believe|feel|want|know|vote|insist|convinced|sure))"
)
_TENURE = r"\b(?:with |i have |i've got )?(?:over )?\w+\+? (?:years|decades)'? (?:of )?experience\b"


def anonymised(text: str, names: Iterable[str]) -> str:
    """Without names, rank or head counts."""
    for name in sorted(set(filter(None, names)), key=len, reverse=True):
        # Case matters for people, or a teammate called Will would take the verb with him.
        text = re.sub(rf"(?<!\w)@?{re.escape(name)}(?!\w)", "[someone]", text)
    text = re.sub(_CROWD, "[someone]", text, flags=re.I)
    text = re.sub(rf"\b(?:{_TITLE})s?\b", "[person]", text, flags=re.I)
    return re.sub(_TENURE, "[…]", text, flags=re.I)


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
    findings = panel.findings[persona].findings if persona in panel.findings else ()
    known = {source.reference for finding in findings for source in finding.sources}
    cited = {source.reference for turn in panel.said_in(round) if turn.persona == persona for source in turn.sources}
    return not (weighed.verdict is Verdict.CLAIM and cited - known)


def caught_drifting(panel: Panel, round: int, persona: str) -> bool:
    return any(entry.changed for entry in panel.all(Audited) if (entry.round, entry.persona) == (round, persona))
