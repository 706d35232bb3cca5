"""Rewriting prose while code stays byte for byte."""

from collections.abc import Callable

from adapters.markdown.outline import outline_of


def outside_code(text: str, change: Callable[[str], str]) -> str:
    """Applies `change` to each stretch between fenced blocks and inline code.

    Text that is merely indented counts as prose: not every platform shows it as code, so it must still be escaped.
    """
    if "`" not in text and "~~~" not in text:  # most text, and parsing is costly
        return change(text) if text else ""
    outline = outline_of(text)
    code = sorted([*((fence.start, fence.end) for fence in outline.fences), *outline.inline_code])
    result = []
    position = 0
    for start, end in [*code, (len(text), len(text))]:
        if position < start:
            result.append(change(text[position:start]))
        result.append(text[start:end])
        position = end
    return "".join(result)
