"""A place's history as a model may read it: our posts as their neutral drafts, and none of the bot's housekeeping."""

import logging
from collections.abc import Collection
from dataclasses import dataclass

from bot.conversation.address import Address
from bot.conversation.commands import CommandSet
from bot.conversation.envelopes import Consumer
from bot.conversation.platforms import Platforms
from bot.ports.chat import ChatError
from bot.ports.events import Attachment, Message, Place, is_aside
from panel_agents.pause import HOUR
from panel_agents.transcript import clipped, has_label, plain_name, quoted, teammate_says
from souls.sentinels import sentinel
from storage.database import Database
from storage.subjects.posted import OurMessage

log = logging.getLogger(__name__)

RECENT_MESSAGES = 20
_FETCHED = 50
_MOST_PAGES = 4
_LONGEST_MESSAGE = 6000
_HOUSEKEEPING = (Consumer.COMMAND, Consumer.SENTINEL, Consumer.QUESTION)


@dataclass(frozen=True)
class Said:
    id: str
    at: float
    author: str
    block: str  # attributed, and ready for a prompt
    attachments: tuple[Attachment, ...] = ()
    is_chat_answer: bool = False
    panel: int = 0  # whose post it is
    person: str = ""  # the author's id, unless it is an app


@dataclass(frozen=True)
class HistoryPage:
    said: list[Said]
    earlier: str  # the id to ask `before` for the page before this one; empty at the beginning


class History:
    def __init__(
        self, database: Database, platforms: Platforms, commands: CommandSet, repositories: Collection[str]
    ) -> None:
        self._database = database
        self._platforms = platforms
        self._commands = commands
        self._repositories = repositories

    async def page(self, place: Place, limit: int, before: str = "") -> HistoryPage:
        messages = await (await self._platforms.chat(place)).history(place, limit, before=before)
        return HistoryPage(await self._talk_among(place, messages), messages[0].id if len(messages) >= limit else "")

    async def recent(self, place: Place, until: float, since: float, before: str = "") -> list[Said]:
        """The talk that led up to a moment. Outside a thread, an hour of silence ends it."""
        talk: list[Said] = []
        try:
            # Housekeeping takes up room on a page, and must not decide how much talk is read.
            for _ in range(_MOST_PAGES):
                page = await self.page(place, _FETCHED, before)
                for said in reversed(page.said):
                    silence = (talk[-1].at if talk else until) - said.at
                    if said.at <= since or (silence > HOUR and not place.thread) or len(talk) == RECENT_MESSAGES:
                        return talk[::-1]
                    talk.append(said)
                if not (before := page.earlier):
                    break
        except ChatError as error:
            log.warning("Going on without the recent conversation: %s", error)
        return talk[::-1]

    async def look_up(self, place: Place, id: str) -> Said | None:
        """One message, however old. Any part of one of our posts stands for the whole of it."""
        async with self._database.reading() as tx:
            if post := await tx.posted.get(place.key, id):
                return _our_said(id, 0, post) if post.draft else None
        try:
            chat = await self._platforms.chat(place)
            previous = await chat.history(place, 1, before=id)
            found = await chat.history(
                place, 1, after=previous[0].id if previous else self._platforms.traits(place.platform).id_before_all
            )
        except ChatError as error:
            log.warning("Going on without the message that was replied to: %s", error)
            return None
        return next((said for said in await self._talk_among(place, found) if said.id == id), None)

    async def _talk_among(self, place: Place, messages: list[Message]) -> list[Said]:
        ids = [message.id for message in messages]
        async with self._database.reading() as tx:
            ours = await tx.posted.among(place.key, [message.id for message in messages if message.ours])
            consumers = await tx.inbox.consumers(place.key, ids)
            if place.thread in ids:  # the message that a thread hangs off was said in the channel
                ours |= await tx.posted.among(place.channel_key, [place.thread])
                consumers |= await tx.inbox.consumers(place.channel_key, [place.thread])
        talk = []
        for message in messages:
            if not message.ours and self._is_talk(message, consumers.get(message.id, "")):
                talk.append(_said(message))
            elif (post := ours.get(message.id)) and post.draft and post.part == 0:
                talk.append(_our_said(message.id, message.at, post))
        return talk

    def _is_talk(self, message: Message, consumer: str) -> bool:
        if consumer in _HOUSEKEEPING or sentinel(message.text) or is_aside(message.text):
            return False
        # A command that was refused at the door, or missed, has no consumer, and may still name a soul.
        address = Address(to_us=message.mentions_bot or message.place.direct)
        if not consumer and self._commands.typed_in(message, address, self._repositories):
            return False
        return bool(message.text.strip() or message.attachments)


def as_text(talk: list[Said], limit: int) -> str:
    """The latest messages that fit."""
    blocks: list[str] = []
    for said in reversed(talk):
        if blocks and sum(map(len, blocks)) + len(said.block) > limit:
            break
        blocks.append(clipped(said.block, limit))
    return "\n\n".join(reversed(blocks))


def shared_files(message: Message) -> str:
    return "".join(f"\n[shared the file {plain_name(file.name)}]" for file in message.attachments)


def _our_said(id: str, at: float, post: OurMessage) -> Said:
    is_labelled = post.panel or has_label(post.draft.partition("\n")[0])
    block = post.draft if is_labelled else f"**Greenroom** *(You, earlier)*\n{quoted(post.draft)}"
    return Said(id, at, "Greenroom", block, is_chat_answer=not post.panel, panel=post.panel)


def _said(message: Message) -> Said:
    name = f"{message.author.name}, an app" if message.author.is_bot else message.author.name
    block = teammate_says(name, clipped(message.text, _LONGEST_MESSAGE) + shared_files(message))
    person = "" if message.author.is_bot else message.author.id
    return Said(message.id, message.at, plain_name(name), block, message.attachments, person=person)
