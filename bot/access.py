"""Who may use the bot, where, and how often."""

from collections import deque
from collections.abc import Sequence

from bot.errors import CommandError
from bot.events import Person, Place
from bot.settings import Settings

_MINUTE = 60
_PEOPLE_REMEMBERED = 10_000


def shut_out(settings: Settings, place: Place, person: Person | None) -> str | None:
    """Why nothing is taken from this place or person."""
    if place.platform == "terminal":
        return None
    if place.direct and place.platform == "discord" and not settings.discord_dms:
        return "Direct messages are off. Use me in a server, or ask whoever runs this bot to set GREENROOM_DISCORD_DMS."
    if place.workspace and settings.allowed_servers and place.workspace not in settings.allowed_servers:
        return "I am not enabled here. Whoever runs this bot can add this server to GREENROOM_ALLOWED_SERVERS."
    if not place.direct and settings.allowed_channels and place.channel not in settings.allowed_channels:
        return "I am not enabled in this channel. Whoever runs this bot can add it to GREENROOM_ALLOWED_CHANNELS."
    if person and not _is_among(settings, settings.allowed_people, place, person):
        return "You are not on this bot's list. Whoever runs it can add you to GREENROOM_ALLOWED_PEOPLE."
    return None


def is_manager(settings: Settings, person: Person) -> bool:
    return person.manager or not {person.id, *person.roles}.isdisjoint(settings.managers)


def may_steer(settings: Settings, place: Place, person: Person) -> bool:
    return _is_among(settings, settings.panel_users, place, person)


def require_panel_user(settings: Settings, place: Place, person: Person) -> None:
    if not may_steer(settings, place, person):
        raise CommandError("Only some people may start or steer a panel here (GREENROOM_PANEL_USERS). Ask one of them.")


def require_soul_changer(settings: Settings, place: Place, person: Person) -> None:
    if not _is_among(settings, settings.soul_changers, place, person):
        raise CommandError("Only some people may change the soul here (GREENROOM_SOUL_CHANGERS). Ask one of them.")


def require_manager(settings: Settings, place: Place, person: Person, action: str) -> None:
    """For what touches this place alone, so a DM is its person's to manage."""
    if not (place.direct or is_manager(settings, person)):
        raise CommandError(f"Only someone who manages this channel can {action}. Ask one of them.")


def require_repository_linker(settings: Settings, place: Place, person: Person) -> None:
    """Anyone can open a DM, so being in one opens no repository."""
    if place.direct and not is_manager(settings, person):
        raise CommandError(
            "Only a manager can link a repository to a DM (GREENROOM_MANAGERS). Ask in a linked channel."
        )
    require_manager(settings, place, person, "link a repository")


def require_stopper(settings: Settings, place: Place, person: Person, asker: str) -> None:
    if person.id != asker and not is_manager(settings, person):
        raise CommandError("Only the person who asked, or someone who manages this channel, can stop this panel.")


def _is_among(settings: Settings, listed: Sequence[str], place: Place, person: Person) -> bool:
    if not listed or place.platform == "terminal" or not {person.id, *person.roles}.isdisjoint(listed):
        return True
    return "managers" in listed and is_manager(settings, person)


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._requests: dict[str, deque[float]] = {}
        self._warned: dict[str, float] = {}

    def refusal(self, place: Place, person: Person, now: float) -> str | None:
        """Counts one request, unless it is one too many."""
        if not self._per_minute or place.platform == "terminal":
            return None
        if len(self._requests) > _PEOPLE_REMEMBERED:
            self._requests = {key: times for key, times in self._requests.items() if times[-1] > now - _MINUTE}
        times = self._requests.setdefault(place.person_key(person.id), deque(maxlen=self._per_minute))
        if len(times) == self._per_minute and times[0] > now - _MINUTE:
            wait = int(times[0] + _MINUTE - now) + 1
            return f"That is more than {self._per_minute} requests in a minute. Send it again in {wait} seconds."
        times.append(now)
        return None

    def should_warn(self, place: Place, person: Person, now: float) -> bool:
        """Once a minute, or a flood would be answered with a flood."""
        self._warned = {key: at for key, at in self._warned.items() if at > now - _MINUTE}
        is_first = place.person_key(person.id) not in self._warned
        self._warned.setdefault(place.person_key(person.id), now)
        return is_first
