"""Finding words in a file that is too long to be shown whole."""

import re

_AROUND = 300  # characters shown on each side of a match, which is a few lines of a log


def matching_lines(text: str, words: str, room: int) -> str:
    """Each match with its line number and what surrounds it, until `room` is full."""
    pattern = re.compile(re.escape(words), re.IGNORECASE)
    passages: list[str] = []
    line, counted, position = 1, 0, 0
    while found := pattern.search(text, position):
        start, end = max(found.start() - _AROUND, 0), found.end() + _AROUND
        if start:
            start = text.find("\n", start, found.start()) + 1 or start
        if end < len(text) and (line_end := text.rfind("\n", found.end(), end)) >= 0:
            end = line_end
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        passage = f"[a match on line {line:,}]\n{text[start:end]}"
        room -= len(passage) + 1
        if room < 0 and passages:
            return "\n".join([*passages, f"[There are more from line {line:,} on. Search for something narrower.]"])
        passages.append(passage)
        position = max(end - len(words) + 1, found.end())
    return "\n".join(passages) or "No line has those words."
