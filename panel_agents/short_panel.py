"""A small model's panel. It is slow and judges poorly, so code frames the question and it only speaks."""

import re
from dataclasses import replace

from panel_agents import cues, guests
from panel_agents.drift import needs_weighing
from panel_agents.log import LONGEST_FRAMED_QUESTION, Asked, Call, Framed, Guest, Heard, Part, Seat
from panel_agents.overlap import key_words
from panel_agents.panel import Panel
from panel_agents.personas import Members, Persona
from panel_agents.routing import is_bare_go_on, replies_for
from panel_agents.seating import FEWEST_RESEARCHERS, MOST_RESEARCHERS, seat
from panel_agents.sides import sides_of
from panel_agents.steps import Speak
from panel_agents.transcript import clipped, listed, one_line

SENTENCES = {
    Part.COLD_OPEN: (2, 2),
    Part.TURN: (3, 4),
    Part.INTERJECTION: (1, 1),
    Part.PAUSE: (2, 2),
    Part.PROBE: (2, 3),
    Part.BRING_IN: (2, 3),
    Part.REFRAME: (2, 2),
    Part.REACTION: (2, 2),
}
_NO_NEW_REASON = "That gives me no new reason"
_ENGLISH = re.compile(r"\b(?:the|should|we|our|or|is|how|what|which|why|to|vs)\b", re.I)


def frame(asked: Asked, members: Members, conversation: str, guest: Guest | None) -> Framed:
    """Seats two researchers, or three for three options, and gives each a different side."""
    question = clipped(one_line(asked.question), LONGEST_FRAMED_QUESTION)
    options, fixed = options_in(question), asked.researchers
    words = set(key_words(question))
    ranked = sorted(members.values(), key=lambda persona: (-_fit(persona, words), -persona.grounding))
    proposed = _of_two_camps([each for each in ranked if not each.facilitates], max(len(options), FEWEST_RESEARCHERS))
    if guest:
        persona = guests.persona_of(guest)
        members, fixed, proposed = members | {persona.key: persona}, (*fixed, persona.key), proposed[:-1]
    host = next((each.key for each in ranked if each.facilitates), "")
    seats, host = seat([Seat(key, "") for key in proposed], host, fixed, members)
    seats, mode = with_sides(seats, question), cues.mode_in(asked.question)
    return Framed(question, "", conversation, mode, seats, host, options=options, guest=guest, is_short=True)


def options_in(question: str) -> tuple[str, ...]:
    return tuple(side.option for side in sides_of(question) if side.option)[:MOST_RESEARCHERS]


def with_sides(seats: tuple[Seat, ...], question: str) -> tuple[Seat, ...]:
    return tuple(
        replace(each, brief=side.brief, contrarian=number == 1, opening=side.opening)
        for number, (each, side) in enumerate(zip(seats, sides_of(question), strict=False))
    )


def opening_of(panel: Panel, step: Speak, members: Members) -> str:
    """The first words of a turn. Once it has written them, a small model goes on to speak, and does not recite."""
    if not is_english(panel):
        return ""
    replies = replies_for(panel, step.round, step.persona) if step.round else []
    is_challenged = bool(replies) and needs_weighing(panel, Call(step.persona, step.part))
    if is_challenged and all(cues.only_pushes_back(reply, members) for reply in replies):
        return _holding(panel, step.persona)
    match step.part:
        case Part.COLD_OPEN:
            return "The hard part of this question is"
        case Part.TURN:
            return next(each.opening for each in panel.framed.seats if each.persona == step.persona)
        case Part.PAUSE:
            return f"{listed([turn.name for turn in panel.said(Part.TURN)])} disagree about whether"
        case Part.REACTION if not panel.closing and all(_tells(panel, reply, members) for reply in replies):
            return "What you describe is a reason to"
        case Part.REFRAME:
            return "The real question is"
        case _:
            return ""


def is_english(panel: Panel) -> bool:
    """The words that code puts in a model's mouth are English."""
    return _ENGLISH.search(panel.question) is not None


def is_yes_or_no(panel: Panel) -> bool:
    """Whether the first researcher argued for yes, and the second for no."""
    return panel.framed.is_short and panel.framed.options == ("Yes", "No")


def choice_pattern(panel: Panel) -> str:
    """How a recommendation begins, as a regular expression. Left free, a small model may only repeat the question."""
    if not is_english(panel):
        return ""
    start = "(Yes|No), the team should" if is_yes_or_no(panel) else "The team should"
    return f"^{start} [^?]+$"


def _holding(panel: Panel, persona: str) -> str:
    """Left to itself, it gives way to insistence. It is held to its side, unless an answer since may have moved it."""
    side = next((each.opening for each in panel.framed.seats if each.persona == persona), "")
    is_unmoved = all(turn.text.startswith(_NO_NEW_REASON) for turn in panel.said_by(persona)[1:])
    if side and is_unmoved:
        return f"{_NO_NEW_REASON}, so I say again — {side[0].lower()}{side[1:]}"
    return f"{_NO_NEW_REASON}, so I still think that the team should"


def _tells(panel: Panel, reply: Heard, members: Members) -> bool:
    """Whether a reply may say something of the team's situation."""
    return not (cues.has_question(reply.text) or is_bare_go_on(panel, reply) or cues.only_pushes_back(reply, members))


def _fit(persona: Persona, words: set[str]) -> int:
    """Its job counts for more than a word somewhere in its definition."""
    job, definition = key_words(f"{persona.role} {persona.starts_from}"), key_words(persona.definition)
    return 3 * len(words.intersection(job)) + len(words.intersection(definition))


def _of_two_camps(ranked: list[Persona], count: int) -> list[str]:
    outsider = [each for each in ranked if each.camp != ranked[0].camp][:1]
    return list(dict.fromkeys(each.key for each in [*ranked[:1], *outsider, *ranked]))[:count]
