"""Calls that are no persona's: reading what the team wants, weighing a challenge, and auditing an answer."""

from pydantic import BaseModel, Field

from panel_agents import cues, pause, stances
from panel_agents.anonymity import anonymised, as_one_voice, distinct
from panel_agents.drift import rounds_since_closing, writes_closing
from panel_agents.log import (
    RESEARCHERS_PARTS,
    STANDS,
    Audited,
    FinalStance,
    FindingsShared,
    Heard,
    Intent,
    Routed,
    Spoke,
    Verdict,
    Weighed,
)
from panel_agents.routing import Reading, intents, is_bare_go_on
from panel_agents.tasks.prompting import Setting
from panel_agents.tasks.restating import restating_task
from panel_agents.tasks.task import MalformedError, Task, about, full_schema_of, parse, schema_of
from panel_agents.transcript import discussion, latest_replies, one_line, quoted


class Routing(BaseModel):
    intent: str
    persona: str
    is_question: bool = Field(default=False, description="Whether they ask the panel something and await its answer.")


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
        return Reading(Intent(answer.intent), answer.persona.lower(), answer.is_question)

    presence = dict.fromkeys(panel.room, "in the room") | {panel.framed.facilitator: "facilitating"}
    roster = "\n".join(
        f"- {key}: {persona.role}, {presence.get(key, 'absent')}" for key, persona in setting.members.items()
    )
    replies = [reply for reply in panel.replies_at(positions) if not reply.button]
    task = setting.render(
        "route",
        question=panel.question,
        roster=roster,
        more=setting.render("route-after-closing" if panel.closing else "route-at-pause"),
        replies=latest_replies(replies, _room_for_replies(setting)),
    )
    heard = discussion(panel, min(setting.profile.prompt_chars // 2, 20_000))
    schema = full_schema_of(Routing, {"intent": allowed, "persona": ["none", *setting.members]})
    return Task("route", setting.neutral_prompt(*heard, task), read, fast=True, max_tokens=100, schema=schema)


def reply_restating_task(setting: Setting, positions: tuple[int, ...]) -> Task[str]:
    text = _words(setting, positions)[-_room_for_replies(setting) :]
    return restating_task(setting.identity, setting.panel.question, text, setting.images)


def challenges(setting: Setting, round: int, persona: str) -> list[str]:
    """What each person put to this persona, with no sign of who they are. People who say the same count once."""
    panel = setting.panel
    # A closing and a final stance answer for all that has been said since the last closing, to whomever.
    hears_all = writes_closing(panel, round, persona) or persona in stances.voters(panel, round)
    rounds = rounds_since_closing(panel, round) if hears_all else [round]
    said = []
    for positions in (each for number in rounds for each in panel.by_author(panel.positions(Routed)[number].replies)):
        understood = panel.understood.get(positions)
        named = {key for reply in panel.replies_at(positions) for key in cues.personas_named(reply, setting.members)}
        if (understood and understood.intent in pause.CHATTER) or not (hears_all or persona in named or not named):
            continue
        if understood and understood.point is not None:
            said.append(anonymised(understood.point, _persona_names(setting), is_restated=True))
        else:
            said.append(_stripped(setting, _words(setting, positions)[-_room_for_replies(setting) :]))
    return distinct(said)


def weighing_task(setting: Setting, round: int, persona: str, challenge: str | None = None) -> Task[Weighed]:
    """Sets the position beside one of the `challenges`, or else beside all of them as one."""

    def read(text: str) -> Weighed:
        answer = parse(Weighing, text)
        return Weighed(round, persona, answer.verdict, one_line(answer.point))

    challenge = challenge or as_one_voice(challenges(setting, round, persona))[-_room_for_replies(setting) :]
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


def stance_audit_task(setting: Setting, round: int, persona: str) -> Task[Audited]:
    """A final stance may rightly follow what the other researchers showed, so the auditor is given that too."""
    panel = setting.panel

    def read(text: str) -> Audited:
        return Audited(round, persona, parse(Comparison, text).changed)

    others = [turn for turn in panel.said(*RESEARCHERS_PARTS) if turn.persona != persona and turn.round <= round]
    found = [finding.claim for each in panel.all(FindingsShared) for one in each.unspoken for finding in one.findings]
    evidence = "\n\n".join([*(turn.text for turn in others), *found])[-_room_for_replies(setting) :]
    after = next(stance.text for stance in stances.stances_in(panel, round) if stance.persona == persona)
    answers = [turn.text for turn in panel.said_in(round) if turn.persona == persona]
    texts = {
        "before": "\n\n".join([_position(setting, round, persona), *answers]),
        "after": after,
        "evidence": evidence,
    }
    slots = {name: quoted(_stripped(setting, text)) for name, text in texts.items()}
    task = setting.render("audit-stance", question=_stripped(setting, panel.question), **slots)
    return Task("audit", setting.neutral_prompt(task), read, fast=True, max_tokens=50, schema=schema_of(Comparison))


def _room_for_replies(setting: Setting) -> int:
    """A pause that is held open can gather any number."""
    return min(setting.profile.prompt_chars // 4, 20_000)


def _words(setting: Setting, positions: tuple[int, ...]) -> str:
    """With the text of their files. The typed words come last, where a cut from the front spares them."""
    replies = [reply for reply in setting.panel.replies_at(positions) if not is_bare_go_on(setting.panel, reply)]
    return "\n\n".join(part for reply in replies for part in (reply.shown, reply.text) if part)


def _position(setting: Setting, round: int, persona: str) -> str:
    """Its latest words on the question."""
    panel = setting.panel
    said: dict[int, Spoke | FinalStance] = {
        at: turn for at, turn in panel.positions(Spoke).items() if turn.part in STANDS
    }
    said |= panel.positions(FinalStance)
    own = [each.text for _, each in sorted(said.items()) if each.persona == persona and each.round < round]
    return "\n\n".join(list(filter(None, own))[-setting.fit(2, 1) :])


def _stripped(setting: Setting, text: str) -> str:
    panel = setting.panel
    people = [panel.asked.asker, *(person for heard in panel.all(Heard) for person in (heard.author, *heard.mentioned))]
    return anonymised(text, [*{person.name for person in people}, *_persona_names(setting)])


def _persona_names(setting: Setting) -> list[str]:
    return [name for key, persona in setting.members.items() for name in (key, persona.name)]
