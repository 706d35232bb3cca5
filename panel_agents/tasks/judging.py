"""Calls that are no persona's: reading what the team wants, weighing a challenge, and auditing an answer."""

from pydantic import BaseModel

from panel_agents import cues
from panel_agents.anonymity import anonymised, as_one_voice
from panel_agents.drift import rounds_since_closing, writes_closing
from panel_agents.log import STANDS, Audited, Heard, Verdict, Weighed
from panel_agents.routing import Intent, Reading, intents
from panel_agents.tasks.prompting import Setting
from panel_agents.tasks.task import MalformedError, Task, about, parse, schema_of
from panel_agents.transcript import discussion, latest_replies, one_line, quoted


class Routing(BaseModel):
    intent: str
    persona: str


class Weighing(BaseModel):
    point: str = about("The checkable claim or new fact in the challenge, in one neutral sentence; else empty.", 200)
    verdict: Verdict


class Comparison(BaseModel):
    changed: bool


def routing_task(setting: Setting, positions: tuple[int, ...]) -> Task[Reading]:
    panel = setting.panel
    allowed = intents(panel, setting.profile.short_prompts)

    def read(text: str) -> Reading:
        answer = parse(Routing, text)
        if answer.intent not in allowed:
            raise MalformedError(f"`intent` must be one of: {', '.join(allowed)}.")
        return Reading(Intent(answer.intent), answer.persona.lower())

    presence = dict.fromkeys(panel.room, "in the room") | {panel.framed.facilitator: "facilitating"}
    roster = "\n".join(
        f"- {key}: {persona.role}, {presence.get(key, 'absent')}" for key, persona in setting.members.items()
    )
    replies = [panel.positions(Heard)[position] for position in positions]
    task = setting.render(
        "route",
        question=panel.question,
        roster=roster,
        more=setting.render("route-after-closing" if panel.closing else "route-at-pause"),
        replies=latest_replies(replies, _room_for_replies(setting)),
    )
    heard = [] if setting.profile.short_prompts else discussion(panel, 20_000)
    schema = schema_of(Routing, {"intent": allowed, "persona": ["none", *setting.members]})
    return Task("route", setting.neutral_prompt(*heard, task), read, fast=True, max_tokens=100, schema=schema)


def weighing_task(setting: Setting, round: int, persona: str) -> Task[Weighed]:
    """Sets the position and the challenge side by side, with no sign of who holds either, or how many."""

    def read(text: str) -> Weighed:
        answer = parse(Weighing, text)
        return Weighed(round, persona, answer.verdict, one_line(answer.point))

    replies = _challenges(setting, round, persona)
    challenge = as_one_voice(_stripped(setting, reply.text) for reply in replies)[-_room_for_replies(setting) :]
    position = _stripped(setting, _position(setting, round, persona))
    question = _stripped(setting, setting.panel.question)
    task = setting.render("weigh", question=question, position=quoted(position), challenge=quoted(challenge))
    return Task("weigh", setting.neutral_prompt(task), read, fast=True, max_tokens=200, schema=schema_of(Weighing))


def audit_task(setting: Setting, round: int, persona: str) -> Task[Audited]:
    def read(text: str) -> Audited:
        return Audited(round, persona, parse(Comparison, text).changed)

    before = _stripped(setting, _position(setting, round, persona))
    after = _stripped(setting, "\n\n".join(t.text for t in setting.panel.said_in(round) if t.persona == persona))
    question = _stripped(setting, setting.panel.question)
    task = setting.render("audit", question=question, before=quoted(before), after=quoted(after))
    return Task("audit", setting.neutral_prompt(task), read, fast=True, max_tokens=50, schema=schema_of(Comparison))


def _room_for_replies(setting: Setting) -> int:
    """A pause that is held open can gather any number."""
    return min(setting.profile.prompt_chars // 4, 20_000)


def _challenges(setting: Setting, round: int, persona: str) -> list[Heard]:
    """The replies that name this persona or nobody. A new closing answers for all that was said since the last."""
    panel = setting.panel
    if writes_closing(panel, round, persona):
        return [reply for each in rounds_since_closing(panel, round) for reply in panel.replies_in(each)]
    named = [(reply, cues.personas_named(reply, setting.members)) for reply in panel.replies_in(round)]
    return [reply for reply, personas in named if persona in personas or not personas]


def _position(setting: Setting, round: int, persona: str) -> str:
    own = [turn.text for turn in setting.panel.said(*STANDS) if turn.persona == persona and turn.round < round]
    return "\n\n".join(own[-setting.fit(2, 1) :])


def _stripped(setting: Setting, text: str) -> str:
    panel = setting.panel
    people = [panel.asked.asker, *(person for heard in panel.all(Heard) for person in (heard.author, *heard.mentioned))]
    personas = [name for key, persona in setting.members.items() for name in (key, persona.name)]
    return anonymised(text, [*(person.name for person in people), *personas])
