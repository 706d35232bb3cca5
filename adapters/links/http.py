"""What every request to another's server shares."""

import aiohttp

USER_AGENT = "Greenroom (a chat bot; reads what a person asked about)"
_CHUNK = 64 * 1024


async def read_up_to(response: aiohttp.ClientResponse, max_bytes: int) -> bytes:
    """Stops soon after the limit, so a result that is longer shows that there was more."""
    data = bytearray()
    while len(data) <= max_bytes and (chunk := await response.content.read(_CHUNK)):
        data += chunk
    return bytes(data)
