"""Everything that the bot says in its own voice around a panel."""

from collections.abc import Sequence

from bot.conversation.small_print import linked as linked
from bot.conversation.small_print import quote as quote
from bot.conversation.small_print import source_notes
from bot.ports.events import Place
from bot.ports.posts import Post
from panel_agents.log import Announced, Spoke
from panel_agents.memory import Record
from panel_agents.panel import Panel, Phase
from panel_agents.pause import Gate
from panel_agents.personas import Members
from panel_agents.transcript import clipped, listed, one_line, plain_name

INVITATION = (
    "Push back on any of this, ask to hear from someone who wasn't in the room, or pick a thread to go deeper on."
)
MODE_QUESTION = (
    "Before I spin this up — do you want me to land a recommendation, or map out the perspectives without choosing?"
)
FROM_EXPERIENCE = "Speaking from experience, with no source checked"
QUESTION_IN_OPENING = 900
_UNITS = (("day", 86_400, 2, "hour", 24), ("hour", 3600, 1.5, "minute", 60), ("minute", 60, 1.5, "", 1))
_STATUS = {
    Phase.ASKING: "Waiting to hear whether you want a recommendation or a map",
    Phase.PAUSED: "Paused for the team's reply",
    Phase.CLOSED: "Closed",
    Phase.STOPPED: "Stopped",
}


def status(panel: Panel) -> str:
    if panel.phase is Phase.FAILED and panel.failure:
        return f"Interrupted: {clipped(one_line(panel.failure.cause), 300)}"
    return "Closed" if panel.closing else _STATUS.get(panel.phase, "In session")


def opening(panel: Panel, records: Sequence[Record], note: str = "") -> Post:
    asked = panel.asked
    lines = [
        f"**{plain_name(asked.asker.name)}** asks the panel:\n{quote(clipped(asked.question, QUESTION_IN_OPENING))}"
    ]
    if closing := next((record for record in reversed(records) if not record.author), None):
        lines.append(f"**Outcome:** {linked(clipped(closing.text, 250), 'closing', closing.link)}")
    if decision := next((record for record in reversed(records) if record.author), None):
        lines.append(f"**Decided by {plain_name(decision.author)}:** {clipped(one_line(decision.text), 250)}")
    return Post("\n\n".join(lines), footer=note or status(panel))


def setup(panel: Panel, members: Members) -> str:
    return f"**Question:** {panel.question}\n\n**Panel:**\n{seats(panel, members)}"


def seats(panel: Panel, members: Members) -> str:
    framed = panel.framed
    lines = [
        f"- **{_name(members, seat.persona)}**{' (contrarian)' if seat.contrarian else ''} — {seat.brief}"
        for seat in framed.seats
    ]
    host = f"- **{_name(members, framed.facilitator)}** (facilitating) — will frame, guide and land the discussion"
    return "\n".join([*lines, host])


def progress(panel: Panel, members: Members) -> Post | None:
    if not panel.last(Announced):
        return None
    working = [_name(members, persona) for persona in panel.researchers if persona not in panel.findings]
    if working and panel.phase is Phase.RESEARCHING:
        return Post(f"Still researching: {listed(working)}…", unfinished=True)
    done = [_name(members, seat.persona) for seat in panel.framed.seats if seat.persona in panel.findings]
    return Post(f"Research is in from {listed(done)}." if done else "No research came in.")


def dropped(panel: Panel, members: Members) -> str:
    by_cause: dict[str, list[str]] = {}
    for persona, cause in panel.dropped.items():
        by_cause.setdefault(cause, []).append(_name(members, persona))
    return " ".join(f"{listed(names)} could not finish researching. {cause}" for cause, names in by_cause.items())


def interrupted(cause: str) -> str:
    return f"The panel is interrupted. {cause} Say `retry` to go on from the last finished turn."


def stale(days: int) -> str:
    return f"This panel's research is {days} days old. Things may have changed since."


def how_to_reply(place: Place, gate: Gate | None, window: float, now: float) -> str:
    where = "Reply in this thread" if place.thread else "Reply here"
    if not (place.thread or place.direct):
        where += " (after an hour, mention me)"
    if gate:
        return f"{where}. {what_ends(gate, now)}"
    when = f"{duration(window)} after the last reply" if window else "at the first reply"
    return f"{where}; anyone can. The panel goes on {when}, or waits if you say “hold on”."


def what_ends(gate: Gate, now: float) -> str:
    people = [plain_name(person.name) for person in gate.people]
    ends = [
        f"when {listed(people)} {'has' if len(people) == 1 else 'have'} replied" if people else "",
        f"in {duration(gate.until - now)}" if gate.until and gate.until > now else "",
        f"when {listed([plain_name(keeper.name) for keeper in gate.keepers], 'or')} says “go on”",
    ]
    return f"The panel goes on {', or '.join(filter(None, ends))}."


def small_print(turn: Spoke, is_unsourced: bool, unverified: Sequence[str]) -> list[str]:
    return [*([FROM_EXPERIENCE] if is_unsourced and not turn.sources else []), *source_notes(turn.sources, unverified)]


def duration(seconds: float) -> str:
    """In two units where one would mislead, as 2 days would for 60 hours."""
    for unit, size, from_count, smaller, parts in _UNITS:
        if seconds >= size * from_count:
            whole, rest = divmod(round(seconds / size * parts), parts)
            return " ".join(f"{n} {name}{'s' * (n != 1)}" for n, name in ((whole, unit), (rest, smaller)) if n)
    return "1 second" if seconds == 1 else f"{round(seconds, 1):g} seconds"


def _name(members: Members, persona: str) -> str:
    return members[persona].name if persona in members else persona.title()
