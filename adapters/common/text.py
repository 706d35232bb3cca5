"""Fitting a name or a label into a platform's limit."""


def shorten(text: str, limit: int) -> str:
    """Counts UTF-16 units, the stricter of the two ways that a platform might."""
    units = text.encode("utf-16-le", errors="ignore")
    if len(units) <= 2 * limit:
        return text
    return units[: 2 * (limit - 1)].decode("utf-16-le", errors="ignore").rstrip() + "…"
