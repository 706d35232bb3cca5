"""The panel as a pure function from its log to its next steps.

Voices speak one at a time. There is one pause. Audits and memos run beside the discussion and never hold it up.
"""

from dataclasses import replace

from panel_agents import pause
from panel_agents.drift import needs_audit, needs_weighing, reopens_recommendation
from panel_agents.log import (
    Announced,
    Audited,
    Framed,
    ModeAsked,
    OpeningDrafted,
    Part,
    Remembered,
    Routed,
    Spoke,
    Weighed,
)
from panel_agents.panel import Panel, Phase
from panel_agents.seating import FEWEST_RESEARCHERS
from panel_agents.steps import (
    Announce,
    AskMode,
    Audit,
    Close,
    DraftOpening,
    Frame,
    GiveUp,
    Open,
    Plan,
    Remember,
    Research,
    Speak,
    Step,
    Weigh,
)


def plan(panel: Panel, now: float, window: float) -> Plan:
    halted = panel.phase in (Phase.STOPPED, Phase.FAILED)
    discussion = Plan() if halted else _discussion(panel, now, window)
    return replace(discussion, steps=(*discussion.steps, *reflections(panel)))


def reflections(panel: Panel) -> list[Step]:
    """A memo follows each closing for everyone who has spoken, and any other round for those who spoke in it."""
    steps: list[Step] = []
    audited = {(entry.round, entry.persona) for entry in panel.all(Audited)}
    remembered = {(entry.round, entry.persona) for entry in panel.all(Remembered)}
    for round, routed in panel.positions(Routed).items():
        if not _is_over(panel, round):
            continue
        turns = [turn for turn in panel.all(Spoke) if turn.round <= round] if routed.closes else panel.said_in(round)
        for persona in dict.fromkeys(turn.persona for turn in turns):
            if (round, persona) not in remembered:
                unaudited = (round, persona) not in audited and needs_audit(panel, round, persona)
                steps.append(Audit(round, persona) if unaudited else Remember(round, persona))
    return steps


def _discussion(panel: Panel, now: float, window: float) -> Plan:
    if not panel.last(Spoke):
        return Plan(tuple(_preparation(panel)))
    if not panel.said(Part.PAUSE):
        return Plan((_opening_turn(panel),))
    round = max(panel.positions(Routed), default=None)
    if round is None:
        return pause.during_pause(panel, now, window)
    if not _is_over(panel, round):
        return Plan(tuple(_round(panel, round)))
    return pause.after_quiet(panel.unanswered, now, window)


def _preparation(panel: Panel) -> list[Step]:
    if not panel.last(Framed):
        return [Frame()]
    if not panel.mode:
        return [] if panel.last(ModeAsked) else [AskMode()]
    if not panel.last(Announced):
        return [Announce()]
    seated = panel.researchers
    research: list[Step] = [Research(persona) for persona in seated if persona not in panel.findings]
    if len(seated) < FEWEST_RESEARCHERS:
        return research or [GiveUp()]
    draft = panel.last(OpeningDrafted)
    if not draft or draft.researchers != seated:
        return [*research, DraftOpening(seated, early=True)]
    return research or [Open() if draft.text else DraftOpening(seated, early=False)]


def _opening_turn(panel: Panel) -> Speak:
    number = len(panel.said(Part.TURN, Part.INTERJECTION))
    speaker, bridging = divmod(number, 2)
    if not bridging:
        return Speak(Part.TURN, panel.researchers[speaker], number=number)
    is_last = speaker == len(panel.researchers) - 1
    return Speak(Part.PAUSE if is_last else Part.INTERJECTION, panel.framed.facilitator, number=number)


def _is_over(panel: Panel, round: int) -> bool:
    routed = panel.positions(Routed)[round]
    return len(panel.said_in(round)) >= len(routed.calls) + routed.closes


def _round(panel: Panel, round: int) -> list[Step]:
    waiting = panel.positions(Routed)[round].calls[len(panel.said_in(round)) :]
    weighed = {entry.persona for entry in panel.all(Weighed) if entry.round == round}
    if not waiting:
        host = panel.framed.facilitator
        return [Weigh(round, host) if host not in weighed and reopens_recommendation(panel, round) else Close(round)]
    unweighed = [call.persona for call in waiting if needs_weighing(panel, call) and call.persona not in weighed]
    steps: list[Step] = [Weigh(round, persona) for persona in unweighed]
    if waiting[0].persona not in unweighed:
        steps.append(Speak(waiting[0].part, waiting[0].persona, round))
    return steps
