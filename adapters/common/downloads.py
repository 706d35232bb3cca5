"""Reading a download whose announced size cannot be trusted."""

import aiohttp

from bot.ports.chat import ChatError, ChatFault

_CHUNK = 64 * 1024


def require_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise ChatError(ChatFault.REJECTED, f"That file is larger than {max_bytes:,} bytes. Share a part of it.")


async def read_within(response: aiohttp.ClientResponse, max_bytes: int) -> bytes:
    data = bytearray()
    async for chunk in response.content.iter_chunked(_CHUNK):
        data += chunk
        require_size(len(data), max_bytes)
    return bytes(data)
