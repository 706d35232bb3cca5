"""Who may sit on a panel: two or three researchers, one a contrarian, and a facilitator who does not research."""

import re
from collections.abc import Sequence

from panel_agents import guests
from panel_agents.log import Seat
from panel_agents.personas import Members
from panel_agents.transcript import one_line

FEWEST_RESEARCHERS = 2
MOST_RESEARCHERS = 3
_NO_FACILITATOR = "No persona can facilitate. Set `facilitates: true` in a persona's file."

_GUEST = 'For a guest, describe one in quotes: `--with dmitri,"a tax lawyer"`.'


class SeatingError(Exception):
    """The message names the fix."""


def chosen_researchers(names: Sequence[str], members: Members, has_guest: bool = False) -> tuple[str, ...]:
    """Checks the names that an asker gave with `with`."""
    known = {name.lower(): key for key, persona in members.items() for name in (persona.name, key)}
    for name in names:
        if name.lower() not in known:
            raise SeatingError(f"There is no persona called “{name}”. Choose from {', '.join(members)}. {_GUEST}")
    keys = tuple(dict.fromkeys(known[name.lower()] for name in names))
    if len(keys) + has_guest > MOST_RESEARCHERS or (len(keys) < FEWEST_RESEARCHERS and not has_guest):
        raise SeatingError("A panel has two or three researchers. Name them like this: `--with dmitri,kai`.")
    if not _facilitators(members, ()):
        raise SeatingError(_NO_FACILITATOR)
    if not _facilitators(members, keys):
        raise SeatingError(f"Someone has to facilitate. Leave out one of {', '.join(_facilitators(members, ()))}.")
    return keys


def seat(
    proposed: Sequence[Seat], facilitator: str, fixed: Sequence[str], members: Members
) -> tuple[tuple[Seat, ...], str]:
    """Makes a model's proposal lawful, changing as little as it can. Returns the speaking order and the facilitator."""
    proposals = {choice.persona: choice for choice in proposed if choice.persona in members}
    candidates = _facilitators(members, fixed)
    if not candidates:
        raise SeatingError(_NO_FACILITATOR)
    if facilitator not in candidates:
        facilitator = min(candidates, key=lambda key: key in proposals)
    keys = [key for key in fixed if key in members]
    if len(keys) < FEWEST_RESEARCHERS:  # none were fixed, or a persona's file has gone since
        keys = _balanced(_first_choices(keys, list(proposals), members), facilitator, members)

    def contrariness(key: str) -> tuple[bool, int]:
        allies = sum(members[other].camp == members[key].camp for other in keys)
        return key in proposals and proposals[key].contrarian, -allies

    contrarian = max(reversed(keys), key=contrariness)
    briefs = {key: _clause(choice.brief, members[key].name) for key, choice in proposals.items()}
    seats = [
        Seat(key, briefs.get(key) or f"will start from {members[key].starts_from}", key == contrarian) for key in keys
    ]
    return tuple(sorted(seats, key=lambda chosen: -members[chosen.persona].grounding)), facilitator


def _first_choices(fixed: list[str], proposed: list[str], members: Members) -> list[str]:
    """A guest keeps its seat, and the model's proposal fills the others."""
    if any(members[key].camp == guests.CAMP for key in fixed):
        return list(dict.fromkeys([*fixed, *proposed]))
    return fixed or proposed


def _clause(brief: str, name: str) -> str:
    """A brief is set after the name, and inside sentences of ours."""
    return re.sub(rf"^{re.escape(name)}[ :—–-]+", "", one_line(brief), flags=re.I).rstrip(".。")


def _facilitators(members: Members, researching: Sequence[str]) -> list[str]:
    return [key for key, persona in members.items() if persona.facilitates and key not in researching]


def _balanced(proposed: list[str], facilitator: str, members: Members) -> list[str]:
    others = sorted((key for key in members if key not in proposed), key=lambda key: -members[key].grounding)
    pool = [key for key in [*proposed, *others] if key != facilitator]
    keys = [key for key in pool if key in proposed][:MOST_RESEARCHERS] or pool[:1]
    if len({members[key].camp for key in keys}) == 1:
        outsiders = [key for key in pool if members[key].camp != members[keys[0]].camp]
        keys = [*keys[: MOST_RESEARCHERS - 1], (outsiders or [key for key in pool if key not in keys])[0]]
    return keys
