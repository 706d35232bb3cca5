"""The arguments of `/voices`, from options or from flags in its text."""

import re
from dataclasses import dataclass

from rapidfuzz import process

from bot.errors import CommandError
from bot.events import Command
from panel_agents.log import Mode, Teammate, Wait
from panel_agents.pause import DAY, HOUR
from panel_agents.personas import Members
from panel_agents.seating import SeatingError, chosen_researchers

LONGEST_QUESTION = 6000
LONGEST_WAIT = 30 * DAY
FLAGS = ("decide", "map", "with", "inline", "wait")

_DASHES = r"(?:--|[—–−]-?)"  # phones and Slack turn two hyphens into a dash
_QUOTED = r"""(?:"[^"\n]*"|'[^'\n]*'|[“”][^“”\n]*[“”]|[‘’][^‘’\n]*[‘’])"""
_QUOTES = "\"'“”‘’"
_UNITS = {"s": 1, "m": 60, "h": HOUR, "d": DAY, "w": 7 * DAY}
_DURATION = (
    r"(\d+(?:\.\d+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)(?![^\W\d])"
)
_MODES = {"decide": Mode.DECIDE, "recommendation": Mode.DECIDE, "convergent": Mode.DECIDE}
_MODES |= {"map": Mode.MAP, "space map": Mode.MAP, "divergent": Mode.MAP}
_WAIT_USAGE = "Give `--wait` a time, such as `--wait 24h`, or mention people: `--wait @Ana @Bo`."


@dataclass(frozen=True)
class PanelRequest:
    question: str
    mode: Mode | None = None
    researchers: tuple[str, ...] = ()
    inline: bool = False
    wait: Wait | None = None


def read_request(command: Command, members: Members) -> PanelRequest:
    question, flags = _take_flags(command)
    options = flags | {name: value for name, value in command.options.items() if value}
    question = options.get("question", question).strip()
    if re.fullmatch(_QUOTED, question):
        question = question[1:-1].strip()
    check_length(question)
    mode = options.get("mode", "").lower()
    if mode and mode not in _MODES:
        raise CommandError("The mode is `--decide` for a recommendation, or `--map` for a map of the options.")
    names = [name for name in re.findall(r"[\w-]+", options.get("with", "")) if name != "and"]
    try:
        researchers = chosen_researchers(names, members) if "with" in options else ()
    except SeatingError as error:
        raise CommandError(str(error)) from None
    wait = _read_wait(options["wait"], command) if "wait" in options else None
    return PanelRequest(question, _MODES.get(mode), researchers, options.get("inline", "").lower() == "true", wait)


def check_length(question: str) -> None:
    if len(question) > LONGEST_QUESTION:
        raise CommandError(
            f"That question has {len(question):,} characters, and the limit is {LONGEST_QUESTION:,}. "
            "Post the background in the channel first, then ask a shorter one."
        )


def mode_named(text: str) -> Mode | None:
    """The mode in a short typed answer, if it names just one."""
    words = " ".join(re.findall(r"\w+", text.lower()))
    named = {mode for name, mode in (_MODES | {"recommend": Mode.DECIDE}).items() if re.search(rf"\b{name}\b", words)}
    if len(named) == 1 and len(words.split()) <= 8 and not re.search(r"\b(not|no|don t)\b", words):
        return named.pop()
    return {"1": Mode.DECIDE, "first": Mode.DECIDE, "2": Mode.MAP, "second": Mode.MAP}.get(words)


def _take_flags(command: Command) -> tuple[str, dict[str, str]]:
    """A flag may stand anywhere but in code. Any other `--word` inside the question belongs to the question."""
    flags: dict[str, str] = {}
    person = "|".join([*(re.escape(f"@{name}") for name in _longest_first(command)), r"@[\w.-]+"])
    wait_item = rf"(?:{person}|{_DURATION})"
    pattern = (
        rf"```.*?```|`[^`\n]*`|(?<!\S){_DASHES}(?:(?P<switch>decide|map|inline)"
        rf"|(?P<name>with|mode)(?:[= ]+(?P<value>{_QUOTED}|@?[\w-]+(?: ?, ?@?[\w-]+)*))?"
        rf"|wait(?:[= ]+(?P<wait>{_QUOTED}|{wait_item}(?:[ ,]*{wait_item})*))?)(?![\w-]) ?"
    )

    def take(match: re.Match[str]) -> str:
        if match[0].startswith("`"):
            return match[0]
        switch = (match["switch"] or "").lower()
        if switch in _MODES and flags.get("mode", switch) != switch:
            raise CommandError("Choose one of `--decide` and `--map`.")
        if switch:
            flags.update({"inline": "true"} if switch == "inline" else {"mode": switch})
        else:
            flags[(match["name"] or "wait").lower()] = (match["value"] or match["wait"] or "").strip(_QUOTES)
        return ""

    question = re.sub(pattern, take, command.text, flags=re.I | re.S).strip()
    for word in re.findall(rf"^{_DASHES}(\w+)|\s{_DASHES}(\w+)$", question):
        if near := process.extractOne("".join(word).lower(), FLAGS, score_cutoff=80):
            raise CommandError(
                f"There is no `--{''.join(word)}`. Did you mean `--{near[0]}`? Otherwise put it in backticks."
            )
    return question, flags


def _read_wait(text: str, command: Command) -> Wait:
    people = []
    for name in _longest_first(command):
        if f"@{name}".lower() in text.lower():
            people += [
                Teammate(person.id, name) for person in command.mentioned if person.name == name and not person.is_bot
            ]
            text = re.sub(re.escape(f"@{name}"), " ", text, flags=re.I)
    seconds = sum(float(amount) * _UNITS[unit[0].lower()] for amount, unit in re.findall(_DURATION, text, flags=re.I))
    if unknown := re.search(r"@[\w.-]+", text):
        raise CommandError(f"I do not know who `{unknown[0]}` is. Pick them from the list that opens when you type @.")
    if re.sub(rf"{_DURATION}|[\s,]|\band\b", "", text, flags=re.I) or not (people or seconds):
        raise CommandError(_WAIT_USAGE)
    if seconds > LONGEST_WAIT:
        raise CommandError(
            f"A panel waits for {LONGEST_WAIT // DAY} days at most. Give a shorter time, or name people."
        )
    return Wait(tuple(sorted(people, key=lambda person: person.name)), seconds)


def _longest_first(command: Command) -> list[str]:
    return sorted({person.name for person in command.mentioned}, key=len, reverse=True)
