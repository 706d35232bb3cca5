"""Small facts about the JSON that Discord sends."""

from datetime import datetime
from typing import Any

from discord import MessageFlags, MessageType
from discord.utils import snowflake_time

from bot.ports.events import Place, is_aside
from bot.ports.posts import Sent

Json = dict[str, Any]

PLATFORM = "discord"
NO_UNFURLING = MessageFlags(suppress_embeds=True).value
EPHEMERAL = MessageFlags(ephemeral=True).value
LOADING = MessageFlags(loading=True).value
VOICE_MESSAGE = MessageFlags(voice=True).value

_SPOKEN = {
    kind.value
    for kind in (
        MessageType.default,
        MessageType.reply,
        MessageType.chat_input_command,
        MessageType.context_menu_command,
    )
}
_LONGEST_ID = 20  # digits
_IDS_PER_MILLISECOND = 1 << 22
_EPOCH_MILLISECONDS = round(snowflake_time(0).timestamp() * 1000)


def time_of(snowflake: str | int) -> float:
    """The low bits stay on as a fraction, so that two messages of one millisecond still differ in time."""
    return (int(snowflake) / _IDS_PER_MILLISECOND + _EPOCH_MILLISECONDS) / 1000


def time_if_id(text: str) -> float | None:
    return time_of(text) if text.isascii() and text.isdigit() and len(text) <= _LONGEST_ID else None


def id_at(time: float) -> int:
    return max(0, int((time * 1000 - _EPOCH_MILLISECONDS) * _IDS_PER_MILLISECOND))


def has_flag(message: Json, flag: int) -> bool:
    return bool((message.get("flags") or 0) & flag)


def is_notice(message: Json) -> bool:
    """Whether Discord itself is speaking, as it does about a pin or a new member."""
    return message.get("type", MessageType.default.value) not in _SPOKEN


def forwarded_in(message: Json) -> list[Json]:
    """Copies, made when they were forwarded. They name no author. Of an aside, only a placeholder is left."""
    copies = [snapshot.get("message") or {} for snapshot in message.get("message_snapshots") or ()]
    return [{"content": "[An aside, left out]"} if is_aside(copy.get("content") or "") else copy for copy in copies]


def objects_in(holder: Json, *names: str) -> list[Json]:
    """The objects in these fields, each alone or in a list. An element that we do not know may hold anything."""
    values = [value if isinstance(value := holder.get(name), list) else [value] for name in names]
    return [each for value in values for each in value if isinstance(each, dict)]


def name_of(user: Json) -> str:
    return str(user.get("global_name") or user["username"])


def is_spoken(message: Json) -> bool:
    """False for Discord's own notices, a command's placeholder, and what only one person sees."""
    return not is_notice(message) and not has_flag(message, LOADING | EPHEMERAL)


def interaction_of(message: Json) -> str:
    """The id of the command or press that a message answers, or empty."""
    return str((message.get("interaction_metadata") or {}).get("id", ""))


def as_sent(message: Json) -> Sent:
    at = time_of(message["id"])
    # A command's answer takes over the placeholder's id, which is older than its words.
    if interaction_of(message) and (edited := message.get("edited_timestamp")):
        at = max(at, datetime.fromisoformat(edited).timestamp())
    return Sent(message["id"], at)


def channel_of(place: Place) -> str:
    """To Discord a thread is a channel of its own."""
    return place.thread or place.channel


def permission_to_post(place: Place) -> str:
    """As Discord's settings name it."""
    return "Send Messages in Threads" if place.thread else "Send Messages"
