"""Buttons, lists and forms as Discord's components, and what people pick or type as it comes back."""

from collections.abc import Iterator, Sequence

from discord import ButtonStyle, ComponentType, TextStyle

from adapters.common.text import shorten
from adapters.discord.payloads import Json
from bot.ports.posts import Button, Field, Form, Post

_BUTTONS_PER_ROW = 5
_BUTTON_LIMIT = 80
_OPTION_LIMIT = 100
_PROMPT_LIMIT = 150
_LABEL_LIMIT = 45
_TEXT_LIMIT = 4000
_ONE_LINE = 100  # a field that takes more characters gets several lines


def rows(part: Post) -> list[Json]:
    buttons = [
        {
            "type": ComponentType.button.value,
            "style": ButtonStyle.secondary.value,
            "label": shorten(button.label, _BUTTON_LIMIT),
            "custom_id": _numbered(position, button.value),
        }
        for position, button in enumerate(part.buttons)
    ]
    lines = [buttons[n : n + _BUTTONS_PER_ROW] for n in range(0, len(buttons), _BUTTONS_PER_ROW)]
    if part.choice and part.choice.options:
        prompt = {"placeholder": shorten(part.choice.prompt, _PROMPT_LIMIT)}
        lines.insert(0, [_select("choice", part.choice.options) | prompt])
    return [{"type": ComponentType.action_row.value, "components": line} for line in lines]


def modal(form: Form, value: str) -> Json:
    """`value` is that of the button which opens it, and comes back with its answers."""
    note = [{"type": ComponentType.text_display.value, "content": shorten(form.note, _TEXT_LIMIT)}] if form.note else []
    fields = [
        {"type": ComponentType.label.value, "label": shorten(field.label, _LABEL_LIMIT), "component": _input(field)}
        for field in form.fields
    ]
    return {"custom_id": _numbered(0, value), "title": shorten(form.title, _LABEL_LIMIT), "components": note + fields}


def pressed_value(data: Json) -> str:
    """Of a button, a pick from a list, or a submitted form."""
    return value_of((data.get("values") or [data["custom_id"]])[0])


def form_answers(data: Json) -> dict[str, str]:
    """A field that was left empty gives an empty answer."""
    return {
        given["custom_id"]: value_of(given["values"][0]) if given.get("values") else given.get("value") or ""
        for given in _inputs(data["components"])
    }


def value_of(custom_id: str) -> str:
    return custom_id.partition(":")[2]


def _numbered(position: int, value: str) -> str:
    """The position keeps ids unique where two buttons or options have one value."""
    return f"{position}:{value}"


def _input(field: Field) -> Json:
    if field.options:
        return _select(field.name, field.options, field.value) | {"required": field.is_required}
    longest = min(field.longest, _TEXT_LIMIT)
    return {
        "type": ComponentType.text_input.value,
        "custom_id": field.name,
        "style": (TextStyle.paragraph if longest > _ONE_LINE else TextStyle.short).value,
        "required": field.is_required,
        "max_length": longest,
    } | ({"value": shorten(field.value, longest)} if field.value else {})


def _select(custom_id: str, options: Sequence[Button], picked: str = "") -> Json:
    entries = [
        _option_words(option.label)
        | {"value": _numbered(position, option.value), "default": bool(picked) and option.value == picked}
        for position, option in enumerate(options)
    ]
    return {"type": ComponentType.string_select.value, "custom_id": custom_id, "options": entries}


def _option_words(label: str) -> Json:
    """A long label runs on in the line beneath it, since two options may differ only at their ends."""
    fitted = shorten(label, _OPTION_LIMIT)
    if fitted == label:
        return {"label": label}
    head = fitted.rpartition(" ")[0] or fitted[:-1]
    return {"label": f"{head}…", "description": shorten(label[len(head) :].strip() or "…", _OPTION_LIMIT)}


def _inputs(components: Sequence[Json]) -> Iterator[Json]:
    for component in components:
        if "custom_id" in component:
            yield component
        yield from _inputs([component["component"]] if "component" in component else component.get("components", ()))
