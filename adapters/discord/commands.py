"""The slash commands: what Discord is told about them, and how their options come back."""

import logging

from adapters.discord.errors import Refused
from adapters.discord.payloads import Json
from adapters.discord.rest import Rest
from bot.ports.chat import ChatError, ChatFault

log = logging.getLogger(__name__)

_SUBCOMMAND, _STRING, _BOOLEAN = 1, 3, 5
_LONGEST_TEXT = 6000
_MAIN_OPTION = {"agent-soul": "name", "voices": "question"}


def _text(name: str, description: str, **more: object) -> Json:
    return {"type": _STRING, "name": name, "description": description, **more}


def _subcommand(name: str, description: str, *options: Json) -> Json:
    return {"type": _SUBCOMMAND, "name": name, "description": description, "options": list(options)}


def _command(name: str, description: str, *options: Json) -> Json:
    in_servers_and_dms = {"contexts": [0, 1], "integration_types": [0]}
    return {"type": 1, "name": name, "description": description, "options": list(options), **in_servers_and_dms}


COMMANDS = [
    _command(
        "agent-soul",
        "Give this channel a personality",
        _text("name", "A name, a description, random, show all, or off", autocomplete=True),
    ),
    _command(
        "voices",
        "Put a question to a panel of experts",
        _text("question", "Leave it out to use the recent conversation", max_length=_LONGEST_TEXT),
        _text(
            "mode",
            "How the panel closes",
            choices=[
                {"name": "decide: a recommendation", "value": "decide"},
                {"name": "map: the angles, with none preferred", "value": "map"},
            ],
        ),
        _text("with", "Two or three researchers, such as dmitri,kai"),
        {"type": _BOOLEAN, "name": "inline", "description": "Run here instead of in a thread"},
        _text("wait", "Hold the pause for a time, such as 24h, or for the people you mention"),
    ),
    _command(
        "greenroom",
        "Help, status and housekeeping",
        _subcommand("help", "What Greenroom does, and who is in the cast"),
        _subcommand("status", "This channel's soul, repository, model and open panels"),
        _subcommand("usage", "What was spent today and this month"),
        _subcommand("stop", "End the panel or the answer in progress"),
        _subcommand("retry", "Go on from the last finished step"),
        _subcommand("reset", "Start afresh here"),
        _subcommand("export", "Get the panel as a Markdown file"),
        _subcommand("decided", "Record what the team decided", _text("text", "The decision", max_length=_LONGEST_TEXT)),
        _subcommand("decisions", "List past decisions", _text("words", "Words to look for")),
        _subcommand("repo", "Link this channel to a repository", _text("name", "One that the operator has set up")),
        _subcommand("forget", "Delete what is remembered here"),
    ),
]

_COMPARED = (
    *("type", "name", "description", "value", "required", "autocomplete", "max_length"),
    *("options", "choices", "contexts", "integration_types"),
)


async def register(rest: Rest) -> None:
    """Writes only on a change, since Discord rations new commands by the day."""
    path = "/applications/{application_id}/commands"
    try:
        known = await rest.call("GET", path, application_id=rest.application_id)
        if _by_name(known) != _by_name(COMMANDS):
            await rest.call("PUT", path, COMMANDS, application_id=rest.application_id)
    except ChatError as error:
        if not isinstance(error, Refused) and error.fault is not ChatFault.RATE_LIMITED:
            raise
        log.warning("The slash commands are not up to date; they still work as mentions. %s", error)


def arguments(data: Json) -> tuple[str, dict[str, str]]:
    """A command's main argument, and its other options."""
    given = data.get("options") or []
    if given and given[0]["type"] == _SUBCOMMAND:
        return " ".join([given[0]["name"], *(option["value"] for option in given[0].get("options") or [])]), {}
    options = {
        option["name"]: "true" if option["value"] is True else str(option["value"])
        for option in given
        if option["value"] is not False
    }
    return options.pop(_MAIN_OPTION.get(data["name"], ""), ""), options


def _by_name(commands: list[Json]) -> dict[str, object]:
    return {command["name"]: _essence(command) for command in commands}


def _essence(value: object) -> object:
    """Discord adds fields of its own, and leaves out empty ones."""
    if isinstance(value, dict):
        return {key: _essence(value[key]) for key in _COMPARED if value.get(key)}
    return [_essence(item) for item in value] if isinstance(value, list) else value
