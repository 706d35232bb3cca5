"""Discord's messages as the core's. The gateway and history both come through here, so they cannot disagree."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from discord import MessageType

from adapters.common.text import without_address
from adapters.discord.attachments import attachment_of
from adapters.discord.directory import Directory
from adapters.discord.payloads import Json, time_of
from adapters.discord.personas import Personas
from adapters.discord.rest import Rest
from adapters.markdown.code import outside_code
from bot.ports.events import Message, Person, Place

_MARKUP = re.compile(
    r"<(?:(?P<sign>@!?|@&|#)(?P<id>\d{1,20})>|a?(?P<emoji>:\w+:)\d+>|(?P<command>/[\w -]+):\d+>"
    r"|t:(?P<time>\d{1,11})(?::\w)?>|(?P<url>https?://[^\s<>]+)>)"
)
_US = "\0"  # stands for our own mention until its place in the text is known
_UNKNOWN = {"@": "@someone", "@&": "@role", "#": "#channel"}


@dataclass(frozen=True)
class Plain:
    text: str
    mentions_bot: bool = False
    mentioned: tuple[Person, ...] = ()


class Parser:
    def __init__(self, rest: Rest, directory: Directory, personas: Personas) -> None:
        self._rest = rest
        self._directory = directory
        self._personas = personas

    def is_ours(self, message: Json) -> bool:
        if message["author"]["id"] == self._rest.user_id:
            return True
        return "webhook_id" in message and (
            message.get("application_id") == self._rest.application_id or self._personas.owns(message["webhook_id"])
        )

    async def message(self, data: Json, place: Place) -> Message:
        author = {**data["author"], "bot": True} if data.get("webhook_id") else data["author"]
        users = {user["id"]: user for user in data.get("mentions", ())}
        for user, member in [(author, data.get("member")), *((user, user.get("member")) for user in users.values())]:
            if member:
                self._directory.note_member(place.workspace, user, member)
        forwarded = [snapshot["message"] for snapshot in data.get("message_snapshots", ())]
        plain = await self.plain(data["content"], place, users)
        quoted = [(await self.plain(text, place, users)).text for text in _quoted(data, forwarded, author)]
        is_reply = data["type"] == MessageType.reply.value
        return Message(
            data["id"],
            place,
            await self._directory.person(place, author),
            time_of(data["id"]),
            "\n\n".join(filter(None, [plain.text, *("> " + text.replace("\n", "\n> ") for text in quoted)])),
            mentions_bot=plain.mentions_bot,
            mentioned=plain.mentioned,
            reply_to=(data.get("message_reference") or {}).get("message_id", "") if is_reply else "",
            attachments=tuple(
                attachment_of(data, file) for holder in (data, *forwarded) for file in holder.get("attachments", ())
            ),
            ours=self.is_ours(data),
        )

    async def plain(self, text: str, place: Place, users: Mapping[str, Json]) -> Plain:
        """`users` are those that Discord sent along with the text."""
        if not _MARKUP.search(text):
            return Plain(text.strip())
        names: dict[tuple[str, str], str] = {}
        people: list[Person] = []
        for sign, target in _mentions(text):
            if sign == "@" and target == self._rest.user_id:
                names[sign, target] = ""
            elif sign == "@" and target in users:
                people.append(await self._directory.person(place, users[target]))
                names[sign, target] = f"@{people[-1].name}"
            else:
                names[sign, target] = await self._name(sign, target, place.workspace)

        def spell(match: re.Match[str]) -> str:
            if match["id"]:
                return names[match["sign"].rstrip("!"), match["id"]] or _US
            if match["time"]:
                return f"{datetime.fromtimestamp(int(match['time']), UTC):%Y-%m-%d %H:%M} UTC"
            return match["emoji"] or match["command"] or match["url"]

        spelled = outside_code(text, lambda prose: _MARKUP.sub(spell, prose))
        return Plain(without_address(spelled, _US), "" in names.values(), tuple(people))

    async def mentioned_users(self, text: str, guild_id: str) -> dict[str, Json]:
        """For a command's options, where Discord does not promise to say who is mentioned."""
        members = [await self._directory.member(guild_id, target) for sign, target in _mentions(text) if sign == "@"]
        return {member["user"]["id"]: member["user"] for member in members if member}

    async def _name(self, sign: str, target: str, guild_id: str) -> str:
        """Empty for the bot's own role, which the mention picker often inserts in place of the bot."""
        if guild_id and sign == "#" and (channel := await self._directory.channel(guild_id, target)):
            return f"#{channel.name}"
        if guild_id and sign == "@&" and (role := (await self._directory.guild(guild_id)).get_role(int(target))):
            return "" if role.tags and str(role.tags.bot_id) == self._rest.user_id else f"@{role.name.lstrip('@')}"
        return _UNKNOWN[sign]


def _mentions(text: str) -> list[tuple[str, str]]:
    found: list[tuple[str, str]] = []

    def collect(prose: str) -> str:
        found.extend((match["sign"].rstrip("!"), match["id"]) for match in _MARKUP.finditer(prose) if match["id"])
        return prose

    outside_code(text, collect)
    return list(dict.fromkeys(found))


def _quoted(data: Json, forwarded: list[Json], author: Json) -> list[str]:
    """Words outside `content`: what was forwarded, and the embeds in which other apps speak."""
    embeds = data.get("embeds", ()) if author.get("bot") else ()
    texts = [message.get("content") for message in forwarded]
    texts += ["\n".join(filter(None, (embed.get("title"), embed.get("description")))) for embed in embeds]
    return [text for text in texts if text]
