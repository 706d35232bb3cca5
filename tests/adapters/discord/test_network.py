"""Proxies and certificates. The loopback server also answers requests that are addressed as to a proxy."""

import asyncio
import shutil
import socket
import ssl
import subprocess

import pytest

from adapters.discord.chat import Discord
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


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
@pytest.mark.usefixtures("closed_url")
async def test_an_untrusted_certificate_is_named_with_the_setting_that_trusts_it(tmp_path):
    pem = tmp_path / "own.pem"
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", pem]
    command = ["openssl", "req", "-x509", *key, "-out", pem, "-subj", "/CN=127.0.0.1"]
    await asyncio.to_thread(subprocess.run, command, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(pem)
    async with await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0, ssl=context) as server:
        chat = Discord("token", api_url=f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}/api/v10")
        with pytest.raises(ChatError, match=r"certificate .* SSL_CERT_FILE"):
            await chat.open()
