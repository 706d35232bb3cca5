"""Slack as a `Scratch`."""

import re
from collections.abc import Iterable, Iterator

from adapters.common.scratch import REPORT, Kept
from adapters.slack import history
from adapters.slack.api import Api
from adapters.slack.elements import inside, objects, shown, string
from adapters.slack.faults import SlackError, missing_scope
from adapters.slack.markup import unescape
from adapters.slack.outbound import NOT_ATTACHED
from adapters.slack.reader import Reader
from adapters.slack.render import appearance, render
from bot.config.errors import SetupError
from bot.ports.chat import Chat, ChatFault
from bot.ports.events import Place
from bot.ports.posts import Post, Speaker

_ID = re.compile(r"(?:https://[\w.-]+/(?:archives|client/\w+)/)?([CGD][A-Z0-9]{8,})(?:[/?].*)?")
_INSIDE = ("blocks", "elements", "rows")


class SlackScratch:
    reserved_name = ""
    where_ids_are = "In Slack, `/invite` the bot there, then right-click the channel and choose Copy link."
    unread_fault = "Slack's history leaves the post out. Ask a Slack admin whether a rule removes apps' messages."
    unfound_fault = f"Slack does not return the post's metadata, so a crash could double one. {REPORT}"
    stays = ""

    def __init__(self, chat: Chat, api: Api, reader: Reader) -> None:
        self.chat = chat
        self._api = api
        self._reader = reader

    def id_in(self, wanted: str) -> str:
        return match[1] if (match := _ID.fullmatch(wanted)) else ""

    async def channel(self, channel_id: str) -> tuple[Place, str]:
        try:
            found = (await self._api.call("conversations.info", channel=channel_id))["channel"]
        except SlackError as error:
            if error.fault is not ChatFault.GONE:
                raise
            raise SetupError(f"Slack shows the bot no channel {channel_id}. {self.where_ids_are}") from None
        if found.get("is_im") or found.get("is_mpim"):
            raise SetupError("That is a direct message, where a post would notify someone. Name a channel.")
        if not found.get("is_member"):
            raise SetupError(f"The bot is not in #{found['name']}. Type `/invite @{self._reader.me.bot_name}` there.")
        return self._reader.place(channel_id), f"#{found['name']} in {self._reader.me.workspace}"

    async def ids_named(self, name: str) -> list[str]:
        """Among the bot's own channels: a large workspace takes minutes to list."""
        cursor = None
        while True:
            page = await self._api.call(
                "users.conversations", types="public_channel,private_channel", limit=history.PAGE, cursor=cursor
            )
            found = [channel["id"] for channel in page["channels"] if channel["name"] == name]
            if found or not (cursor := inside(page, "response_metadata").get("next_cursor")):
                return found

    async def marked(self, place: Place, mark: str) -> dict[str, Kept]:
        return {
            message["ts"]: message
            for message in await history.read(self._api, place, 100, "", "")
            if self._reader.is_ours(message) and mark in await self._words(message)
        }

    def layout_fault(self, part: Post, kept: Kept) -> str:
        sent = render(part)
        if lost := set(_kinds(sent)) - set(_kinds(kept)):
            return f"Slack refused or dropped {', '.join(sorted(lost))}, so such posts are plainer. {REPORT}"
        return "" if _letters(sent) == _letters(kept) else f"Slack kept other text. {REPORT}"

    async def name_fault(self, place: Place, speaker: Speaker, kept: Kept) -> str:
        name = unescape(string(kept, "username"))
        if name == appearance(speaker)["username"]:
            return ""
        return f"Slack changed the name to {name!r}. {REPORT}" if name else missing_scope("chat:write.customize")

    async def avatar_fault(self, speaker: Speaker, kept: Kept) -> str:
        if not speaker.emoji or inside(kept, "icons").get("emoji"):
            return ""
        return f"Slack dropped the icon :{speaker.emoji}:. Give {speaker.name}'s file a standard `emoji`."

    def file_fault(self, kept: Iterable[Kept]) -> str:
        texts = (unescape(string(message, "text")) for message in kept)
        return next((text for text in texts if text.startswith(NOT_ATTACHED)), "")

    async def remove(self, place: Place, message_id: str, kept: Kept) -> None:
        for file in objects(kept, "files"):  # a file outlives its message
            try:
                await self._api.call("files.delete", file=file["id"])
            except SlackError as error:
                if error.fault is not ChatFault.GONE:
                    raise
        await self._api.call("chat.delete", channel=place.channel, ts=message_id)

    async def remove_thread(self, thread: Place) -> str:
        """A thread is no more than its messages."""
        return ""

    async def _words(self, message: Kept) -> str:
        files = objects(message, "files")
        # In a shared channel a message gives only its file's id.
        described = [
            file if "name" in file else (await self._api.call("files.info", file=file["id"]))["file"]
            for file in files
            if file.get("mode") != "tombstone"
        ]
        return " ".join([shown(message.get("blocks")), *(string(file, "name") for file in described)])


def _kinds(node: object) -> Iterator[str]:
    """Every kind of block, element and style inside a message."""
    if isinstance(node, dict):
        yield from filter(None, [string(node, "type"), *inside(node, "style")])
        node = [node.get(field) for field in _INSIDE]
    if isinstance(node, list):
        for item in node:
            yield from _kinds(item)


def _letters(message: Kept) -> str:
    """Slack may merge or respell elements, and still show the same."""
    return "".join(filter(str.isalnum, shown(message.get("blocks"))))
