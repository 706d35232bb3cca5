"""Finding the question, sharpening it, and proposing who should answer it."""

import re

from pydantic import BaseModel, Field

from panel_agents import cues
from panel_agents.log import Framed, Mode, Seat
from panel_agents.memory import Memory
from panel_agents.personas import Persona
from panel_agents.seating import MOST_RESEARCHERS, seat
from panel_agents.tasks.prompting import Setting
from panel_agents.tasks.task import PROMPTS, Task, about, parse, schema_of
from panel_agents.transcript import clipped, one_line, quoted
from souls.prompt import Prompt, Turn

_LONGEST_QUESTION = 1000  # it heads every prompt; the asker's own words go along wherever they differ


class OpenQuestion(BaseModel):
    found: bool
    question: str = about("The question, or empty if none was found.", 300)


class Brief(BaseModel):
    persona: str
    brief: str = about("What they will examine, as one clause that follows their name: 'will trace ...'.", 200)
    contrarian: bool


class Framing(BaseModel):
    language: str = about("The English name of the language that the asker wrote in.", 30)
    question: str = about("The sharpened question, in the asker's language.", 400)
    mode: str
    researchers: list[Brief] = Field(json_schema_extra={"minItems": 2, "maxItems": MOST_RESEARCHERS})
    facilitator: str


class ShortFraming(BaseModel):
    question: str = about("The question in one clear sentence.", 200)
    researchers: list[str] = Field(json_schema_extra={"minItems": 2, "maxItems": MOST_RESEARCHERS})
    facilitator: str


def question_task(identity: str, conversation: str) -> Task[str]:
    def read(text: str) -> str:
        answer = parse(OpenQuestion, text)
        return one_line(answer.question) if answer.found else ""

    turns = (PROMPTS.render("conversation", text=conversation), PROMPTS.render("find-question"))
    prompt = Prompt(identity, (), tuple(Turn("user", text) for text in turns))
    return Task("find the question", prompt, read, fast=True, max_tokens=300, schema=schema_of(OpenQuestion))


def framing_task(setting: Setting, memory: Memory, conversation: str) -> Task[Framed]:
    asked, members = setting.panel.asked, setting.members

    def framed(question: str, language: str, mode: Mode | None, proposed: list[Seat], facilitator: str) -> Framed:
        seats, facilitator = seat(proposed, facilitator, asked.researchers, members)
        question = clipped(one_line(question) or one_line(asked.question), _LONGEST_QUESTION)
        mode = mode or cues.mode_in(asked.question)
        return Framed(question, language, conversation, mode, seats, facilitator)

    def read(text: str) -> Framed:
        answer = parse(Framing, text)
        proposed = [Seat(choice.persona.lower(), choice.brief, choice.contrarian) for choice in answer.researchers]
        mode = next((mode for mode in Mode if mode == answer.mode), None)
        return framed(answer.question, one_line(answer.language), mode, proposed, answer.facilitator.lower())

    def read_short(text: str) -> Framed:
        answer = parse(ShortFraming, text)
        question = answer.question if _is_faithful(answer.question, asked.question, conversation) else asked.question
        return framed(question, "", None, [Seat(key, "") for key in answer.researchers], answer.facilitator)

    roster = "\n".join(map(_introduction, members.values()))
    fixed = setting.render("fixed-seats", names=", ".join(asked.researchers)) if asked.researchers else ""
    task = setting.render("frame", roster=roster, fixed=fixed, question=quoted(asked.question))
    prompt = setting.neutral_prompt(setting.earlier(memory), setting.context(conversation), task)
    choices = {
        "researchers" if setting.profile.short_prompts else "persona": list(asked.researchers or members),
        "facilitator": [key for key, persona in members.items() if persona.facilitates] or list(members),
        "mode": [*Mode, "ambiguous"],
    }
    if setting.profile.short_prompts:
        return Task("frame", prompt, read_short, max_tokens=200, schema=schema_of(ShortFraming, choices))
    return Task("frame", prompt, read, schema=schema_of(Framing, choices))


def _introduction(persona: Persona) -> str:
    line = f"- {persona.key}: {persona.role}; starts from {persona.starts_from}"
    return f"{line}; can facilitate" if persona.facilitates else line


def _is_faithful(sharpened: str, asked: str, conversation: str) -> bool:
    """A small model's version stands only if it keeps the asker's words and takes any new ones from the team."""
    new, original, around = (set(re.findall(r"\w{4,}", text.lower())) for text in (sharpened, asked, conversation))
    return sharpened.rstrip().endswith("?") and original <= new <= original | around
