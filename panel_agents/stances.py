"""What the researchers still owe the team: the findings that they did not speak, and their final stances."""

from collections.abc import Collection

from panel_agents.log import FinalStance, Mode, Part, Routed, Spoke, Unspoken
from panel_agents.panel import Panel

LONGEST_STANCE = 15  # words


def unspoken(panel: Panel) -> tuple[Unspoken, ...]:
    left = []
    for turn in panel.said(Part.TURN):
        findings = tuple(
            finding
            for index, finding in enumerate(panel.findings[turn.persona].findings)
            if index not in turn.voiced or not _cites_any(turn, [source.reference for source in finding.sources])
        )
        left += [Unspoken(turn.persona, turn.name, findings)] if findings else []
    return tuple(left)


def voters(panel: Panel, round: int) -> tuple[str, ...]:
    """Who gives a final stance in the round that is under way. A Space Map takes no vote."""
    recommends = panel.positions(Routed)[round].closes and panel.mode is Mode.DECIDE
    return panel.researchers if recommends and panel.framed.is_full else ()


def stances_in(panel: Panel, round: int) -> list[FinalStance]:
    """In speaking order, whatever order they came in."""
    taken = {stance.persona: stance for stance in panel.all(FinalStance) if stance.round == round}
    return [taken[persona] for persona in panel.researchers if persona in taken]


def dissenters(panel: Panel, round: int, chosen: str, named: Collection[str]) -> tuple[str, ...]:
    """Code compares the options. Only where none of them was chosen does it take those whom the facilitator `named`."""
    stances = [stance for stance in stances_in(panel, round) if stance.text]
    return tuple(each.persona for each in stances if (each.option != chosen if chosen else each.persona in named))


def _cites_any(turn: Spoke, references: list[str]) -> bool:
    """A finding has been spoken only if its evidence was shown, whatever the speaker says."""
    return not references or any(source.reference in references for source in turn.sources)
