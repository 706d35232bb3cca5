"""Discord's own notices, such as a pin or a new member. Its apps write their words, so the JSON has none."""

from discord import MessageType

from adapters.discord.payloads import Json, is_notice, name_of

_BOOST = "{who} boosted the server"
_WORDS = {
    MessageType.recipient_add: "{who} added {whom}",
    MessageType.recipient_remove: "{who} removed {whom}",
    MessageType.call: "{who} started a call",
    MessageType.channel_name_change: "{who} changed the name to",
    MessageType.channel_icon_change: "{who} changed the icon",
    MessageType.pins_add: "{who} pinned a message",
    MessageType.new_member: "{who} joined the server",
    MessageType.premium_guild_subscription: _BOOST,
    MessageType.premium_guild_tier_1: _BOOST,
    MessageType.premium_guild_tier_2: _BOOST,
    MessageType.premium_guild_tier_3: _BOOST,
    MessageType.channel_follow_add: "{who} made this channel follow",
    MessageType.thread_created: "{who} started a thread",
    MessageType.auto_moderation_action: "AutoMod flagged a message by {who}",
    MessageType.role_subscription_purchase: "{who} subscribed",
    MessageType.stage_start: "{who} started a stage",
    MessageType.stage_end: "{who} ended a stage",
    MessageType.stage_speaker: "{who} is now a speaker",
    MessageType.stage_raise_hand: "{who} asks to speak",
    MessageType.stage_topic: "{who} changed the stage's topic",
    MessageType.purchase_notification: "{who} bought",
    MessageType.poll_result: "A poll by {who} has closed",
}
_BY_NUMBER = {kind.value: f"Discord's notice: {kind.name.replace('_', ' ')}" for kind in MessageType} | {
    kind.value: words for kind, words in _WORDS.items()
}


def notice(message: Json) -> str:
    """Empty for a message that someone wrote."""
    if not is_notice(message):
        return ""
    words = _BY_NUMBER.get(message["type"], f"A notice of type {message['type']} from Discord").format(
        who=name_of(message["author"]) if "author" in message else "Someone",
        whom=", ".join(map(name_of, message.get("mentions") or ())) or "someone",
    )
    purchase = (message.get("purchase_notification") or {}).get("guild_product_purchase") or {}
    subscription = message.get("role_subscription_data") or {}
    details = [message.get("content"), purchase.get("product_name"), subscription.get("tier_name")]
    return f"[{': '.join(filter(None, [words, *details]))}]"
