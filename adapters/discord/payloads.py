"""Small facts about the JSON that Discord sends."""

from datetime import datetime
from typing import Any

from discord import MessageFlags, MessageType
from discord.utils import DISCORD_EPOCH

from bot.ports.events import Place
from bot.ports.posts import Sent

Json = dict[str, Any]

PLATFORM = "discord"
NO_UNFURLING = MessageFlags.suppress_embeds.flag
EPHEMERAL = MessageFlags.ephemeral.flag
LOADING = MessageFlags.loading.flag

_SPOKEN = {
    kind.value
    for kind in (
        MessageType.default,
        MessageType.reply,
        MessageType.chat_input_command,
        MessageType.context_menu_command,
    )
}
_IDS_PER_MILLISECOND = 1 << 22


def time_of(snowflake: str | int) -> float:
    """The low bits stay on as a fraction, so that two messages of one millisecond still differ in time."""
    return (int(snowflake) / _IDS_PER_MILLISECOND + DISCORD_EPOCH) / 1000


def id_at(time: float) -> int:
    return max(0, int((time * 1000 - DISCORD_EPOCH) * _IDS_PER_MILLISECOND))


def has_flag(message: Json, flag: int) -> bool:
    return bool((message.get("flags") or 0) & flag)


def is_spoken(message: Json) -> bool:
    """False for Discord's own notices, a command's placeholder, and what only one person sees."""
    return message["type"] in _SPOKEN and not has_flag(message, LOADING | EPHEMERAL)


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
