"""A message's `text`, which Slack shows in notifications and reads to screen readers, where Markdown would be noise."""

from adapters.slack.api import Json
from adapters.slack.elements import inside, objects, shown, string
from adapters.slack.markup import escape
from adapters.slack.render import MAX_TEXT

_BODY = ("rich_text", "table")


def plain_text(body: Json) -> str:
    """The words of a rendered post's blocks, without its small print and controls."""
    lines = [_words(block) for block in body["blocks"] if block["type"] in _BODY]
    text = "\n".join(lines).strip()
    return text if text and len(text.encode(errors="replace")) <= MAX_TEXT else str(body["text"])


def markdown_of(our_message: Json) -> str:
    """As it was written, or else as its blocks show it. Where Slack leaves the metadata out, its `text` stands in."""
    payload = inside(our_message, "metadata", "event_payload")
    if payload.get("is_plain"):
        return "\n\n".join(shown(block) for block in objects(our_message, "blocks") if block.get("type") in _BODY)
    return string(payload, "markdown") or string(our_message, "text")


def _words(node: Json) -> str:
    match node["type"]:
        case "text" | "raw_text":
            return escape(node["text"])
        case "link":
            return escape(f"{node['text']} ({node['url']})" if "text" in node else node["url"])
        case "emoji":
            return f":{node['name']}:"
        case "user":
            return f"<@{node['user_id']}>"
        case "table":
            return "\n".join(" · ".join(map(_words, row)) for row in node["rows"])
        case "rich_text_list":
            is_ordered, items = node["style"] == "ordered", enumerate(node["elements"], node.get("offset", 0) + 1)
            return "\n".join(f"{f'{number}.' if is_ordered else '•'} {_words(item)}" for number, item in items)
        case kind:
            return ("\n" if kind == "rich_text" else "").join(map(_words, node["elements"]))
