"""Turns Slack's payloads into the core's events. Every `deadline` is monotonic, and bounds the wait for names."""

import asyncio

from adapters.slack import controls, markup
from adapters.slack.api import PLATFORM, Api, Json
from adapters.slack.directory import Directory
from adapters.slack.outsiders import is_member
from adapters.slack.private import reply_token
from adapters.slack.render import thread_of_button
from adapters.slack.tokens import Identity
from bot.ports.events import Attachment, Command, Message, Person, Place, Press

# Every other subtype is an edit, a deletion or a notice.
_SPOKEN = (None, "bot_message", "file_share", "me_message", "thread_broadcast")
_SLACKBOT = "USLACKBOT"  # which users.info does not call a bot


def is_spoken(message: Json) -> bool:
    return message.get("subtype") in _SPOKEN and not message.get("hidden")


class Reader:
    def __init__(self, api: Api, me: Identity, directory: Directory) -> None:
        self.me = me
        self._api = api
        self._directory = directory

    def place(self, channel: str, thread: str = "") -> Place:
        # Always our own workspace: in a shared channel, payloads name the sender's.
        return Place(PLATFORM, self.me.workspace_id, channel, thread, direct=channel.startswith("D"))

    def place_of(self, channel: str, message: Json) -> Place:
        """A thread's root stays in the channel, although it has a `thread_ts` once it has replies."""
        thread = message.get("thread_ts", "")
        return self.place(channel, "" if thread == message["ts"] else thread)

    def place_of_press(self, body: Json) -> Place:
        return self.place(body["channel"]["id"], thread_of_button(body["actions"][0]["action_id"]))

    def place_of_submission(self, body: Json) -> Place:
        pressed = controls.pressed_for(body["view"])
        return self.place(pressed["channel"], pressed["thread"])

    def is_ours(self, message: Json) -> bool:
        return message.get("user") == self.me.user_id or message.get("bot_id") == self.me.bot_id

    async def message(self, channel: str, message: Json, deadline: float) -> Message:
        place = self.place_of(channel, message)
        raw = _words(message)
        author, (text, mentioned) = await asyncio.gather(
            self._author(message, place, deadline), self._text(raw, place, deadline)
        )
        return Message(
            message["ts"],
            place,
            author,
            float(message["ts"]),
            text,
            mentions_bot=self.me.user_id in markup.mentioned(message.get("text") or "", "@"),
            mentioned=mentioned,
            attachments=tuple(_attachment(file) for file in message.get("files", ()) if file.get("name")),
            ours=self.is_ours(message),
        )

    async def command(self, body: Json, deadline: float) -> Command:
        place = self.place(body["channel_id"])
        author, (text, mentioned), _ = await asyncio.gather(
            self._person(body["user_id"], body.get("user_name", ""), place, deadline),
            self._text(body.get("text", ""), place, deadline),
            # A command can come from anywhere, so whether we are in the channel must be current.
            self._directory.channels.get(place.channel, deadline, fresh=True),
        )
        at = self._api.now()
        token = reply_token(body.get("response_url", ""), place, at)
        name = body["command"].removeprefix("/")
        return Command(body["trigger_id"], place, author, at, name, text, mentioned=mentioned, token=token)

    async def shortcut(self, body: Json, deadline: float) -> Command:
        """A command chosen from a message's menu. The shortcut's id is the command, as it would be typed."""
        place = self.place_of(body["channel"]["id"], body["message"])
        author, about, _ = await asyncio.gather(
            self._actor(body, place, deadline),
            self.message(place.channel, body["message"], deadline),
            self._directory.channels.get(place.channel, deadline, fresh=True),
        )
        at = self._api.now()
        token = reply_token(body.get("response_url", ""), place, at)
        name, _, text = body["callback_id"].partition(" ")
        return Command(body["trigger_id"], place, author, at, name, text, token=token, about=about)

    async def press(self, body: Json, deadline: float) -> Press:
        place, action = self.place_of_press(body), body["actions"][0]
        author = await self._actor(body, place, deadline)
        at = float(action["action_ts"])
        token = reply_token(body.get("response_url", ""), place, at)
        return Press(f"{author.id}-{action['action_ts']}", place, author, at, controls.value_of(action), token)

    async def submission(self, body: Json, deadline: float) -> Press:
        """A submitted form, as a press of the button that opened it."""
        place, view = self.place_of_submission(body), body["view"]
        pressed, fields = controls.pressed_for(view), controls.answers(view)
        author = await self._actor(body, place, deadline)
        return Press(view["id"], place, author, self._api.now(), pressed["value"], pressed["token"], fields=fields)

    async def _actor(self, body: Json, place: Place, deadline: float) -> Person:
        return await self._person(body["user"]["id"], body["user"].get("username", ""), place, deadline)

    async def _author(self, message: Json, place: Place, deadline: float) -> Person:
        if message.get("bot_id") or not message.get("user"):
            name = message.get("username") or message.get("bot_profile", {}).get("name") or "App"
            id = self.me.user_id if self.is_ours(message) else message.get("user") or message.get("bot_id", "")
            return Person(id, name, is_bot=True)
        return await self._person(message["user"], _name(message.get("user_profile", {})), place, deadline)

    async def _person(self, id: str, hint: str, place: Place, deadline: float) -> Person:
        user, creator = await asyncio.gather(self._directory.users.get(id, deadline), self._creator(place, deadline))
        # A guest from another organisation may be an admin, but of their own workspace.
        admin = is_member(user, self.me.workspace_id) and bool(user.get("is_admin") or user.get("is_owner"))
        is_bot = bool(user.get("is_bot")) or id == _SLACKBOT
        return Person(id, _name(user) or hint or id, is_bot, manager=admin or id == creator, admin=admin)

    async def _creator(self, place: Place, deadline: float) -> str:
        if place.direct:
            return ""
        return str((await self._directory.channels.get(place.channel, deadline)).get("creator", ""))

    async def _text(self, raw: str, place: Place, deadline: float) -> tuple[str, tuple[Person, ...]]:
        raw = markup.without_mention(raw, self.me.user_id)
        unnamed = [id for id, label in markup.mentioned(raw, "#").items() if not label]
        people, channels = await asyncio.gather(
            asyncio.gather(*(self._person(*one, place, deadline) for one in markup.mentioned(raw, "@").items())),
            asyncio.gather(*(self._channel_name(id, place, deadline) for id in unnamed)),
        )
        names = {person.id: person.name for person in people} | dict(zip(unnamed, channels, strict=True))
        return markup.readable(raw, names), tuple(people)

    async def _channel_name(self, id: str, place: Place, deadline: float) -> str:
        channel = await self._directory.channels.get(id, deadline)
        # We may know a private channel's name that the people here are not meant to.
        if "error" in channel or (channel.get("is_private") and id != place.channel):
            return "private-channel"
        return str(channel.get("name", id))


def _name(user: Json) -> str:
    return str(user.get("display_name") or user.get("real_name") or user.get("name") or "")


def _words(message: Json) -> str:
    """A message's text, with what it forwards. Many apps put all they say in attachments."""
    text = message.get("text") or ""
    quoted = [
        attachment.get("text") or attachment.get("fallback") or ""
        for attachment in message.get("attachments", ())
        if attachment.get("is_share") or not text
    ]
    return "\n".join([text, *(f"&gt; {line}" for quote in quoted for line in quote.splitlines())])


def _attachment(file: Json) -> Attachment:
    url = file.get("url_private_download") or file.get("url_private") or ""
    return Attachment(file["name"], file.get("mimetype", ""), file.get("size", 0), url)
