"""The bot's own lines in a language that has no catalogue. The model is shown nothing of the team's."""

import json
import re
from string import Template

from pydantic import BaseModel

from panel_agents.lines import ENGLISH
from panel_agents.log import Translated
from panel_agents.tasks.prompting import Setting
from panel_agents.tasks.task import Task, parse, schema_of
from panel_agents.transcript import one_line

_LONGEST_LABEL = 75  # of a button
_LONGEST_CUES = 400
_KEPT_AS_IS = re.compile(r"`[^`]*`|\*\*|://|[\[\]<>@]")


class Line(BaseModel):
    key: str
    text: str


class Translation(BaseModel):
    lines: list[Line]


def translating_task(setting: Setting) -> Task[Translated]:
    def read(text: str) -> Translated:
        lines = {line.key: one_line(line.text) for line in parse(Translation, text).lines}
        return Translated({key: line for key, line in lines.items() if can_stand_for(key, line)})

    english = json.dumps(dict(ENGLISH.texts), ensure_ascii=False, indent=0)
    prompt = setting.neutral_prompt(setting.render("translate", language=setting.panel.framed.language, lines=english))
    return Task("translate", prompt, read, fast=True, max_tokens=10_000, schema=schema_of(Translation))


def can_stand_for(key: str, line: str) -> bool:
    """It has the English line's slots, commands and emphasis, and no link or mention of its own."""
    english = ENGLISH.texts.get(key, "")
    longest = _LONGEST_CUES if key.startswith("cue-") else max(_LONGEST_LABEL, 2 * len(english) + 15)
    if not (english and Template(line).is_valid() and 0 < len(line) <= longest):
        return False
    return _fixed_parts(line) == _fixed_parts(english)


def _fixed_parts(line: str) -> list[str]:
    # What is typed in backticks must stay, but for the sample remark after a colon.
    return sorted([*Template(line).get_identifiers(), *(part.partition(":")[0] for part in _KEPT_AS_IS.findall(line))])
