"""Review dates, from the English in which people write them. Days are UTC's."""

import calendar
import re
from datetime import UTC, datetime, timedelta

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_MONTH = "|".join([*_MONTHS, "sept", *(name[:3] for name in _MONTHS)])
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"

DATE = (
    r"(?:(?:in|on|by|after|at) )?(?:the )?(?a:"
    r"(?P<iso>\d{4}-\d\d-\d\d)"
    rf"|(?P<count>\d{{1,4}}|an?|next|{'|'.join(_NUMBERS)}) (?P<unit>{'|'.join(_DAYS_IN | _MONTHS_IN)})s?"
    r"|(?P<tomorrow>tomorrow)"
    rf"|(?:next )?(?P<weekday>{'|'.join(_WEEKDAYS)})"
    rf"|(?:next |early |(?P<part>mid|late|end of)[ -])?"
    rf"(?:q(?P<quarter>[1-4])|(?:(?P<day>{_DAY}) (?:of )?)?(?P<month>{_MONTH})(?: (?P<day_after>{_DAY})\b)?)"
    r"(?:,? (?P<year>\d{4}))?"
    r")\b"
)


def date_from(found: re.Match[str], now: float) -> float | None:
    """For a match of `DATE`; None if there is no such day, or it is not ahead.

    It keeps the present time of day, at which this team is known to be awake.
    """
    today = datetime.fromtimestamp(now, UTC)
    try:
        date = _date({name: (value or "").lower() for name, value in found.groupdict().items()}, today)
    except (ValueError, OverflowError):
        return None
    return date.timestamp() if date > today else None


def spelt_out(at: float) -> str:
    date = datetime.fromtimestamp(at, UTC)
    return f"{date.day} {_MONTHS[date.month - 1].title()} {date.year} ({date:%Y-%m-%d})"


def _date(said: dict[str, str], today: datetime) -> datetime:
    if said["iso"]:
        year, month, day = map(int, said["iso"].split("-"))
        return today.replace(year, month, day)
    if said["tomorrow"]:
        return today + timedelta(days=1)
    if said["weekday"]:
        return today + timedelta(days=(_WEEKDAYS.index(said["weekday"]) - today.weekday()) % 7 or 7)
    if unit := said["unit"]:
        word = said["count"]
        count = int(word) if word.isdecimal() else _NUMBERS.index(word) + 1 if word in _NUMBERS else 1
        if unit in _DAYS_IN:
            return today + timedelta(days=count * _DAYS_IN[unit])
        year, month = divmod(today.year * 12 + today.month - 1 + count * _MONTHS_IN[unit], 12)
        return today.replace(year, month + 1, min(today.day, calendar.monthrange(year, month + 1)[1]))
    lateness = {"": 0, "mid": 1}.get(said["part"], 2)
    if said["quarter"]:
        month = int(said["quarter"]) * 3 - 2 + lateness
    else:
        month = [name[:3] for name in _MONTHS].index(said["month"][:3]) + 1
    day = int((said["day"] or said["day_after"]).rstrip("stndrh") or (1, 15, 28)[lateness])
    is_past = (month, day) <= (today.month, today.day)
    return today.replace(int(said["year"] or today.year + is_past), month, day)
