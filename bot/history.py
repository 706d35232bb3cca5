"""A place's history as a model may read it: our posts as their neutral drafts, and none of the bot's housekeeping."""

import logging
from dataclasses import dataclass

from bot.events import Attachment, Message, Place
from bot.mail import Consumer
from bot.ports.chat import ChatError
from bot.services import Services
from panel_agents.pause import HOUR
from panel_agents.transcript import clipped, plain_name, quoted, teammate_says
from souls.sentinels import sentinel

log = logging.getLogger(__name__)

RECENT_MESSAGES = 20
_FETCHED = 50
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


async def read_history(services: Services, place: Place, limit: int, before: str = "") -> HistoryPage:
    messages = await (await services.chat(place)).history(place, limit, before=before)
    if not messages:
        return HistoryPage([], "")
    ids = [message.id for message in messages]
    async with services.database.reading() as tx:
        ours = await tx.posted.among(place.key, [message.id for message in messages if message.ours])
        if place.thread in ids:
            ours |= await tx.posted.among(place.channel_key, [place.thread])
        consumers = await tx.inbox.consumers(place.key, ids)
    said = []
    for message in messages:
        if message.ours:
            if (post := ours.get(message.id)) and post.draft and post.part == 0:
                block = post.draft if post.panel else f"**Greenroom** *(You, earlier)*\n{quoted(post.draft)}"
                said.append(
                    Said(message.id, message.at, "Greenroom", block, is_chat_answer=not post.panel, panel=post.panel)
                )
        elif consumers.get(message.id) not in _HOUSEKEEPING and _is_talk(message):
            said.append(_said(message))
    return HistoryPage(said, ids[0] if len(messages) >= limit else "")


async def recent(services: Services, place: Place, until: float, since: float, before: str = "") -> list[Said]:
    """The talk that led up to a moment. Outside a thread, an hour of silence ends it."""
    try:
        page = await read_history(services, place, _FETCHED, before)
    except ChatError as error:
        log.warning("Going on without the recent conversation: %s", error)
        return []
    talk: list[Said] = []
    for said in reversed(page.said):
        silence = (talk[-1].at if talk else until) - said.at
        if said.at <= since or (silence > HOUR and not place.thread) or len(talk) == RECENT_MESSAGES:
            break
        talk.append(said)
    return talk[::-1]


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


def _is_talk(message: Message) -> bool:
    is_aside = message.text.lstrip().startswith("//")
    return bool(message.text.strip() or message.attachments) and not is_aside and not sentinel(message.text)


def _said(message: Message) -> Said:
    name = f"{message.author.name}, an app" if message.author.is_bot else message.author.name
    block = teammate_says(name, clipped(message.text, _LONGEST_MESSAGE) + shared_files(message))
    person = "" if message.author.is_bot else message.author.id
    return Said(message.id, message.at, plain_name(name), block, message.attachments, person=person)
