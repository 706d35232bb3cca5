import pytest

from adapters.openai.model import OpenAIStyle
from tests.servers.openai import OpenAIServer


@pytest.fixture
async def server():
    server = await OpenAIServer(lambda call: "Hello there.").start()
    yield server
    await server.stop()
    assert not server.violations


@pytest.fixture
async def connect(server):
    clients = []

    def connect(kind=None, *, name=None, key=None, url=server.url, **options):
        server.kind = kind or server.kind
        clients.append(OpenAIStyle(key or server.kind.key, url, name or server.kind.model, **options))
        return clients[-1]

    yield connect
    for client in clients:
        await client.close()


@pytest.fixture
def model(connect):
    return connect()
