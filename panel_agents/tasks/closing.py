"""The two closings. The facilitator writes every word; code checks the shape and sets it out."""

import re
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel, Field, RootModel
from pydantic.json_schema import SkipJsonSchema

from panel_agents import short_panel, stances
from panel_agents.lines import ENGLISH, Lines
from panel_agents.log import BallotClosed, Heard, Mode, Part, Spoke
from panel_agents.memory import Memory
from panel_agents.panel import Panel
from panel_agents.personas import Persona
from panel_agents.sides import sides_of
from panel_agents.tasks.framing import option_named
from panel_agents.tasks.prompting import Setting
from panel_agents.tasks.stance import NO_OPTION
from panel_agents.tasks.task import MalformedError, Task, extra, full_schema_of, needed, parse, schema_of
from panel_agents.transcript import aloud, bold_line, clipped, one_line, plain_name
from souls.document import first_sentences
from souls.prompt import Prompt

ROLES = {Mode.DECIDE: ENGLISH("role-recommendation"), Mode.MAP: ENGLISH("role-map")}
MAP_ENDING = ENGLISH("map-ending")
FEWEST_ANGLES = 2
MOST_ANGLES = 5
_QUESTION = r"^[^?\n]{10,160}[?？؟]$"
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
    grounds: str = ""
    counterargument: str = ""
    reopen: str = ""
    dissenters: tuple[str, ...] | None = None  # None for a tie or a map


class Recommendation(BaseModel):
    choice: str = needed(
        "The recommendation in at most 20 words that stand alone; for a tie, say so and between what.", 200
    )
    grounds: str = needed("Two or three short sentences on why, naming who said what.", 600)
    counterargument: str = needed("The strongest case against, at its best, in one sentence.", 350)
    is_tie: bool = Field(description="True only if what was said cannot support any choice.")
    answer: str = needed(
        "In one sentence, why the choice still stands; for a tie, the fact that would break it and how to get it.", 350
    )


class FullRecommendation(Recommendation):
    reopen: str = extra("What would reopen the question, in at most 15 words that follow 'Reopen it if:'.", 200)
    option: str = Field(default=NO_OPTION, description="The option that the choice amounts to.")
    against: list[str] = Field(default=[], description="The researchers whose final stance goes against the choice.")


# A small model that is told of ties reports one, whatever it chose.
class PlainRecommendation(Recommendation):
    choice: str = needed("What the team should do, in one short sentence.", 140)
    grounds: str = needed("Why, in one sentence.", 260)
    counterargument: str = needed("The best reason against the choice, in one sentence.", 220)
    is_tie: SkipJsonSchema[bool] = False
    answer: str = needed("Why the choice still stands, in one sentence.", 220)


# Asked for the case against its own choice, a small model argues for it, and then answers with the case against.
class YesOrNo(BaseModel):
    choice: str = needed("What the team should do, in one short sentence.", 140)
    reason: str = needed("Why, in one sentence.", 260)
    second_reason: str = needed("Another reason for the same choice, in one sentence.", 220)


class Angle(BaseModel):
    persona: str = Field(description="Whose angle it is: the one who first voiced it, persona or teammate.")
    name: str = needed("A title of two to five words.", 50)
    view: str = needed("Two short sentences, or three, that state the view fairly, and advise nothing.", 400)
    open_question: str = Field(
        description="What it leaves unanswered, as a question.",
        json_schema_extra={"pattern": _QUESTION},
    )


class SpaceMap(BaseModel):
    angles: list[Angle] = Field(min_length=FEWEST_ANGLES, max_length=MOST_ANGLES)


class View(BaseModel):
    view: str = needed("The speaker's view, in one short sentence.", 300)
    open_question: str = Field(description="A doubt about that view.", json_schema_extra={"pattern": _QUESTION})


class Views(RootModel[dict[str, View]]):
    """By the persona who holds each."""


def closing_task(setting: Setting, persona: Persona, memory: Memory, round: int) -> Task[Closing]:
    panel = setting.panel
    context = setting.context(panel.framed.context)
    if panel.mode is Mode.DECIDE:
        task = setting.render("recommend", question=panel.question)
        if verdict := setting.verdict(round, persona.key):
            task += "\n\n" + setting.render("closing-again", verdict=verdict)
        prompt = setting.persona_prompt(persona, memory, task, context)
        # The plain form names no option, so final stances could not be set against it.
        if setting.profile.short_prompts and not stances.stances_in(panel, round):
            reader = partial(_read_recommendation, PlainRecommendation, panel, round)
            schema = schema_of(PlainRecommendation)
            if setting.profile.enforces_schemas and short_panel.is_yes_or_no(panel):
                reader, schema = partial(_read_yes_or_no, panel, round), schema_of(YesOrNo)
            if pattern := short_panel.choice_pattern(panel):
                schema["properties"]["choice"]["pattern"] = pattern
        else:
            reader = partial(_read_recommendation, FullRecommendation, panel, round)
            choices = {"option": [*panel.framed.options, NO_OPTION], "against": panel.researchers}
            schema = full_schema_of(FullRecommendation, choices)
        return Task("recommendation", prompt, reader, max_tokens=setting.fit(1500, 600), schema=schema)

    speakers = {turn.persona: turn.name for turn in panel.all(Spoke)}
    if setting.profile.short_prompts and panel.framed.is_short:
        task = setting.render("views-by-side", question=panel.question)
        return _map_of_sides(panel, setting.persona_prompt(persona, memory, task, context), speakers)
    speakers |= {} if setting.profile.short_prompts else _teammates(panel)
    prompt = setting.persona_prompt(persona, memory, setting.render("space-map", question=panel.question), context)
    schema = schema_of(SpaceMap, {"persona": list(speakers)})
    if setting.profile.short_prompts:
        schema["properties"]["angles"]["maxItems"] = len(panel.researchers)

    def salvage(text: str) -> Closing:
        return _read_map(text, speakers, panel.lines)

    def read(text: str) -> Closing:
        # Sentences cannot be counted in every script, so their number is insisted on only once.
        closing = salvage(text)
        if not setting.profile.short_prompts:
            _insist_on_length(parse(SpaceMap, text).angles)
        return closing

    return Task("space map", prompt, read, salvage, max_tokens=2000, schema=schema)


def _map_of_sides(panel: Panel, prompt: Prompt, speakers: dict[str, str]) -> Task[Closing]:
    """One angle for each side, named by code. A small model would leave a side out, or give two the same name."""
    sides = zip(panel.framed.seats, sides_of(panel.question), strict=False)
    titles, fields = {seat.persona: side.title for seat, side in sides}, schema_of(View)["properties"]
    if short_panel.is_english(panel):
        fields["view"]["pattern"] = "^The idea is [^?{}]+$"
        fields["open_question"]["pattern"] = "^(What|How|Which|Would|Can|Will) [^?{}]{5,160}[?]$"
    view = {"type": "object", "properties": fields, "required": [*fields]}
    schema = {"type": "object", "properties": dict.fromkeys(titles, view), "required": [*titles]}

    def read(text: str) -> Closing:
        views = parse(Views, text).root
        if missing := [key for key in titles if key not in views]:
            raise MalformedError(f"It leaves out {', '.join(missing)}.")
        angles = [Angle(persona=key, name=title, **dict(views[key])) for key, title in titles.items()]
        return _read_map(SpaceMap(angles=angles).model_dump_json(), speakers, panel.lines)

    return Task("space map", prompt, read, max_tokens=600, schema=schema)


def _teammates(panel: Panel) -> dict[str, str]:
    """Those who can be credited with an angle. A key cannot be mistaken for a persona's."""
    names = [entry.author.name for entry in aloud(panel) if isinstance(entry, Heard) and not entry.is_app]
    names += [reason.signed_by for closed in panel.all(BallotClosed) for reason in closed.reasons]
    return {
        f"teammate {plain_name(name or 'Unsigned').lower()}": plain_name(name) if name else panel.lines("the-team")
        for name in names
    }


def _read_recommendation(form: type[Recommendation], panel: Panel, round: int, text: str) -> Closing:
    answer, lines = parse(form, text), panel.lines
    _insist_on_words(answer)
    choice, reopen = bold_line(answer.choice), ""
    dissenters: tuple[str, ...] = ()
    if isinstance(answer, FullRecommendation):
        reopen = "" if answer.is_tie else one_line(answer.reopen)
        dissenters = stances.dissenters(panel, round, option_named(answer.option, panel.framed.options), answer.against)
    grounds, counterargument = answer.grounds.strip(), answer.counterargument.strip()
    labelled = {
        "counterargument": counterargument,
        "breaks-tie" if answer.is_tie else "still-stands": answer.answer.strip(),
        "reopen": reopen,
    }
    paragraphs = [f"**{choice}**", grounds, *(f"**{lines(key)}:** {words}" for key, words in labelled.items() if words)]
    return Closing(
        "\n\n".join(paragraphs), choice, grounds, counterargument, reopen, None if answer.is_tie else dissenters
    )


def _read_yes_or_no(panel: Panel, round: int, text: str) -> Closing:
    """The counterargument is the losing side's own first sentence."""
    answer = parse(YesOrNo, text)
    if not answer.choice.startswith(("Yes", "No")):
        raise MalformedError("`choice` must begin with Yes or No.")
    yes, no = panel.said(Part.TURN)[:2]
    loser = no if answer.choice.startswith("Yes") else yes
    whole = PlainRecommendation(
        choice=answer.choice,
        grounds=answer.reason,
        counterargument=f"“{clipped(first_sentences(one_line(loser.text), 1), 350)}” ({loser.name})",
        answer=answer.second_reason,
    )
    return _read_recommendation(PlainRecommendation, panel, round, whole.model_dump_json())


def _read_map(text: str, speakers: dict[str, str], lines: Lines) -> Closing:
    angles = parse(SpaceMap, text).angles
    names = [bold_line(angle.name) for angle in angles]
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
        question = f"*{lines('open-question')}:* {angle.open_question.strip()}"
        sections.append(f"**{name}** · {holder}\n{angle.view.strip()}\n{question}")
    return Closing(
        "\n\n".join([*sections, lines("map-ending")]), lines("angles", count=len(names), names="; ".join(names))
    )


def _insist_on_length(angles: list[Angle]) -> None:
    for angle in angles:
        view = one_line(angle.view)
        if first_sentences(view, 1) == view or first_sentences(view, 3) != view:
            raise MalformedError(f"The view of “{bold_line(angle.name)}” must be two or three sentences.")


def _insist_on_words(form: BaseModel) -> None:
    for name, value in form:
        if isinstance(value, str) and not value.strip() and type(form).model_fields[name].is_required():
            raise MalformedError(f"`{name}` is empty.")
