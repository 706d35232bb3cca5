"""Whom a waiting panel hears, and when it goes on."""

from dataclasses import dataclass

from panel_agents import cues
from panel_agents.log import Heard, Held, PausePosted, Reminded, Researched, Routed, Spoke, Teammate
from panel_agents.panel import Panel, Phase
from panel_agents.steps import Hold, Plan, Remind, Route

HOUR = 3600
DAY = 24 * HOUR
MOST_WINDOWS = 5
STALE_AFTER = 7 * DAY


@dataclass(frozen=True)
class Gate:
    """Keeps a pause open until these people have spoken, this time has come, or a keeper says to go on."""

    people: tuple[Teammate, ...]
    until: float | None
    keepers: tuple[Teammate, ...]

    def is_shut(self, now: float) -> bool:
        return self.until is None or now < self.until


def during_pause(panel: Panel, now: float, window: float) -> Plan:
    posted = panel.last(PausePosted)
    if not posted:
        return Plan()
    holds = {entry.reply for entry in panel.all(Held)}
    replies = {}  # a wish to wait that says more than that is still owed an answer
    for position, reply in panel.unanswered.items():
        if not cues.asks_to_hold(reply.text):
            replies[position] = reply
        elif position not in holds:
            return Plan((Hold(position),))

    gate, opened_by = gate_of(panel, now)
    is_shut = gate is not None and gate.is_shut(now)
    if replies and not is_shut:
        return _after_gate(replies, opened_by, gate, now, window)

    times = [gate.until] if gate and gate.until and is_shut else []
    if not panel.last(Reminded):
        if now >= posted.at + DAY:
            return Plan((Remind(),))
        times.append(posted.at + DAY)
    return Plan(due=min(times, default=None))


def after_quiet(replies: dict[int, Heard], now: float, window: float, start: float = 0) -> Plan:
    """Takes up the replies after one window of quiet, and at the latest five windows after the first (or `start`)."""
    if not replies:
        return Plan()
    times = [reply.at for reply in replies.values()]
    due = min(max(times) + window, max(min(times), start) + MOST_WINDOWS * window)
    if now < due:
        return Plan(due=due, gathering=True)
    return Plan((Route(tuple(position for position, reply in replies.items() if reply.at <= due)),))


def gate_of(panel: Panel, now: float) -> tuple[Gate | None, Heard | None]:
    """The gate that no reply has opened yet, or else the reply that opened it."""
    wait, posted, asker = panel.asked.wait, panel.last(PausePosted), panel.asked.asker
    until = (posted.at if posted else now) + wait.seconds if wait and wait.seconds else None
    gate = Gate(wait.people, until, (asker,)) if wait else None
    opened_by = None
    holds = {entry.reply for entry in panel.all(Held)}
    for position, reply in panel.unanswered.items():
        if position in holds:
            people = tuple(dict.fromkeys([*(gate.people if gate else ()), *reply.mentioned]))
            keepers = tuple(dict.fromkeys([*(gate.keepers if gate else (asker,)), reply.author]))
            gate, opened_by = Gate(people, until if until and until > reply.at else None, keepers), None
        elif gate:
            missing = tuple(person for person in gate.people if person.id != reply.author.id)
            is_keeper = reply.author.id in {keeper.id for keeper in gate.keepers}
            if (gate.people and not missing) or (is_keeper and cues.says_go_on(reply.text)):
                gate, opened_by = None, reply
            else:
                gate = Gate(missing, gate.until, gate.keepers)
    return gate, opened_by


def wish_to_wait(panel: Panel, positions: tuple[int, ...]) -> int | None:
    """Which of these replies asks to wait, once a model has read them so. None if the wish has been met already."""
    heard = panel.positions(Heard)
    likely = [position for position in positions if cues.speaks_of_waiting(heard[position].text)]
    wish = (likely or positions)[-1]
    gate, opened_by = gate_of(panel, heard[wish].at)
    # On its own, the reply that would end a wait may be someone asking for more time.
    is_waited_out = (gate and gate.is_shut(heard[wish].at)) or (opened_by and len(positions) > 1)
    told_to_go_on = any(cues.says_go_on(heard[position].text) for position in positions if position >= wish)
    return None if is_waited_out or told_to_go_on else wish


def holds_the_floor(panel: Panel, now: float) -> bool:
    """Whether a panel in a shared channel still hears what is not addressed to it."""
    if panel.phase in (Phase.PAUSED, Phase.ASKING):
        began = panel.last(PausePosted) or panel.last(Spoke) or panel.framed
        return now < began.at + HOUR
    return panel.phase in (Phase.PREPARING, Phase.RESEARCHING, Phase.TALKING)


def is_fresh(panel: Panel, now: float) -> bool:
    """Whether a bare mention of the bot is still likely to be about a closed panel."""
    turn = panel.last(Spoke)
    return turn is not None and now < turn.at + HOUR


def stale_days(panel: Panel, now: float) -> int:
    """The age of the research, if a panel that is about to resume should say it; else 0."""
    research = panel.last(Researched)
    since = panel.last(Spoke) if panel.last(Routed) else research
    return int((now - research.at) // DAY) if research and since and now - since.at >= STALE_AFTER else 0


def _after_gate(
    replies: dict[int, Heard], opened_by: Heard | None, gate: Gate | None, now: float, window: float
) -> Plan:
    opened_at = opened_by.at if opened_by else (gate and gate.until) or 0
    told_to_go_on = opened_by is not None and cues.says_go_on(opened_by.text)
    return after_quiet(replies, now, 0 if told_to_go_on else window, opened_at)
