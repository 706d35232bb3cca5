"""People on the loopback Slack."""

import asyncio
import mimetypes
import re
import time

from adapters.slack.chat import Slack
from tests.platforms.driver import Room, Seen, ServerDriver, Trouble
from tests.servers.slack import screen
from tests.servers.slack.rules import nodes
from tests.servers.slack.server import Fault, SlackServer
from tests.servers.slack.workspace import APP_TOKEN, BOT_TOKEN, BOT_USER, Upload

PATIENCE = 30  # only there to turn a hang into a failure
_LABEL = re.compile(r"(?m)^\*\*(.+?)\*\* \*\((.*)\)\*(?:\n\n|\Z)")
_USERNAME = re.compile(r"(.*?)(?: \((.*)\))?")
_TYPED = re.compile(r"(`+).*?\1|(?<![\w@])([@#])([\w-]+)|(https?://[^\s<>|]*[\w/])", re.DOTALL)


class SlackDriver(ServerDriver):
    """Slack shows a file as a message of its own. Here it is listed with the post it was sent with.

    That goes for a private post's file too, which really arrives in the person's DM.
    """

    platform = "slack"
    has_replies = False

    def __init__(self, clock=time.time, *, rate_limits=False):
        super().__init__(clock)
        self.server = SlackServer(lambda: self.clock(), rate_limits=rate_limits)  # noqa: PLW0108 (a test may swap it)
        self.workspace = self.server.workspace
        self._threads = set()
        self._channel_ids = {}
        self._texts = {}
        self._user("Maya")

    async def start(self):
        await self.server.start()

    async def stop(self):
        await self.server.stop()
        assert not self.server.violations, f"The bot broke Slack's rules: {self.server.violations}"

    def env(self):
        return {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN, "SLACK_API_URL": self.server.api_url}

    def adapter(self):
        return Slack(BOT_TOKEN, APP_TOKEN, api_url=self.server.api_url)

    async def online(self):
        async with asyncio.timeout(PATIENCE):
            await self.server.sockets.online.wait()

    def person_id(self, name):
        return self._user(name).id

    async def channel(self, name):
        self._channel_ids[name] = self.workspace.channel(name, creator=self.person_id("Maya")).id
        return Room(self._channel_ids[name])

    async def dm(self, who):
        return Room(self.workspace.dm(self.person_id(who)).id)

    async def thread(self, on):
        self._threads.add(room := Room(on.room.channel, on.room.thread or on.id))
        return room

    def thread_on(self, message):
        room = Room(message.room.channel, message.id)
        return room if room in self._threads or self._channel(room).rooms.get(message.id) else None

    async def say(self, room, who, text, *, mention=False, reply_to=None, files=None, bot=False):
        uploads = [self.upload(name, data) for name, data in (files or {}).items()]
        return self._say(room, who, {"text": self._typed(text)}, mention, bot, uploads)

    async def say_raw(self, room, who, fields, *, mention=False, bot=False):
        return self._say(room, who, fields, mention, bot, [])

    def _say(self, room, who, fields, mention, bot, uploads):
        user = self._user(who, bot=bot)
        extra = {"bot_id": f"B{user.id}", "bot_profile": {"name": who}} if bot else {}
        if uploads:
            extra["subtype"] = "file_share"
        content = {**fields, "text": (f"<@{BOT_USER}> " if mention else "") + fields.get("text", "")}
        message = self.workspace.add(self._channel(room), room.thread, user.id, content, extra=extra, files=uploads)
        self.server.announce(message)
        return self._seen(message)

    async def edit(self, message, text, *, mention=False):
        stored = self.stored(message)
        stored.versions.append({"text": (f"<@{BOT_USER}> " if mention else "") + self._typed(text)})
        self.server.announce_change(stored)

    async def delete_messages(self, *messages):
        for message in messages:
            self.server.remove(self.stored(message))

    def admit_outsiders(self, room):
        self._channel(room).sharing |= {"is_shared": True, "is_ext_shared": True}

    async def command(self, room, who, name, text="", **options):
        flags = {"mode": "--{}", "with_": "--with {}", "inline": "--inline", "wait": "--wait {}"}
        words = [flags[option].format(value) for option, value in options.items() if value]
        typed = self._typed(" ".join([*words, text]).strip())
        channel, user = self._channel(room), self._user(who)
        if room.thread:
            content = {"text": f"<@{BOT_USER}> {name} {typed}".strip()}
            await self.acknowledged(*self.server.announce(self.workspace.add(channel, room.thread, user.id, content)))
        else:
            await self.acknowledged(self.server.slash_command(channel, user, f"/{name}", typed))

    async def press(self, message, label, who):
        stored = self.stored(message)
        buttons = [button for content in reversed(stored.versions) for button in screen.buttons_of(content)]
        matching = [button for button in buttons if button["text"]["text"] == label]
        assert matching, f"That message never had a button {label!r}"
        envelope = self.server.press(stored, matching[0], self._user(who))
        await self.acknowledged(envelope)
        return self.server.views.get(envelope.payload["trigger_id"])

    async def choose(self, message, label, who):
        stored = self.stored(message)
        menu = next(menu for content in reversed(stored.versions) for menu in screen.menus_of(content))
        action = {"type": menu["type"], "action_id": menu["action_id"], "selected_option": _option(menu, label)}
        await self.acknowledged(self.server.press(stored, action, self._user(who)))

    async def fill_in(self, message, label, who, **answers):
        """Where the bot answers the press and opens no form, there are no words."""
        if not (view := await self.press(message, label, who)):
            return ""
        inputs = {block["block_id"]: block for block in view["blocks"] if block["type"] == "input"}
        assert answers.keys() <= inputs.keys(), f"The form has only {list(inputs)}"
        values = {name: _filled(block, answers.get(name)) for name, block in inputs.items()}
        words = [screen.unescape(node["text"]) for node in nodes(view) if isinstance(node.get("text"), str)]
        words += [node["initial_value"] for node in nodes(view) if "initial_value" in node]
        await self.acknowledged(
            self.server.submit(view, values, self._user(who), lambda answer: words.extend(answer["errors"].values()))
        )
        return "\n".join(words)

    async def ask_panel_about(self, message, who):
        (shortcut,) = self.server.shortcuts
        await self.acknowledged(self.server.shortcut(self.stored(message), shortcut["callback_id"], self._user(who)))

    def messages(self, room):
        return [
            self._seen(message)
            for message in self._channel(room).rooms.get(room.thread, ())
            if message.extra.get("subtype") not in ("channel_join", "tombstone")
            and not (message.follows and not message.follows.private_to)
        ]

    def trouble(self, kind, *, times=1, wait=0.05):
        faults = {
            Trouble.RATE_LIMITED: Fault(429, wait=wait),
            Trouble.SERVER_ERROR: Fault(503),
            Trouble.STORED_THEN_ERROR: Fault(500, stored=True),
            Trouble.STORED_THEN_DROPPED: Fault(stored=True, drop=True),
            # Slack has no moderation that refuses a post; an admin's block on content is the nearest thing.
            Trouble.BLOCKED: Fault(error="slack_connect_file_link_sharing_blocked"),
        }
        self.server.fail("chat.postMessage", faults[kind], times)

    def forbid(self, room, forbidden=True):
        rooms = self._channel(room).forbidden
        (rooms.add if forbidden else rooms.discard)(room.thread)

    def forbid_personas(self):
        self.server.scopes.discard("chat:write.customize")

    async def delete(self, room):
        if room.thread:
            self.workspace.delete_thread(self._channel(room), room.thread)
        else:
            self._channel(room).deleted = True

    async def disconnect(self):
        self.server.sockets.drop()

    async def add_bot(self):
        room = await self.channel(f"new-{len(self._channel_ids)}")
        self.server.admit_bot(self._channel(room), inviter=self.person_id("Maya"))
        return room

    async def acknowledged(self, *envelopes):
        async with asyncio.timeout(PATIENCE):
            for envelope in envelopes:
                await envelope.acknowledged.wait()

    def stored(self, message):
        """The server's own record of a `Seen`."""
        return next(one for one in self._channel(message.room).rooms[message.room.thread] if one.ts == message.id)

    def _user(self, name, bot=False):
        return self.workspace.user(name, admin=name == "Maya", bot=bot)

    def _channel(self, room):
        return self.workspace.channels[room.channel]

    def upload(self, name, data):
        media_type = mimetypes.guess_type(name)[0] or "text/plain"
        upload = Upload(self.workspace.new_id("F"), name, len(data), data, media_type, shared=True)
        self.workspace.uploads[upload.id] = upload
        return upload

    def _typed(self, text):
        """What Slack's composer makes of a person's typing."""

        def encode(match):
            _, sigil, name, url = match.groups()
            if sigil == "@" and (user := self.workspace.known(name)):
                return f"<@{user.id}>"
            if sigil == "#" and name in self._channel_ids:
                return f"<#{self._channel_ids[name]}|>"
            return f"<{url}>" if url else match[0]

        return _TYPED.sub(encode, text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))

    def _name(self, id):
        return self.workspace.users[id].name if id in self.workspace.users else id

    def _text(self, message, version):
        if (message, version) not in self._texts:
            content = message.versions[version]
            if message.user == BOT_USER:
                metadata = [*message.earlier_metadata, message.metadata][version] or {}
                text = screen.text_of(content, metadata.get("event_payload"))
                for id in message.pinged:
                    text = text.replace(f"<@{id}>", f"@{self._name(id)}")
            else:
                text = re.sub(r"<@(\w+)>", lambda match: f"@{self._name(match[1])}", content["text"])
                text = re.sub(r"<#(\w+)\|>", lambda match: f"#{self.workspace.channels[match[1]].name}", text)
                text = screen.unescape(re.sub(r"[<>]", "", text))
            self._texts[message, version] = text
        return self._texts[message, version]

    def _seen(self, message):
        ours, content = message.user == BOT_USER, message.versions[-1]
        versions = [self._text(message, version) for version in range(len(message.versions))]
        author, role = "" if ours else self._name(message.user), ""
        if username := message.extra.get("username"):
            author, role = _USERNAME.fullmatch(username).groups("")
        elif ours and (label := _LABEL.match(versions[-1])):
            author, role = label.groups()
            versions[-1] = versions[-1][label.end() :]
        return Seen(
            message.ts,
            Room(message.channel, message.thread),
            versions[-1],
            ours=ours,
            author=author,
            role=role,
            footer=screen.footer_of(content) if ours else "",
            buttons=[button["text"]["text"] for button in screen.buttons_of(content) if ours],
            choices=[screen.label_of(one) for menu in screen.menus_of(content) if ours for one in menu["options"]],
            files={file.name: file.data for one in (message, *message.followed_by) for file in one.files},
            private_to=self._name(message.private_to),
            pinged=[self._name(id) for id in message.pinged],
            versions=versions,
        )


def _option(element, label):
    matching = [one for one in element["options"] if screen.label_of(one) == label]
    assert matching, f"There is no option {label!r}"
    return matching[0]


def _filled(block, answer):
    """One input's state, as Slack's own form would let it be submitted."""
    element = block["element"]
    if "options" in element:
        value = _option(element, answer) if answer else element.get("initial_option")
    else:
        value = (element.get("initial_value") if answer is None else answer) or None
        assert len(value or "") <= element["max_length"], f"{block['block_id']} is too long"
    assert value or block["optional"], f"{block['block_id']} is required"
    state = {"type": element["type"], "selected_option" if "options" in element else "value": value}
    return {element["action_id"]: state}
