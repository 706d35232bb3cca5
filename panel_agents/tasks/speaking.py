"""One spoken turn, by a researcher, a guest or the facilitator. What the model writes is posted as it is."""

from dataclasses import dataclass

from pydantic import BaseModel, Field

from panel_agents.citations import Ledger, references_in
from panel_agents.log import Part, Source
from panel_agents.memory import Memory
from panel_agents.panel import Panel
from panel_agents.personas import Persona
from panel_agents.steps import Speak
from panel_agents.tasks.prompting import Setting
from panel_agents.tasks.research import insist_on_opened
from panel_agents.tasks.task import MalformedError, Task, parse, prose, schema_of
from panel_agents.transcript import aloud, block, has_label, latest_replies, listed

SENTENCES = {
    Part.COLD_OPEN: (3, 5),
    Part.TURN: (4, 7),
    Part.INTERJECTION: (1, 3),
    Part.PAUSE: (4, 6),
    Part.PROBE: (4, 6),
    Part.BRING_IN: (4, 6),
    Part.REFRAME: (2, 4),
    Part.REACTION: (2, 4),
}


@dataclass(frozen=True)
class Speech:
    text: str
    sources: tuple[Source, ...] = ()
    unverified: tuple[str, ...] = ()  # references in the text that the speaker never opened


class SourcedTurn(BaseModel):
    speech: str = Field(description="What you say, exactly as it will be posted.")
    sources: list[str] = Field(description="The references behind what you said here, and no others.")


def own_sources(panel: Panel, persona: str) -> list[Source]:
    findings = panel.findings[persona].findings if persona in panel.findings else ()
    spoken = [source for turn in panel.said_by(persona) for source in turn.sources]
    return [*(source for finding in findings for source in finding.sources), *spoken]


def facilitator_task(setting: Setting, persona: Persona, memory: Memory, step: Speak) -> Task[Speech]:
    """The facilitator is never shown a finding."""

    def read(text: str) -> Speech:
        _insist_on_one_voice(setting, text)
        if step.part is Part.PAUSE and not text.rstrip(" \n*_\"'”’»」)").endswith(("?", "？", "؟", ";", "か。")):
            raise MalformedError("It must end on a question to the team.")
        return salvage(text)

    def salvage(text: str) -> Speech:
        return Speech(prose(text))

    context = setting.context(setting.panel.framed.context)
    prompt = setting.persona_prompt(persona, memory, _instruction(setting, step), context)
    sentences, is_pause = SENTENCES[step.part], step.part is Part.PAUSE
    return Task(step.part, prompt, read, salvage, sentences=sentences, ends_on_question=is_pause)


def researcher_task(
    setting: Setting, persona: Persona, memory: Memory, step: Speak, ledger: Ledger, has_tools: bool
) -> Task[Speech]:
    panel = setting.panel
    cites = not setting.profile.short_prompts and (has_tools or bool(ledger.references))
    said_aloud = "\n".join(map(block, aloud(panel)))

    def turn(text: str) -> tuple[str, list[str], list[str]]:
        answer = parse(SourcedTurn, text) if cites else SourcedTurn(speech=text, sources=[])
        in_prose = [reference for reference in references_in(answer.speech) if reference not in said_aloud]
        # A small model cannot say which of its passages it used, so its first turn lists those behind its findings.
        cited = ledger.references if setting.profile.short_prompts and step.part is Part.TURN else answer.sources
        return prose(answer.speech), cited, in_prose

    def salvage(text: str) -> Speech:
        speech, cited, in_prose = turn(text)
        return Speech(speech, ledger.checked([*cited, *in_prose]), tuple(ledger.unopened(in_prose)))

    def read(text: str) -> Speech:
        speech, cited, in_prose = turn(text)
        _insist_on_one_voice(setting, speech)
        insist_on_opened(ledger, [*cited, *in_prose])
        return salvage(text)

    notes = [
        _instruction(setting, step),
        setting.render("targeted-reads") if has_tools else "",
        setting.render("from-experience") if not ledger.references and step.part is not Part.PROBE else "",
    ]
    task = "\n\n".join(filter(None, notes))
    prompt = setting.persona_prompt(persona, memory, task, _findings(setting, persona.key))
    schema = schema_of(SourcedTurn) if cites else None
    return Task(step.part, prompt, read, salvage, schema=schema, sentences=SENTENCES[step.part])


def _instruction(setting: Setting, step: Speak) -> str:
    panel, members = setting.panel, setting.members
    seated = [seat for seat in panel.framed.seats if seat.persona in panel.researchers and seat.persona in members]
    absent = [persona for key, persona in members.items() if key not in panel.room]
    fewest, most = SENTENCES[step.part]
    turns = panel.said(Part.TURN)
    task = setting.render(
        step.part.replace(" ", "-"),
        name=members[step.persona].name,
        question=panel.question,
        length=f"{fewest} to {most} sentences",
        briefs="\n".join(f"- {members[seat.persona].name} {seat.brief}" for seat in seated),
        present=listed([members[seat.persona].name for seat in seated]),
        absent=", ".join(f"{persona.name} ({persona.role})" for persona in absent),
        last_speaker=turns[-1].name if turns else "",
        replies=latest_replies(panel.replies_in(step.round), setting.profile.prompt_chars // 4) if step.round else "",
        then=setting.render("thread-is-open" if panel.closing else "closing-follows"),
    )
    return f"{task}\n\n{setting.verdict(step.round, step.persona)}".rstrip()


def _insist_on_one_voice(setting: Setting, speech: str) -> None:
    """A model that has read a transcript is apt to go on with it. Asking a small one again costs too long a wait."""
    if has_label(speech) and not setting.profile.short_prompts:
        raise MalformedError("It has a speaker's label. Give only your own words: your name is added for you.")


def _findings(setting: Setting, persona: str) -> str:
    research = setting.panel.findings.get(persona)
    if not research:
        return ""
    findings = "\n".join(
        f"- {finding.claim}" + "".join(f" [{source.reference}]" for source in finding.sources)
        for finding in research.findings
    )
    return setting.render("findings", findings=findings, position=research.position, concerns=research.concerns)
