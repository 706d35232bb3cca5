"""What every request to another's server shares."""

from urllib.request import getproxies_environment, proxy_bypass

import aiohttp
from yarl import URL

USER_AGENT = "Greenroom (a chat bot; reads what a person asked about)"
_CHUNK = 64 * 1024


def proxy_for(url: URL) -> URL | None:
    """From HTTP_PROXY, HTTPS_PROXY and NO_PROXY. aiohttp's own `trust_env` would also send passwords from .netrc."""
    proxy = getproxies_environment().get(url.scheme)
    if not proxy or proxy_bypass(f"{url.host}:{url.port}"):
        return None
    return URL(proxy if "://" in proxy else f"http://{proxy}")


async def read_up_to(response: aiohttp.ClientResponse, max_bytes: int) -> bytes:
    """Stops soon after the limit, so a result that is longer shows that there was more."""
    data = bytearray()
    while len(data) <= max_bytes and (chunk := await response.content.read(_CHUNK)):
        data += chunk
    return bytes(data)
