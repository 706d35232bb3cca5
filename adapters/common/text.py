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
    text = re.sub(rf"^(?:\s*{mention}[,:]?)+|(?:{mention}\s*)+$", "", text)
    return re.sub(mention, "@Greenroom", text).strip()
