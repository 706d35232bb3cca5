"""Files that people attach. Only the URL that Discord gave is fetched: with no token, and with no redirect."""

import aiohttp

from adapters.common.downloads import read_within, require_size
from adapters.discord.errors import unsure
from adapters.discord.payloads import Json
from adapters.discord.rest import Rest
from bot.ports.chat import ChatError, ChatFault
from bot.ports.events import Attachment

_TIMEOUT = aiohttp.ClientTimeout(total=60)


def attachment_of(message: Json, file: Json) -> Attachment:
    media_type = (file.get("content_type") or "application/octet-stream").partition(";")[0]
    handle = f"{message['channel_id']} {message['id']} {file['id']} {file['url']}"
    return Attachment(file["filename"], media_type, file["size"], handle)


async def download(rest: Rest, attachment: Attachment, max_bytes: int) -> bytes:
    require_size(attachment.size, max_bytes)
    channel_id, message_id, file_id, url = attachment.handle.split(" ", 3)
    if (data := await _fetch(url, max_bytes)) is not None:
        return data
    # The URL is signed and expires. The message has a fresh one.
    path = "/channels/{channel_id}/messages/{message_id}"
    message = await rest.call("GET", path, channel_id=channel_id, message_id=message_id, needs="Read Message History")
    for file in message["attachments"]:
        if file["id"] == file_id and (data := await _fetch(file["url"], max_bytes)) is not None:
            return data
    raise ChatError(ChatFault.GONE, "That file is no longer on Discord. Attach it again.")


async def _fetch(url: str, max_bytes: int) -> bytes | None:
    try:
        async with (
            aiohttp.ClientSession(timeout=_TIMEOUT) as session,
            session.get(url, allow_redirects=False) as answer,
        ):
            if answer.status == 429 or answer.status >= 500:
                raise unsure(f"Discord could not hand over the file (status {answer.status}).")
            return await read_within(answer, max_bytes) if answer.status == 200 else None
    except (aiohttp.ClientError, OSError):
        raise unsure("Discord did not hand over the file.") from None
