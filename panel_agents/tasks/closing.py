"""The two closings. The facilitator writes every word; code checks the shape and sets it out."""

import re
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from panel_agents.log import Mode, Spoke
from panel_agents.memory import Memory
from panel_agents.personas import Persona
from panel_agents.tasks.prompting import Setting
from panel_agents.tasks.task import MalformedError, Task, needed, parse, schema_of
from panel_agents.transcript import one_line
from souls.document import first_sentences

ROLES = {Mode.DECIDE: "Facilitator — Recommendation", Mode.MAP: "Facilitator — Space Map"}
MAP_ENDING = "*Every angle here still stands. Where to go from it is yours to choose.*"
FEWEST_ANGLES = 2
MOST_ANGLES = 5
_PREFERENCE = re.compile(
    r"\b(it (all )?depends on (whether|wh(at|ich|o)|how|your)"
    r"|(I|we) (would )?(recommend|prefer)|my (recommendation|pick)"
    r"|the (best|strongest|winning|preferred) (option|angle|choice))\b",
    re.I,
)


@dataclass(frozen=True)
class Closing:
    text: str
    outcome: str


class Recommendation(BaseModel):
    choice: str = needed(
        "The recommendation in one sentence that stands alone; for a tie, say so and between what.", 200
    )
    grounds: str = needed("Two to four sentences on why, naming who said what.", 600)
    counterargument: str = needed("The strongest case against, at its best.", 350)
    is_tie: bool = Field(description="True only if what was said cannot support any choice.")
    answer: str = needed("Why the choice still stands; for a tie, the fact that would break it and how to get it.", 350)


# A small model that is told of ties reports one, whatever it chose.
class PlainRecommendation(Recommendation):
    choice: str = needed("What the team should do, in one short sentence.", 200)
    is_tie: SkipJsonSchema[bool] = False
    answer: str = needed("Why the choice still stands.", 350)


class Angle(BaseModel):
    persona: str = Field(description="Whose angle it is.")
    name: str = needed("A title of two to five words.", 50)
    view: str = needed("Two or three sentences that state the view fairly, and advise nothing.", 400)
    open_question: str = Field(
        description="What it leaves unanswered, as a question.",
        json_schema_extra={"pattern": r"^[^?\n]{10,160}[?？؟]$"},
    )


class SpaceMap(BaseModel):
    angles: list[Angle] = Field(min_length=FEWEST_ANGLES, max_length=MOST_ANGLES)


def closing_task(setting: Setting, persona: Persona, memory: Memory, round: int) -> Task[Closing]:
    panel = setting.panel
    context = setting.context(panel.framed.context)
    if panel.mode is Mode.DECIDE:
        task = setting.render("recommend", question=panel.question)
        if verdict := setting.verdict(round, persona.key):
            task += "\n\n" + setting.render("closing-again", verdict=verdict)
        prompt = setting.persona_prompt(persona, memory, task, context)
        form = PlainRecommendation if setting.profile.short_prompts else Recommendation
        reader = partial(_read_recommendation, form)
        return Task("recommendation", prompt, reader, max_tokens=setting.fit(1500, 600), schema=schema_of(form))

    speakers = {turn.persona: turn.name for turn in panel.all(Spoke)}
    prompt = setting.persona_prompt(persona, memory, setting.render("space-map", question=panel.question), context)
    schema = schema_of(SpaceMap, {"persona": list(speakers)})
    if setting.profile.short_prompts:
        schema["properties"]["angles"]["maxItems"] = 3

    def salvage(text: str) -> Closing:
        return _read_map(text, speakers)

    def read(text: str) -> Closing:
        # Sentences cannot be counted in every script, so their number is insisted on only once.
        closing = salvage(text)
        if not setting.profile.short_prompts:
            _insist_on_length(parse(SpaceMap, text).angles)
        return closing

    return Task("space map", prompt, read, salvage, max_tokens=2000, schema=schema)


def _read_recommendation(form: type[Recommendation], text: str) -> Closing:
    answer = parse(form, text)
    _insist_on_words(answer)
    choice = _title(answer.choice)
    last_label = "What would break the tie" if answer.is_tie else "Why it still stands"
    paragraphs = [
        f"**{choice}**",
        answer.grounds.strip(),
        f"**Strongest counterargument:** {answer.counterargument.strip()}",
        f"**{last_label}:** {answer.answer.strip()}",
    ]
    return Closing("\n\n".join(paragraphs), choice)


def _read_map(text: str, speakers: dict[str, str]) -> Closing:
    angles = parse(SpaceMap, text).angles
    names = [_title(angle.name) for angle in angles]
    if len({name.lower() for name in names}) < len(names):
        raise MalformedError("Two angles share a name. Each must be a different way of seeing the question.")
    sections = []
    for name, angle in zip(names, angles, strict=True):
        _insist_on_words(angle)
        if angle.persona.lower() not in speakers:
            raise MalformedError(f"{angle.persona} has not spoken. An angle belongs to one of: {', '.join(speakers)}.")
        if not angle.open_question.rstrip().endswith(("?", "？", "؟")):
            raise MalformedError(f"The open question of “{name}” is not a question.")
        if preference := _PREFERENCE.search(f"{name} {angle.view}"):
            raise MalformedError(f"“{preference[0]}” ranks the angles. A Space Map prefers none.")
        holder = speakers[angle.persona.lower()]
        sections.append(f"**{name}** · {holder}\n{angle.view.strip()}\n*Open question:* {angle.open_question.strip()}")
    return Closing("\n\n".join([*sections, MAP_ENDING]), f"{len(names)} angles: {'; '.join(names)}")


def _insist_on_length(angles: list[Angle]) -> None:
    for angle in angles:
        view = one_line(angle.view)
        if first_sentences(view, 1) == view or first_sentences(view, 3) != view:
            raise MalformedError(f"The view of “{_title(angle.name)}” must be two or three sentences.")


def _title(text: str) -> str:
    """Fit to stand in bold."""
    return one_line(text).removeprefix("**").removesuffix("**")


def _insist_on_words(form: BaseModel) -> None:
    for name, value in form:
        if isinstance(value, str) and not value.strip():
            raise MalformedError(f"`{name}` is empty.")
