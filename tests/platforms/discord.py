"""People using Discord, against the loopback server."""

import asyncio
import re
import time

from adapters.discord.answers import CLEARED
from adapters.discord.chat import Discord
from adapters.markdown.code import outside_code
from tests.platforms.driver import Room, Seen, ServerDriver, Trouble
from tests.servers.discord.model import LOADING, Can, Kind
from tests.servers.discord.server import DiscordServer
from tests.servers.discord.webhooks import ACKNOWLEDGE_SECONDS

COMMAND, PRESS, AUTOCOMPLETE = 2, 3, 4
SUBCOMMAND = 1
SHOWN = (0, 19, 20)  # the kinds of message that are not Discord's own notices
LABEL = re.compile(r"\*\*(.+?)\*\* \*\((.*)\)\*(?:\n|$)")
WEBHOOK_NAME = re.compile(r"(.*?)(?: \((.*?)\)?)?")
SMALL_PRINT = re.compile(r"(?:(?:\A|\n)-# .*)+\Z")
FRAME = re.compile(r"\A---\n.*?\n---$", re.DOTALL | re.MULTILINE)
ADDED_ESCAPES = re.compile(r"\\_\\_(?:[a-z0-9]|\\_)+\\_\\_|\\\|\\\||\\-#")
FAULTS = {
    Trouble.RATE_LIMITED: {"status": 429},
    Trouble.SERVER_ERROR: {"status": 500},
    Trouble.STORED_THEN_ERROR: {"status": 502, "stored": True},
    Trouble.STORED_THEN_DROPPED: {"status": 0, "stored": True},
    Trouble.BLOCKED: {"status": 400, "code": 200000},
}


class DiscordDriver(ServerDriver):
    platform = "discord"

    def __init__(self, clock=time.time, **server_options):
        super().__init__(clock)
        self.server = DiscordServer(lambda: self.clock(), **server_options)  # noqa: PLW0108 (`clock` can be replaced)
        self.guild = self.server.add_guild("Team")
        self._people = {}
        self._rooms = {}
        self.person("Maya").roles.append(self.server.add_role(self.guild, "Managers", Can.MANAGE_CHANNELS))

    async def start(self):
        await self.server.start()

    async def stop(self):
        await self.server.stop()
        assert not self.server.violations, "\n".join(self.server.violations)

    def env(self):
        return {
            "DISCORD_TOKEN": self.server.token,
            "DISCORD_API_URL": self.server.api_url,
            "DISCORD_GATEWAY_URL": self.server.gateway_url,
            "GREENROOM_DISCORD_DMS": "true",
        }

    def adapter(self, **options):
        urls = {"api_url": self.server.api_url, "gateway_url": self.server.gateway_url}
        return Discord(self.server.token, clock=self.clock, **urls, **options)

    async def online(self):
        async with asyncio.timeout(60):
            await self.server.gateway.online()

    def person(self, name, *, bot=False):
        if name not in self._people:
            self._people[name] = self.server.add_user(name, bot=bot)
        return self._people[name]

    def person_id(self, name):
        return self.person(name).id

    def stored(self, room):
        """The server's record of a room."""
        return self.server.channels.get(room.thread or room.channel) or self._rooms[room]

    async def channel(self, name):
        if name not in self._rooms:
            self._rooms[name] = self.server.add_channel(self.guild, name)
        return _room(self._rooms[name])

    async def dm(self, who):
        user = self.person(who)
        if user not in self._rooms:
            self._rooms[user] = self.server.add_channel(None, who, Kind.DM)
        return _room(self._rooms[user])

    async def thread(self, on):
        message = self.server.messages[on.id]
        return self.thread_on(on) or _room(self.server.add_thread(message.channel, "A thread", on=message))

    async def private_thread(self, room):
        return _room(self.server.add_thread(self.stored(room), "A private thread", kind=Kind.PRIVATE_THREAD))

    def thread_on(self, message):
        thread = self.server.channels.get(message.id)
        return thread and _room(thread)

    async def say(self, room, who, text, *, mention=False, reply_to=None, files=None, bot=False):
        user = self.person(who, bot=bot)
        content = (f"<@{self.server.bot.id}> " if mention else "") + self._typed(text)
        message = self.server.say(self.stored(room), user, content, reply_to=reply_to and reply_to.id, files=files)
        return self._seen(message)

    async def command(self, room, who, name, text="", **options):
        """What the slash command's form has no field for is typed as a mention instead."""
        options = {key.rstrip("_"): value for key, value in options.items()}
        self.person(who)
        filled = self._fill(name, text, options)
        if filled is None:
            flags = [
                f"--{value}" if key == "mode" else f"--{key} {value}".removesuffix(" True")
                for key, value in options.items()
            ]
            await self.say(room, who, " ".join([name, *flags, text]), mention=True)
            return None
        return await self._interact(COMMAND, room, who, {"type": 1, "name": name, "options": filled})

    async def autocomplete(self, room, who, typed):
        option = {"type": 3, "name": "name", "value": typed, "focused": True}
        interaction = await self._interact(AUTOCOMPLETE, room, who, {"name": "agent-soul", "options": [option]})
        return interaction.response["data"]["choices"]

    async def press(self, message, label, who):
        stored = self.server.messages[message.id]
        data = {"component_type": 2, "custom_id": stored.buttons_ever[label]}
        return await self._interact(PRESS, message.room, who, data, stored)

    def messages(self, room):
        return [self._seen(m) for m in self.stored(room).messages if m.type in SHOWN and not _is_placeholder(m)]

    def trouble(self, kind, *, times=1, wait=0.05):
        self.server.fail_posts(times=times, wait=wait, **FAULTS[kind])

    def forbid(self, room, forbidden=True):
        """A thread has no permissions of its own, so it is locked."""
        channel = self.stored(room)
        if room.thread:
            self.server.change(channel, locked=forbidden)
        else:
            others = channel.denied & ~Can.SEND_MESSAGES
            self.server.change(channel, denied=others | Can.SEND_MESSAGES if forbidden else others)

    def forbid_personas(self):
        for guild in self.server.guilds.values():
            self.server.revoke(guild, Can.MANAGE_WEBHOOKS)

    async def delete(self, room):
        channel = self.stored(room)
        # What was in it stays readable to the test.
        self._rooms |= {_room(each): each for each in self.server.channels.values() if channel in (each, each.parent)}
        self.server.delete_channel(channel)

    async def disconnect(self):
        self.server.gateway.drop(resumable=False)

    async def add_bot(self):
        guild = self.server.add_guild("Another team", channels=["rules", "general"], system_channel="general")
        return Room(guild.system_channel)

    async def _interact(self, kind, room, who, data, message=None):
        interaction = self.server.interact(kind, self.stored(room), self.person(who), data, message)
        async with asyncio.timeout(ACKNOWLEDGE_SECONDS):
            await interaction.acknowledged.wait()
        return interaction

    def _fill(self, name, text, options):
        """The options as the registered command takes them, or None."""
        command = next((command for command in self.server.commands if command["name"] == name), None)
        assert command, f"/{name} is not registered"
        fields = command["options"]
        if fields[0]["type"] != SUBCOMMAND:
            return self._fill_fields(fields, text, options)
        word, _, rest = (text.strip() or "help").partition(" ")
        subcommand = next((field for field in fields if field["name"] == word), None)
        filled = self._fill_fields(subcommand.get("options", []), rest, options) if subcommand else None
        return None if filled is None else [{"type": SUBCOMMAND, "name": word, "options": filled}]

    def _fill_fields(self, fields, text, options):
        by_name = {field["name"]: field for field in fields}
        filled = []
        for name, value in (({next(iter(by_name), ""): text} if text else {}) | options).items():
            field = by_name.get(name)
            if field is None or len(str(value)) > field.get("max_length", 6000):
                return None
            if "choices" in field and value not in [choice["value"] for choice in field["choices"]]:
                return None
            typed = self._typed(value) if isinstance(value, str) else value
            filled.append({"type": field["type"], "name": name, "value": typed})
        return filled

    def _typed(self, text):
        return re.sub(r"@(\w+)", lambda m: f"<@{self._people[m[1]].id}>" if m[1] in self._people else m[0], text)

    def _name(self, target):
        return self.server.users[target].name if target in self.server.users else target

    def _seen(self, message):
        seen = Seen(message.id, _room(message.channel), "", ours=message.ours, files=dict(message.files))
        seen.buttons = [button["label"] for button in message.buttons]
        seen.private_to = message.private_to.name if message.private_to else ""
        seen.pinged = [self._name(target) for target in message.pinged]
        if not message.ours:
            seen.author = message.author.name
        elif message.author is not self.server.bot:
            seen.author, seen.role = WEBHOOK_NAME.fullmatch(message.author.name).groups("")
        for content in message.versions:
            text = re.sub(r"<@(\d+)>", lambda m: f"@{self._name(m[1])}" if m[1] in self.server.users else m[0], content)
            if message.author is self.server.bot and (label := LABEL.match(text)):
                seen.author, seen.role = label.groups()
                text = text[label.end() :]
            if message.ours:
                small = SMALL_PRINT.search(text)
                seen.footer = _unescaped(re.sub(r"(?m)^-# ", "", small[0].strip())) if small else ""
                text = _unescaped(text[: small.start()] if small else text)
            else:
                text = text.removeprefix(f"@{self.server.bot.name} ")
            seen.text = text
            seen.versions.append(text)
        return seen


def _is_placeholder(message):
    return message.flags & LOADING or message.content == CLEARED


def _room(channel):
    return Room(channel.parent.id, channel.id) if channel.parent else Room(channel.id)


def _unescaped(text):
    if text == "\u200b":
        return ""
    if "\\" not in text:
        return text
    text = FRAME.sub(lambda frame: re.sub(r"\\(\W|_)", r"\1", frame[0]), text)
    return outside_code(text, lambda prose: ADDED_ESCAPES.sub(lambda match: match[0].replace("\\", ""), prose))
