"""Routes that carry their own token: a channel's webhooks, and the answers to interactions."""

import re
import time

from tests.servers.discord.messages import channel_for, check_list, check_open, edit, message_for, write
from tests.servers.discord.model import EPHEMERAL, LABEL, LOADING, SELECT, Can, Message, User, Webhook, seconds
from tests.servers.discord.wire import ApiError, require, route

ACKNOWLEDGE_SECONDS = 3
TOKEN_SECONDS = 15 * 60
RESERVED = re.compile("discord|clyde|```|^everyone$|^here$", re.IGNORECASE)
RESPONSES = {2: (4, 5, 9), 3: (4, 5, 6, 9), 4: (8,), 5: (4, 5, 6)}  # by the kind of interaction


def _check_name(name):
    require(1 <= len(name.strip()) <= 80 and not RESERVED.search(name), "username is not allowed")


def _webhooks_in(world, request):
    channel = channel_for(world, request.ids["channel_id"], Can.MANAGE_WEBHOOKS)
    require(channel.parent is None, "a thread has no webhooks")
    return channel, [hook for hook in world.webhooks.values() if hook.channel is channel and not hook.deleted]


def _webhook_json(world, webhook):
    ours = {"application_id": world.application_id} if webhook.owner is world.bot else {"application_id": None}
    data = {"id": webhook.id, "type": 1, "token": webhook.token, "channel_id": webhook.channel.id}
    return data | ours | {"user": webhook.owner.json()}


def add_webhook(world, channel, owner):
    webhook_id = world.new_id()
    webhook = world.webhooks[webhook_id] = Webhook(webhook_id, f"webhook-{webhook_id}", channel, owner)
    return webhook


@route("GET", "/channels/{channel_id}/webhooks")
def list_webhooks(world, request):
    return [_webhook_json(world, webhook) for webhook in _webhooks_in(world, request)[1]]


@route("POST", "/channels/{channel_id}/webhooks")
def create_webhook(world, request):
    channel, existing = _webhooks_in(world, request)
    _check_name(request.body["name"])
    if len(existing) >= 15:
        raise ApiError(400, 30007, "Maximum number of webhooks reached (15)")
    return _webhook_json(world, add_webhook(world, channel, world.bot))


@route("POST", "/webhooks/{webhook_id}/{webhook_token}")
def execute(world, request):
    if request.ids["webhook_id"] == world.application_id:
        return _follow_up(world, request)
    webhook, body = world.webhooks.get(request.ids["webhook_id"]), request.body
    if webhook is None or webhook.token != request.ids["webhook_token"]:
        raise ApiError(401, 50027, "Invalid Webhook Token", broke_rule=True)
    if webhook.deleted:
        raise ApiError(404, 10015, "Unknown Webhook")
    channel = world.channels.get(request.query.get("thread_id", webhook.channel.id))
    if channel is None or webhook.channel not in (channel, channel.parent):
        raise ApiError(400, 10003, "Unknown Channel")
    check_open(channel)
    _check_name(name := body.get("username", "Greenroom"))
    extra = {"webhook_id": webhook.id, "application_id": world.application_id}
    message = Message(world.new_id(), channel, User(webhook.id, name, bot=True), ours=True, extra=extra)
    message.avatar_url = body.get("avatar_url", "")
    world.publish(write(world, message, body, request.files))
    return world.message_json(message) if request.query.get("wait") in ("true", "1") else None


@route("POST", "/interactions/{interaction_id}/{interaction_token}/callback")
def acknowledge(world, request):
    interaction = world.interactions.get(request.ids["interaction_token"])
    if interaction and interaction.acknowledged.is_set():
        raise ApiError(400, 40060, "Interaction has already been acknowledged")
    if interaction is None or time.monotonic() - interaction.began > ACKNOWLEDGE_SECONDS:
        raise ApiError(404, 10062, "Unknown interaction")
    kind, data = request.body["type"], request.body.get("data", {})
    require(kind in RESPONSES[interaction.type], "this response does not suit the interaction")
    if kind == 4:
        interaction.original = world.publish(write(world, _answer(world, interaction, data), data, {}))
    elif kind == 5:
        placeholder = _answer(world, interaction, data)
        placeholder.flags |= LOADING
        interaction.original = world.publish(placeholder)
    elif kind == 8:
        require(len(data["choices"]) <= 25, "more than 25 choices")
        require(all(0 < len(c["name"]) <= 100 and len(c["value"]) <= 100 for c in data["choices"]), "a choice's length")
    elif kind == 9:
        _check_form(data)
    interaction.response = request.body
    interaction.acknowledged_after = time.monotonic() - interaction.began
    interaction.acknowledged.set()


def _check_form(form):
    require(0 < len(form["title"]) <= 45 and 0 < len(form["custom_id"]) <= 100, "a form's title or id")
    require(1 <= len(form["components"]) <= 5, "a form has 1 to 5 components")
    fields = [each for each in form["components"] if each["type"] == LABEL]
    require(len({field["component"]["custom_id"] for field in fields}) == len(fields), "a custom_id is repeated")
    for field in fields:
        control = field["component"]
        require(0 < len(field["label"]) <= 45, "a field's label")
        if control["type"] == SELECT:
            check_list(control)
        else:
            require(len(control.get("value", "")) <= control.get("max_length", 4000) <= 4000, "a field's length")


def _answer(world, interaction, body):
    private = (body.get("flags") or 0) & EPHEMERAL
    extra = {"webhook_id": world.application_id, "application_id": world.application_id}
    extra["interaction_metadata"] = {"id": interaction.id, "type": interaction.type, "user": interaction.user.json()}
    message = Message(world.new_id(), interaction.channel, world.bot, type=20, flags=private, ours=True, extra=extra)
    message.private_to = interaction.user if private else None
    return message


def _interaction(world, request):
    interaction = world.interactions.get(request.ids["webhook_token"])
    if interaction is None or not interaction.acknowledged.is_set():
        raise ApiError(404, 10015, "Unknown Webhook")
    if world.clock() - seconds(interaction.id) > TOKEN_SECONDS:
        raise ApiError(401, 50027, "Invalid Webhook Token")
    if interaction.channel.id not in world.channels:
        raise ApiError(404, 10003, "Unknown Channel")
    return interaction


def _answered(world, request):
    interaction = _interaction(world, request)
    message = world.messages.get(request.ids.get("message_id") or interaction.original.id)
    belongs = message and message.extra.get("interaction_metadata", {}).get("id") == interaction.id
    if message is None or not (belongs or message is interaction.original):
        raise ApiError(404, 10008, "Unknown Message")
    return message


def _follow_up(world, request):
    interaction = _interaction(world, request)
    require(not request.body.keys() & {"username", "avatar_url"}, "a follow-up has no name of its own")
    if interaction.original.flags & LOADING:
        return edit(world, _answered(world, request), request)  # whatever visibility the follow-up asked for
    message = write(world, _answer(world, interaction, request.body), request.body, request.files)
    return world.message_json(world.publish(message))


@route("GET", "/webhooks/{webhook_id}/{webhook_token}/messages/@original")
def get_answer(world, request):
    return world.message_json(_answered(world, request))


@route("PATCH", "/webhooks/{webhook_id}/{webhook_token}/messages/@original")
@route("PATCH", "/webhooks/{webhook_id}/{webhook_token}/messages/{message_id}")
def edit_answer(world, request):
    return edit(world, _answered(world, request), request)


@route("DELETE", "/webhooks/{webhook_id}/{webhook_token}/messages/@original")
def delete_answer(world, request):
    world.delete_message(_answered(world, request))


@route("DELETE", "/webhooks/{webhook_id}/{webhook_token}/messages/{message_id}")
def delete_post(world, request):
    webhook = world.webhooks.get(request.ids["webhook_id"])
    if webhook is None or webhook.deleted or webhook.token != request.ids["webhook_token"]:
        raise ApiError(404, 10015, "Unknown Webhook")
    channel = world.channels.get(request.query.get("thread_id", webhook.channel.id))
    message = message_for(world, channel, request.ids["message_id"])
    if message.extra.get("webhook_id") != webhook.id:
        raise ApiError(404, 10008, "Unknown Message")
    world.delete_message(message)
