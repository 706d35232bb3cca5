"""What a message's blocks show, written out as Markdown."""

import re
from collections import Counter

from tests.servers.slack.rules import nodes

_MARKS = {"code": "`", "strike": "~~", "italic": "*", "bold": "**"}


def unescape(text):
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def shown(blocks):
    pieces = []
    for block in blocks:
        if block["type"] == "rich_text":
            pieces.append(_rich_text(block))
        elif block["type"] == "section":
            pieces.append(unescape(block["text"]["text"]))
        elif block["type"] == "divider":
            pieces.append("---")
        elif block["type"] == "table":
            rows = [[cell.get("text") or _rich_text(cell) for cell in row] for row in block["rows"]]
            rows.insert(1, ["---"] * len(rows[0]))
            pieces.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    return "\n\n".join(pieces)


def text_of(content, payload=None):
    """Blocks do not keep Markdown's spelling (`_a_` or `*a*`, `#` or bold), but a post's metadata or text does.

    That spelling is trusted only if the blocks show all of its letters.
    """
    if (payload := payload or {}).get("is_plain"):
        return shown(content["blocks"])
    source = unescape(payload.get("markdown") or content["text"]).strip("\u200b")
    if not content.get("blocks"):
        return source
    on_screen = shown(content["blocks"])
    return source if _letters(source) <= _letters(on_screen) else on_screen


def footer_of(content):
    text = " ".join(node["elements"][0]["text"] for node in content.get("blocks", ()) if node["type"] == "context")

    def markdown(match):
        code, url, label, mark, inner = match.groups()
        if mark:
            mark = {"*": "**", "_": "*", "~": "~~"}[mark]
            return mark + re.sub(pattern, markdown, inner) + mark
        return code or (f"[{label}]({url})" if label else url)

    pattern = r"(`[^`]+`)|<([^|>]+)(?:\|([^>]*))?>|(?<!\w)([*_~])(\S(?:.*?\S)?)\4(?!\w)"
    return unescape(re.sub(pattern, markdown, text))


def buttons_of(content):
    return [node for node in nodes(content.get("blocks", [])) if node.get("type") == "button"]


def menus_of(content):
    return [node for node in nodes(content.get("blocks", [])) if node.get("type") == "static_select"]


def label_of(option):
    """With the line beneath, where a long label goes on."""
    first, rest = option["text"]["text"], option.get("description", {}).get("text")
    return first.removesuffix("…") + rest.removeprefix("…") if rest else first


def _letters(text):
    return Counter(filter(str.isalpha, text))


def _rich_text(block):
    text, previous = "", None
    for part in block["elements"]:
        if previous:
            text += "\n" if previous == part["type"] == "rich_text_list" else "\n\n"
        text += _part(part)
        previous = part["type"]
    return text


def _part(part):
    if part["type"] == "rich_text_list":
        lines = []
        for number, item in enumerate(part["elements"], part.get("offset", 0) + 1):
            marker = f"{number}." if part["style"] == "ordered" else "-"
            lines.append(f"{'> ' * part.get('border', 0)}{'    ' * part.get('indent', 0)}{marker} {_part(item)}")
        return "\n".join(lines)
    text = "".join(map(_element, part["elements"]))
    if part["type"] == "rich_text_preformatted":
        return f"```{part.get('language', '')}\n{text}\n```"
    return re.sub(r"(?m)^", "> ", text) if part["type"] == "rich_text_quote" else text.removeprefix("\n")


def _element(element):
    if element["type"] == "emoji":
        return f":{element['name']}:"
    if element["type"] == "user":
        return f"<@{element['user_id']}>"
    text = element.get("text", "")
    if element["type"] == "link":
        text = f"[{text}]({element['url']})" if text else element["url"]
    for style, mark in _MARKS.items():
        if element.get("style", {}).get(style):
            text = mark + text + mark
    return text
