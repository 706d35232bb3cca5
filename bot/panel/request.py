"""The arguments of `/voices`, from options or from flags in its text."""

import re
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import OSA

from bot.config.errors import CommandError
from bot.ports.events import Command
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
_SENTENCE_ENDS = ("?", ".", "!", "\n", "？", "。")
_UNITS = {"s": 1, "m": 60, "h": HOUR, "d": DAY, "w": 7 * DAY}
_UNIT = r"(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)(?![^\W\d])"
_DURATION = r"(\d{1,9}(?:\.\d{1,9})?) ?" + _UNIT
_MODES = {"decide": Mode.DECIDE, "recommendation": Mode.DECIDE, "convergent": Mode.DECIDE}
_MODES |= {"map": Mode.MAP, "space map": Mode.MAP, "divergent": Mode.MAP}
_ANSWERS = dict.fromkeys(("recommendation", "recommend", "decide", "convergent", "1", "first"), Mode.DECIDE)
_ANSWERS |= dict.fromkeys(("map", "explore", "divergent", "2", "second"), Mode.MAP)
_AROUND_AN_ANSWER = re.compile(
    r"an?|the|it|out|one|option|space|perspectives|land|just|please|pls|thanks|ok|okay|yes"
    r"|i|we|d|s|let|lets|like|want|need|prefer|do|go|with|for|give|me|us|make"
    r"|you|to|help|would|without|choosing|options"
)
_WAIT_USAGE = "Give `--wait` a time, such as `--wait 24h`, or mention people: `--wait @Ana @Bo`."


@dataclass(frozen=True)
class PanelRequest:
    question: str
    mode: Mode | None = None
    researchers: tuple[str, ...] = ()
    inline: bool = False
    wait: Wait | None = None


def read_request(command: Command, members: Members) -> PanelRequest:
    question, flags = _take_flags(command, members)
    options = flags | {name: value for name, value in command.options.items() if value}
    if re.fullmatch(_QUOTED, question):
        question = question[1:-1].strip()
    check_length(question)
    mode = options.get("mode", "").lower()
    if "mode" in options and mode not in _MODES:
        raise CommandError("The mode is `--decide` for a recommendation, or `--map` for a map of the options.")
    names = [name for name in re.findall(r"[\w-]+", options.get("with", "")) if name.lower() != "and"]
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
    """The mode in a typed answer that says nothing else. "What is a Space Map?" chooses none."""
    words = re.findall(r"\w+", text.lower())
    meanings = {_ANSWERS.get(word) for word in words if not _AROUND_AN_ANSWER.fullmatch(word)}
    return meanings.pop() if len(meanings) == 1 else None


def _take_flags(command: Command, members: Members) -> tuple[str, dict[str, str]]:
    """Flags stand before or after the question. In "Should we add a --map flag?" it is part of the question."""
    text, pattern = command.options.get("question") or command.text, _flag_pattern(command, members)
    matches = [match for match in pattern.finditer(text) if not match[0].startswith("`")]
    edges = [0, *(edge for match in matches for edge in match.span()), len(text)]
    prose = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    flags: dict[str, str] = {}
    question = prose[0]
    for number, match in enumerate(matches, 1):
        is_inside = question.strip() and not question.rstrip(" " + _QUOTES).endswith(_SENTENCE_ENDS)
        if is_inside and _goes_on(prose[number:], takes_value=not match["switch"]):
            question += match[0]
        else:
            _note_flag(match, flags)
        question += prose[number]
    _refuse_misspelt_flag(question.strip())
    return question.strip(), flags


def _flag_pattern(command: Command, members: Members) -> re.Pattern[str]:
    """Matches a flag with its value, or code, in which nothing is a flag."""
    person = "|".join([*(re.escape(f"@{name}") for name in _longest_first(command)), r"@[\w.-]+"])
    wait_item = rf"(?:{person}|{_DURATION})"
    persona = rf"@?(?:{'|'.join(map(re.escape, members))})(?![\w-])"
    with_commas = rf"@?[\w-]+(?:,? and {persona}| ?, ?@?[\w-]+)"
    names = rf"{with_commas}+|@?[\w-]+(?: {persona})*"
    return re.compile(
        rf"```.*?```|`[^`\n]*`|(?<!\S){_DASHES}(?:(?P<switch>decide|map|inline)"
        rf"|(?P<name>with|mode)(?:[= ]+(?P<value>{_QUOTED}|(?!{_DASHES})(?:{names})))?"
        rf"|wait(?:[= ]+(?P<wait>{_QUOTED}|{wait_item}(?:[ ,]*(?:and )?{wait_item})*))?)(?![\w-]) ?",
        re.I | re.S,
    )


def _goes_on(rest: list[str], takes_value: bool) -> bool:
    """Whether a sentence continues after a flag. One last word is more likely the flag's value, mistyped."""
    text = " ".join(rest)
    return "?" in text or len(text.split()) > (1 if takes_value else 0)


def _note_flag(match: re.Match[str], flags: dict[str, str]) -> None:
    if switch := (match["switch"] or "").lower():
        name, value = ("inline", "true") if switch == "inline" else ("mode", switch)
    else:
        name, value = (match["name"] or "wait").lower(), (match["value"] or match["wait"] or "").strip(_QUOTES)
    if name == "mode" and flags.get(name, value) != value:
        raise CommandError("Choose one of `--decide` and `--map`.")
    # `--wait 24h --wait @Bo` means both.
    flags[name] = f"{flags[name]} {value}" if name in flags and name in ("with", "wait") else value


def _refuse_misspelt_flag(question: str) -> None:
    for word in map("".join, re.findall(rf"^{_DASHES}(\w+)|\s{_DASHES}(\w+)$", question)):
        if near := process.extractOne(word.lower(), FLAGS, scorer=OSA.distance, score_cutoff=1):
            raise CommandError(f"There is no `--{word}`. Did you mean `--{near[0]}`? Otherwise put it in backticks.")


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
