"""Fitting a name or a label into a platform's limit."""

import re


def shorten(text: str, limit: int) -> str:
    """Counts UTF-16 units, the stricter of the two ways that a platform might."""
    units = text.encode("utf-16-le", errors="ignore")
    if len(units) <= 2 * limit:
        return text
    return units[: 2 * (limit - 1)].decode("utf-16-le", errors="ignore").rstrip() + "…"


def without_address(text: str, mention: str) -> str:
    """`mention` is a pattern for the bot's own. At either end it only calls the bot; inside a sentence it is a word."""
    if opening := re.match(rf"(?:\s*{mention}[,:]?)+", text):
        text = text[opening.end() :]
    # One pattern anchored at the end would be tried again from every mention.
    last = max(re.finditer(rf"(?:{mention}\s*)+", text), key=re.Match.end, default=None)
    if last and last.end() == len(text):
        text = text[: last.start()]
    return re.sub(mention, "@Greenroom", text).strip()
