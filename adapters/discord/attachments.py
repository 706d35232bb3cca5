"""The files that a message shows. Only a URL that Discord wrote is fetched: with no token, and with no redirect."""

import mimetypes
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

import aiohttp
from discord import ComponentType

from adapters.common.downloads import read_within, require_size
from adapters.common.network import proxy_for
from adapters.discord.errors import unreachable, unsure
from adapters.discord.payloads import NO_UNFURLING, Json, forwarded_in, has_flag, objects_in
from adapters.discord.rest import Rest
from bot.ports.chat import ChatError, ChatFault
from bot.ports.events import Attachment

_TIMEOUT = aiohttp.ClientTimeout(total=60)
_NO_MESSAGE = "-"


def files_in(message: Json) -> list[Json]:
    """Its attachments, the pictures and files in its cards, and those of what it forwards, all in one shape."""
    by_path: dict[str, Json] = {}
    for holder in (message, *forwarded_in(message)):
        for file in (*(holder.get("attachments") or ()), *_files_in_cards(holder)):
            by_path.setdefault(urlsplit(file["url"]).path, file)  # a card may show one of the attachments
    return list(by_path.values())


def attachment_of(message: Json | None, file: Json) -> Attachment:
    """A file that was given to a command has no message."""
    media_type = (file.get("content_type") or "application/octet-stream").partition(";")[0]
    channel_id, message_id = (message["channel_id"], message["id"]) if message else (_NO_MESSAGE, _NO_MESSAGE)
    return Attachment(
        file["filename"], media_type, file["size"], f"{channel_id} {message_id} {file['id']} {file['url']}"
    )


async def download(rest: Rest, attachment: Attachment, max_bytes: int) -> bytes:
    require_size(attachment.size, max_bytes)
    channel_id, message_id, file_id, url = attachment.handle.split(" ", 3)
    if (data := await _fetch(url, max_bytes)) is not None:
        return data
    # The URL is signed and expires. The message has a fresh one.
    for file in files_in(await rest.message(channel_id, message_id)) if message_id != _NO_MESSAGE else ():
        if file["id"] == file_id and (data := await _fetch(file["url"], max_bytes)) is not None:
            return data
    raise ChatError(ChatFault.GONE, "That file is no longer on Discord. Attach it again.")


def _files_in_cards(message: Json) -> Iterator[Json]:
    """A card's `url` is its sender's choice and may lead anywhere, so Discord's copy at `proxy_url` is taken."""
    for media in _media_in(message):
        if url := media.get("proxy_url"):
            path = urlsplit(url).path
            name = media.get("name") or unquote(path.rpartition("/")[2]) or "picture"
            yield {
                "id": path.replace(" ", "%20"),
                "filename": name,
                "content_type": media.get("content_type") or mimetypes.guess_type(name)[0],
                "size": media.get("size") or 0,
                # The copy is for pictures only. The `url` of an upload is Discord's own.
                "url": media["url"] if media.get("attachment_id") else url,
            }


def _media_in(holder: Json) -> Iterator[Json]:
    """Leaves out thumbnails and the pictures of link previews, which only decorate."""
    for embed in () if has_flag(holder, NO_UNFURLING) else holder.get("embeds") or ():
        if embed.get("type", "rich") == "rich":
            yield embed.get("image") or {}
        elif embed["type"] == "image":  # a pasted link to a picture
            yield embed.get("thumbnail") or embed.get("image") or {}
        yield from _media_in(embed)
    for component in objects_in(holder, "components"):
        if component.get("type") == ComponentType.file.value:
            yield (component.get("file") or {}) | {"name": component.get("name"), "size": component.get("size")}
        yield from (media for item in objects_in(component, "items") for media in objects_in(item, "media"))
        yield from _media_in(component)


async def _fetch(url: str, max_bytes: int) -> bytes | None:
    try:
        async with (
            aiohttp.ClientSession(timeout=_TIMEOUT) as session,
            session.get(url, allow_redirects=False, proxy=proxy_for(url)) as answer,
        ):
            if answer.status == 429 or answer.status >= 500:
                raise unsure(f"Discord could not hand over the file (status {answer.status}).")
            return await read_within(answer, max_bytes) if answer.status == 200 else None
    except (aiohttp.ClientError, OSError) as error:
        raise unreachable(error, "Discord did not hand over the file.") from None
