"""What a panel's log amounts to. Every answer here is read off the entries; none is stored."""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum, auto
from functools import cached_property
from typing import Any, TypeVar

from panel_agents.log import (
    Asked,
    Entry,
    Failed,
    Framed,
    Heard,
    Mode,
    ModeAsked,
    ModeChosen,
    Part,
    PausePosted,
    Researched,
    ResearchFailed,
    Retried,
    Routed,
    Spoke,
    Stopped,
)

E = TypeVar("E", bound=Entry)


class Phase(StrEnum):
    PREPARING = auto()
    ASKING = auto()  # for the mode
    RESEARCHING = auto()
    TALKING = auto()
    PAUSED = auto()
    CLOSED = auto()
    FAILED = auto()
    STOPPED = auto()


OPEN_PHASES = tuple(phase for phase in Phase if phase not in (Phase.CLOSED, Phase.STOPPED))


class Panel:
    def __init__(self, log: Sequence[Entry]) -> None:
        self.log = log
        self._by_kind: dict[type, dict[int, Any]] = defaultdict(dict)
        for position, entry in enumerate(log):
            self._by_kind[type(entry)][position] = entry

    def positions(self, kind: type[E]) -> dict[int, E]:
        return self._by_kind[kind]

    def all(self, kind: type[E]) -> list[E]:
        return list(self.positions(kind).values())

    def last(self, kind: type[E]) -> E | None:
        return next(reversed(self.positions(kind).values()), None)

    def said(self, *parts: Part) -> list[Spoke]:
        return [turn for turn in self.all(Spoke) if turn.part in parts]

    def said_by(self, persona: str) -> list[Spoke]:
        return [turn for turn in self.all(Spoke) if turn.persona == persona]

    def said_in(self, round: int) -> list[Spoke]:
        return self._turns_by_round.get(round, [])

    @cached_property
    def _turns_by_round(self) -> dict[int, list[Spoke]]:
        turns = defaultdict(list)
        for turn in self.all(Spoke):
            turns[turn.round].append(turn)
        return turns

    @property
    def asked(self) -> Asked:
        return self.all(Asked)[0]

    @property
    def framed(self) -> Framed:
        return self.all(Framed)[0]

    @property
    def question(self) -> str:
        return (self.last(Framed) or self.asked).question

    @property
    def mode(self) -> Mode | None:
        choices: list[Asked | Framed | ModeChosen | Routed]
        choices = [*self.all(Framed), self.asked, *self.all(ModeChosen), *self.all(Routed)]
        return next((choice.mode for choice in reversed(choices) if choice.mode), None)

    @cached_property
    def findings(self) -> dict[str, Researched]:
        return {entry.persona: entry for entry in self.all(Researched)}

    @cached_property
    def dropped(self) -> dict[str, str]:
        """Researchers who failed, with the cause. A retry before the cold open gives them another chance."""
        opened = min(self.positions(Spoke), default=len(self.log))
        retried = max((position for position in self.positions(Retried) if position < opened), default=0)
        failures = self.positions(ResearchFailed)
        return {entry.persona: entry.cause for position, entry in failures.items() if position > retried}

    @property
    def researchers(self) -> tuple[str, ...]:
        """Those still seated, in speaking order."""
        return tuple(seat.persona for seat in self.framed.seats if seat.persona not in self.dropped)

    @property
    def room(self) -> tuple[str, ...]:
        """Everyone who has a seat or has been brought in."""
        if not self.last(Framed):
            return ()
        guests = [turn.persona for turn in self.said(Part.BRING_IN)]
        return tuple(dict.fromkeys([*self.researchers, *guests, self.framed.facilitator]))

    @property
    def closing(self) -> Spoke | None:
        return next(reversed(self.said(Part.CLOSING)), None)

    @property
    def failure(self) -> Failed | None:
        retried = max(self.positions(Retried), default=0)
        return self.last(Failed) if max(self.positions(Failed), default=0) > retried else None

    @cached_property
    def unanswered(self) -> dict[int, Heard]:
        """What people have said since the pause was posted, and that no round has taken up or closing heard."""
        pause = self.last(PausePosted)
        if not pause:
            return {}
        routed = self.last(Routed)
        start = max(max(routed.replies) + 1 if routed else 0, self.closing.knew if self.closing else 0)
        heard = self.positions(Heard).items()
        return {position: reply for position, reply in heard if position >= start and reply.sent_at > pause.sent_at}

    def replies_in(self, round: int) -> list[Heard]:
        return self.replies_at(self.positions(Routed)[round].replies)

    def replies_at(self, positions: Sequence[int]) -> list[Heard]:
        """Without any that have been deleted since."""
        heard = self.positions(Heard)
        return [heard[position] for position in positions if position in heard]

    @property
    def phase(self) -> Phase:
        if self.last(Stopped):
            return Phase.STOPPED
        if self.failure:
            return Phase.FAILED
        if self.closing:
            return Phase.CLOSED
        if self.said(Part.PAUSE) and not self.last(Routed):
            return Phase.PAUSED
        if self.last(Spoke):
            return Phase.TALKING
        if self.last(ModeAsked) and not self.mode:
            return Phase.ASKING
        return Phase.RESEARCHING if self.last(Framed) else Phase.PREPARING
