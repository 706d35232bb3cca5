"""Any app's Block Kit as text in Slack's own markup, in which people and channels are still ids.

Nothing here trusts a field to be there or to have its documented type, and nothing is looked up.
"""

from collections.abc import Callable
from typing import Any

from adapters.slack.api import Json
from adapters.slack.markup import escape, unescape
from bot.ports.events import BUTTON

MAX_DEPTH = 16  # far beyond anything that Slack draws
_MARKS = {"code": "`", "strike": "~~", "italic": "_", "bold": "**"}

# Each kind's visible fields, which are shown one under another.
_STACKED = {
    "section": ("text", "fields", "accessory"),
    "header": ("text",),
    "rich_text": ("elements",),
    "input": ("label", "element", "hint"),
    "card": ("hero_image", "title", "subtitle", "body", "subtext", "actions"),
    "carousel": ("elements",),
    "container": ("title", "rich_text_title", "subtitle", "child_blocks"),
    "layout": ("label", "rows"),
    "plan": ("title", "tasks"),
    "task_card": ("title", "status", "details", "output", "sources"),
    "action_cell": ("element",),
}
_SIDE_BY_SIDE = ("actions", "context", "context_actions")
# Each kind's name, and the fields that follow it in brackets.
_NAMED = {
    "alert": ("Alert", "level", "text"),
    "auth_provider": ("Connection", "name", "description", "connected_identity", "connected_context", "accessory"),
    "button": (BUTTON, "text", "url"),
    "icon_button": (BUTTON, "text"),
    "workflow_button": (BUTTON, "text"),
    "feedback_buttons": ("Buttons", "positive_button", "negative_button"),
    "image": ("Image, not shown", "title", "alt_text"),
    "video": ("Video, not shown", "title", "description", "alt_text", "author_name", "provider_name", "title_url"),
    # These point elsewhere, maybe where not everyone here can go, so only their label is shown.
    "attachment_mention": ("Attachment", "text", "url"),
    "canvas": ("Canvas, not opened", "text", "label", "url"),
    "canvas_message_unfurl": ("Message, not opened",),
    "citation": ("Source", "text", "url"),
    "file": ("File, not opened", "text", "url"),
    "list_record": ("List item, not opened", "text", "url"),
    "message_mention": ("Message, not opened", "text", "url"),
    "salesforce_data_field": ("Salesforce field, not opened", "salesforce_field_label"),
    "tag": ("Tag", "text"),
    "team": ("Workspace", "team_id"),
    "work_object_mention": ("Item", "product_name", "text", "url"),
    "workflow_mention": ("Workflow", "text", "url"),
}
_INPUTS = ("select", "picker", "input", "checkboxes", "radio_buttons", "overflow")
# Where an element of no known kind, or of no kind at all, is likely to keep its words.
_LIKELY = ("label", "title", "text", "alt_text", "description", "elements", "options", "items", "block", "blocks")


def shown(node: Any, depth: int = 0) -> str:
    if isinstance(node, str | int | float):
        return escape(unescape(str(node)))
    if not node:
        return ""
    if depth > MAX_DEPTH:
        return bracketed("More, nested too deeply to show")
    if isinstance(node, list):
        return lines(*(shown(item, depth + 1) for item in node))
    return "" if node.get("visible_to_user_ids") else _element(node, string(node, "type"), depth + 1)


def string(node: Json, field: str) -> str:
    value = node.get(field)
    return str(value) if isinstance(value, str | int | float) else ""


def items(node: Json, field: str) -> list[Any]:
    value = node.get(field)
    return value if isinstance(value, list) else []


def objects(node: Json, field: str) -> list[Json]:
    return [item for item in items(node, field) if isinstance(item, dict)]


def inside(node: Json, *path: str) -> Json:
    for field in path:
        node = node[field] if isinstance(node.get(field), dict) else {}
    return node


def lines(*pieces: str) -> str:
    return "\n".join(piece for piece in pieces if piece.strip())


def bracketed(name: str, *details: str) -> str:
    said = ", ".join(dict.fromkeys(filter(None, details)))
    return f"[{name}: {said}]" if said else f"[{name}]"


def quoted(text: str) -> str:
    return "\n".join(f"&gt; {line}" for line in text.splitlines())


def link(url: str, label: str) -> str:
    """`label` is markup already."""
    url = escape(unescape(url)).replace("|", "%7C").replace(" ", "%20")
    if "://" not in url and not url.startswith(("mailto:", "tel:")):
        return label or url
    if "<" in label or ">" in label:
        return f"{label} (<{url}>)"
    return f"<{url}|{label}>" if label else f"<{url}>"


def _element(node: Json, kind: str, depth: int) -> str:
    def fields(*names: str) -> list[str]:
        return [shown(node.get(name), depth) for name in names]

    if kind in _LEAVES:
        return _LEAVES[kind](node)
    if kind in _NESTED:
        return _NESTED[kind](node, depth)
    if kind in _STACKED:
        return lines(*fields(*_STACKED[kind])) or lines(*fields("fallback"))
    if kind in _SIDE_BY_SIDE:
        return " ".join(filter(None, (shown(item, depth) for item in items(node, "elements"))))
    if kind in _NAMED:
        name, *details = _NAMED[kind]
        return bracketed(name, *fields(*details))
    if kind.endswith(_INPUTS):
        set_to = ", ".join(fields(*(name for name in node if name.startswith(("initial_", "selected_")))))
        offered = lines(*fields("options", "option_groups")).replace("\n", " / ")
        return bracketed("Input", *fields("placeholder"), offered, set_to and f"set to {set_to}")
    words = lines(*fields(*_LIKELY)) or lines(*fields("fallback"))
    return bracketed(f"Unknown Slack element ({escape(kind)})", words) if kind else words


def _styled(node: Json) -> str:
    text = escape(string(node, "text"))
    marks = "".join(mark for style, mark in _MARKS.items() if inside(node, "style").get(style))
    core = text.strip()
    return text.replace(core, marks[::-1] + core + marks, 1) if core else text


def _run(node: Json, depth: int) -> str:
    return "".join(shown(item, depth) for item in items(node, "elements"))


def _list(node: Json, depth: int) -> str:
    indent, offset = (value if isinstance(value := node.get(name), int) else 0 for name in ("indent", "offset"))
    margin, is_ordered = "    " * min(max(indent, 0), 8), node.get("style") == "ordered"
    numbered = enumerate(items(node, "elements"), offset + 1)
    return lines(*(f"{margin}{f'{number}.' if is_ordered else '-'} {shown(item, depth)}" for number, item in numbered))


def _table(node: Json, depth: int) -> str:
    rows = [
        [" ".join(shown(cell, depth).split()) for cell in (row if isinstance(row, list) else [row])]
        for row in items(node, "rows")
    ]
    if rows:
        rows.insert(1, ["---"] * len(rows[0]))
    # A pipe inside angle brackets is markup, so only a cell without any has its pipes escaped.
    drawn = (" | ".join(cell if "<" in cell else cell.replace("|", "\\|") for cell in row) for row in rows)
    return lines(shown(node.get("caption"), depth), *(f"| {row} |" for row in drawn))


def _chart(node: Json, depth: int) -> str:
    def points(holder: Json, field: str) -> str:
        return ", ".join(f"{string(one, 'label')} {string(one, 'value')}" for one in objects(holder, field))

    chart = inside(node, "chart")
    axes = (shown(inside(chart, "axis_config").get(axis), depth) for axis in ("x_label", "y_label"))
    series = (f"{string(one, 'name')}: {points(one, 'data')}" for one in objects(chart, "series"))
    title = bracketed("Chart", shown(node.get("title"), depth), shown(string(chart, "type")), *axes)
    return lines(title, escape(lines(points(chart, "segments"), *series)))


def _call(node: Json, depth: int) -> str:
    call = inside(node, "call", "v1")
    return bracketed("Call", shown(call.get("name"), depth), "ended" if call.get("has_ended") else "")


_LEAVES: dict[str, Callable[[Json], str]] = {
    "mrkdwn": lambda node: string(node, "text"),
    "plain_text": lambda node: shown(string(node, "text")),
    "markdown": _styled,
    "raw_text": _styled,
    "text": _styled,
    "raw_number": lambda node: escape(string(node, "text") or string(node, "value")),
    "link": lambda node: link(string(node, "url"), escape(string(node, "text"))),
    "url": lambda node: link(string(node, "url"), escape(string(node, "text"))),
    "emoji": lambda node: f":{escape(string(node, 'name'))}:",
    "user": lambda node: f"<@{escape(string(node, 'user_id'))}>",
    "canvas_user_mention": lambda node: f"<@{escape(string(node, 'user_id'))}>",
    "channel": lambda node: f"<#{escape(string(node, 'channel_id'))}>",
    "usergroup": lambda node: f"<!subteam^{escape(string(node, 'usergroup_id'))}>",
    "broadcast": lambda node: f"<!{escape(string(node, 'range'))}>",
    "date": lambda node: f"<!date^{escape(string(node, 'timestamp'))}|{escape(string(node, 'fallback'))}>",
    "color": lambda node: escape(string(node, "value")),
    "divider": lambda node: "---",
}
_NESTED: dict[str, Callable[[Json, int], str]] = {
    "rich_text_section": _run,
    "rich_text_quote": lambda node, depth: quoted(_run(node, depth)),
    "rich_text_preformatted": lambda node, depth: f"```\n{_run(node, depth)}\n```",
    "rich_text_list": _list,
    "table": _table,
    "data_table": _table,
    "data_visualization": _chart,
    "call": _call,
}
