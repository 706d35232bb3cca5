"""A plain HTTP proxy. The loopback server also answers requests that are addressed as to a proxy."""

import socket

import pytest

from bot.ports.chat import ChatError
from bot.ports.posts import Post
from tests.adapters.discord.support import DMITRI


@pytest.fixture
def closed_url(monkeypatch):
    """An address of ours where nothing listens."""
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


async def test_rest_gateway_webhooks_and_downloads_all_use_the_proxy(
    idle, driver, server, room, closed_url, monkeypatch
):
    monkeypatch.setenv("HTTP_PROXY", server.url)
    server.url = closed_url
    await idle.start()
    [file] = (await idle.hears(room, "Ana", "Hi", files={"a.txt": b"words"})).attachments
    assert await idle.chat.download(file, 100) == b"words"
    await idle.post(room, Post("Hello", DMITRI))
    assert server.sent("POST", "/webhooks/{webhook_id}/{webhook_token}")


async def test_a_dead_proxy_is_named_and_no_proxy_goes_around_it(idle, closed_url, monkeypatch):
    monkeypatch.setenv("http_proxy", closed_url)
    with pytest.raises(ChatError, match="The proxy did not connect"):
        await idle.start(listen=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    await idle.start(listen=False)
    assert idle.chat.rest.user_id
