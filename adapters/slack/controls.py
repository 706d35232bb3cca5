"""What a person can press, pick or fill in, as Block Kit, and what comes back when they do."""

import json

from adapters.common.text import shorten
from adapters.slack import inline
from adapters.slack.api import Json
from bot.ports.posts import Button, Choice, Field, Form

MAX_LABEL = 75
MAX_PROMPT = 150
MAX_TITLE = 24
MAX_TYPED = 3000
MAX_RADIO_BUTTONS = 10
ONE_LINE = 150  # a field that takes more characters gets a box of several lines
_ANSWER = "answer"


def button(shown: Button, number: int, thread: str) -> Json:
    # A control remembers its thread, because a press on a private post need not say.
    label = _plain(shown.label, MAX_LABEL)
    return {"type": "button", "text": label, "value": shown.value, "action_id": f"{number}:{thread}"}


def menu(choice: Choice, thread: str) -> Json:
    return {
        "type": "static_select",
        "placeholder": _plain(choice.prompt or "Choose", MAX_PROMPT),
        "options": [_option(option) for option in choice.options],
        "action_id": f"choice:{thread}",
    }


def value_of(action: Json) -> str:
    """What was pressed, picked or typed."""
    return str((action.get("selected_option") or action).get("value") or "")


def view(form: Form, pressed: Json) -> Json:
    """`pressed` comes back with the submission, which itself names no channel and no button."""
    note = inline.mrkdwn(form.note).strip()
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": note, "verbatim": True}}] if note else []
    return {
        "type": "modal",
        "title": _plain(form.title, MAX_TITLE),
        "submit": _plain(form.submit or "Send", MAX_TITLE),
        "blocks": [*blocks, *map(_input, form.fields)],
        "private_metadata": json.dumps(pressed),
    }


def pressed_for(submitted: Json) -> Json:
    return dict(json.loads(submitted["private_metadata"]))


def answers(submitted: Json) -> dict[str, str]:
    """By field name. A field that was left empty gives an empty string."""
    return {name: value_of(state[_ANSWER]) for name, state in submitted["state"]["values"].items()}


def kept_open(submitted: Json, reason: str) -> Json:
    """The answer to a submission that shows `reason` in the form, so that nothing typed there is lost."""
    return {"response_action": "errors", "errors": {submitted["blocks"][-1]["block_id"]: reason}}


def _input(field: Field) -> Json:
    element: Json
    if field.options:
        options = [_option(option) for option in field.options]
        element = {"type": "radio_buttons" if len(options) <= MAX_RADIO_BUTTONS else "static_select"}
        element["options"] = options
        if initial := next((option for option in options if option["value"] == field.value), None):
            element["initial_option"] = initial
    else:
        longest = min(field.longest, MAX_TYPED)
        element = {"type": "plain_text_input", "multiline": longest > ONE_LINE, "max_length": longest}
        element |= {"initial_value": field.value[:longest]} if field.value else {}
    return {
        "type": "input",
        "block_id": field.name,
        "label": _plain(field.label, MAX_PROMPT),
        "optional": not field.is_required,
        "element": element | {"action_id": _ANSWER},
    }


def _option(option: Button) -> Json:
    """A label that is too long for one line goes on in the smaller line beneath."""
    label = _plain(option.label, MAX_LABEL)
    rest = option.label[len(label["text"]) - 1 :] if len(label["text"]) < len(option.label) else ""
    return {"text": label, "value": option.value} | ({"description": _plain(f"…{rest}", MAX_LABEL)} if rest else {})


def _plain(words: str, limit: int) -> Json:
    return {"type": "plain_text", "text": shorten(words.replace("<", "‹").replace(">", "›"), limit) or " "}
