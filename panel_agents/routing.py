"""Who answers the team. Code settles the personas that a reply names; a model's reading settles the rest."""

from dataclasses import dataclass
from enum import StrEnum

from panel_agents import cues, pause
from panel_agents.log import Call, Heard, Held, Mode, Part, Routed
from panel_agents.panel import Panel
from panel_agents.personas import Members

MOST_ANSWERS = 3


class Intent(StrEnum):
    PROBE = "probe"
    BRING_IN = "bring-in"
    REFRAME = "reframe"
    REACT = "facilitator-reacts"
    HOLD = "hold"
    RECOMMEND = "new-recommendation"
    MAP = "new-space-map"
    SILENCE = "silence"
    UNRELATED = "unrelated"


@dataclass(frozen=True)
class Reading:
    intent: Intent
    persona: str = ""


def intents(panel: Panel, small: bool) -> list[Intent]:
    """What a model may answer. A small one misroutes, so it only gets choices where a mistake is cheap."""
    if small:
        return [Intent.REACT, Intent.REFRAME]
    later = [Intent.RECOMMEND, Intent.MAP, Intent.SILENCE, Intent.UNRELATED]
    return [Intent.PROBE, Intent.BRING_IN, Intent.REFRAME, Intent.REACT, *(later if panel.closing else [Intent.HOLD])]


def plain_reading(panel: Panel, positions: tuple[int, ...], members: Members, small: bool) -> Reading | None:
    """The reading, where no model is needed for it."""
    replies = _replies(panel, positions)
    # Only a model can tell whether the facilitator is being asked to reframe, to react or to wait.
    others = {key: persona for key, persona in members.items() if key != panel.framed.facilitator}
    if not panel.closing:
        may_be_a_hold = not small and any(cues.speaks_of_waiting(reply.text) for reply in replies)
        return Reading(Intent.PROBE) if _named(replies, others) and not may_be_a_hold else None
    open_replies = [reply for reply in replies if not _is_aside(reply, members)]
    if not open_replies:
        return Reading(Intent.SILENCE)
    for reply in reversed(open_replies):
        if mode := cues.asks_for_closing(reply.text, panel.mode or Mode.DECIDE):
            return Reading(Intent.MAP if mode is Mode.MAP else Intent.RECOMMEND)
    asked_by_name = any(cues.asks_by_name(reply, others.values()) for reply in open_replies)
    return Reading(Intent.PROBE) if asked_by_name or (small and _named(open_replies, others)) else None


def route(panel: Panel, positions: tuple[int, ...], members: Members, reading: Reading) -> Routed | Held:
    intent, replies = reading.intent, _replies(panel, positions)
    if intent is Intent.HOLD and (wish := pause.wish_to_wait(panel, positions)) is not None:
        return Held(wish)
    if intent is Intent.UNRELATED and any(reply.addressed for reply in replies):
        return Routed(positions, (), closes=False, unrelated=True)
    if intent in (Intent.SILENCE, Intent.UNRELATED):
        return Routed(positions, (), closes=False)

    if panel.closing:
        replies = [reply for reply in replies if not cues.is_thanks(reply, members)]
    personas = _named(replies, members)[:MOST_ANSWERS]
    facilitator = panel.framed.facilitator
    if intent in (Intent.RECOMMEND, Intent.MAP):
        calls = tuple(_call(panel, persona, intent) for persona in personas if persona != facilitator)
        return Routed(positions, calls, closes=True, mode=Mode.MAP if intent is Intent.MAP else Mode.DECIDE)
    if not personas:
        for_persona = intent in (Intent.PROBE, Intent.BRING_IN) and reading.persona in members
        personas = [reading.persona if for_persona else facilitator]
    personas.sort(key=lambda persona: persona == facilitator)  # it speaks last, and leads into any closing
    return Routed(positions, tuple(_call(panel, persona, intent) for persona in personas), closes=not panel.closing)


def _call(panel: Panel, persona: str, intent: Intent) -> Call:
    if persona == panel.framed.facilitator:
        return Call(persona, Part.REFRAME if intent is Intent.REFRAME else Part.REACTION)
    return Call(persona, Part.PROBE if persona in panel.room else Part.BRING_IN)


def _replies(panel: Panel, positions: tuple[int, ...]) -> list[Heard]:
    return [panel.positions(Heard)[position] for position in positions]


def _named(replies: list[Heard], members: Members) -> list[str]:
    """Each reply's first name comes before any reply's second, so that the cap leaves no teammate out."""
    ranked = [(rank, key) for reply in replies for rank, key in enumerate(cues.personas_named(reply, members))]
    return list(dict.fromkeys(key for _, key in sorted(ranked, key=lambda pair: pair[0])))


def _is_aside(reply: Heard, members: Members) -> bool:
    to_a_teammate = bool(reply.mentioned) and not reply.addressed and not cues.personas_named(reply, members)
    return to_a_teammate or cues.is_thanks(reply, members)
