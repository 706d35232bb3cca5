import asyncio
import json
import os
import sys
import uuid

import pytest
from aiohttp import web

from adapters.mcp import server as server_module
from adapters.mcp.entries import read_entries
from adapters.mcp.server import McpServer
from bot.config.errors import SetupError
from bot.ports.evidence import EvidenceError, UnavailableError
from tests.servers import tracker
from tests.servers.tracker import entry, list_servers
from tests.servers.web import Site


@pytest.fixture
async def start(tmp_path):
    servers = []

    def start(fields):
        list_servers(tmp_path, tracker=fields)
        servers.append(McpServer(*read_entries(tmp_path, ())))
        return servers[-1]

    yield start
    for server in servers:
        await server.close()


@pytest.fixture
def sessions():
    return set()


@pytest.fixture
async def over_http(sessions):
    async def respond(request):
        if request.headers.get("Authorization") != "Bearer right":
            return web.Response(status=401)
        if request.method != "POST":
            return web.Response(status=405)
        message = await request.json()
        if message["method"] == "initialize":
            sessions.add(session := uuid.uuid4().hex)
            return web.json_response(tracker.answer(message), headers={"Mcp-Session-Id": session})
        if "Mcp-Session-Id" in request.headers and request.headers["Mcp-Session-Id"] not in sessions:
            return web.Response(status=404)
        return web.json_response(tracker.answer(message)) if "id" in message else web.Response(status=202)

    async with Site() as site:
        site.pages["/mcp"] = respond
        yield {"url": f"{site.url}/mcp", "tools": ["get_ticket"], "headers": {"Authorization": "Bearer right"}}


async def test_only_allowed_tools_are_seen_or_called_whatever_their_hints(start):
    server = start(entry("get_ticket", "page.get"))

    assert [(tool.name, "anyOf" in tool.schema) for tool in await server.tools()] == [
        ("get_ticket", False),
        ("page.get", False),
    ]
    assert (await server.call("get_ticket", {"key": "PAY-1"})).startswith("PAY-1: refunds")
    with pytest.raises(EvidenceError, match="not allowed"):
        await server.call("get_environment", {})
    with pytest.raises(EvidenceError, match="reports an error:\n<material>"):
        await server.call("get_ticket", {"key": "missing"})


@pytest.mark.skipif(sys.platform != "linux", reason="other systems add variables of their own")
async def test_one_process_serves_with_only_its_entrys_environment_and_ends_with_the_bot(start, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "canary")
    monkeypatch.setenv("TRACKER_KEY", "meant")
    server = start(entry("get_environment", env={"KEY": "is ${TRACKER_KEY}"}))

    first, second = map(json.loads, await asyncio.gather(*(server.call("get_environment", {}) for _ in range(2))))
    await server.close()

    assert first == second
    first["environment"].pop("LC_CTYPE", None)  # Python sets this for itself
    assert first["environment"] == {"KEY": "is meant", "PATH": os.environ["PATH"]}
    with pytest.raises(ProcessLookupError):
        os.kill(first["pid"], 0)


@pytest.mark.parametrize(
    ("key", "words"), [("slow", "did not answer"), ("die", "has stopped"), ("9000000", "more than 2 MB")]
)
async def test_a_slow_dead_or_huge_server_is_named_and_then_started_again(start, monkeypatch, key, words):
    server = start(entry("get_ticket"))
    with monkeypatch.context() as patch:
        patch.setattr(server_module, "CALL_SECONDS", 0.2 if key == "slow" else 30)
        with pytest.raises(UnavailableError, match=f"tracker .*{words}"):
            await server.call("get_ticket", {"key": key})

    assert await server.call("get_ticket", {"key": "3"}) == "xxx"


async def test_a_server_that_does_not_start_is_named_and_left_alone_for_a_while(start, monkeypatch, tmp_path):
    with pytest.raises(UnavailableError, match="could not be started"):
        await start({"command": str(tmp_path / "missing"), "tools": []}).tools()
    crashing = start({"command": sys.executable, "args": ["-c", "open('starts', 'a').write('.')"], "tools": []})
    for _ in range(2):
        with pytest.raises(UnavailableError, match="has stopped"):
            await crashing.tools()
    assert (tmp_path / "starts").read_text() == "."

    monkeypatch.setattr(server_module, "START_SECONDS", 0.2)
    with pytest.raises(UnavailableError, match="did not start"):
        await start({"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"], "tools": []}).tools()


async def test_a_server_over_http_gets_its_headers_and_the_same_limit(over_http, start):
    server = start(over_http)
    with pytest.raises(UnavailableError, match="more than 2 MB"):
        await server.call("get_ticket", {"key": "9000000"})
    assert await server.call("get_ticket", {"key": "3"}) == "xxx"
    with pytest.raises(UnavailableError, match="refused its credentials"):
        await start(over_http | {"headers": {}}).tools()


async def test_a_session_that_the_server_has_forgotten_costs_no_call(over_http, start, sessions):
    await (server := start(over_http)).tools()
    sessions.clear()
    assert await server.call("get_ticket", {"key": "3"}) == "xxx"


@pytest.mark.parametrize(
    ("servers", "words"),
    [
        ({"a": {"command": "canary"}}, "name each tool"),
        ({"a": {"command": "canary", "tools": ["*"]}}, "name each tool"),
        ({"a": {"command": "canary", "tools": "all"}}, "must be a list"),
        ({"a": {"tools": []}}, "either"),
        ({"a": {"url": "canary", "tools": []}}, "must start with"),
        ({"a": {"command": "x", "tools": [], "env": {"A": "canary ${NOT_SET_ANYWHERE}"}}}, "NOT_SET_ANYWHERE"),
        ({"a": {"command": "x", "tools": [], "env": {"A": 1}}}, "in quotes"),
        ({"a,b": entry()}, "one-word name"),
        ({"Shop": entry()}, "has that name"),
    ],
)
def test_a_bad_entry_names_its_fix_and_no_value(tmp_path, servers, words):
    list_servers(tmp_path, **servers)
    with pytest.raises(SetupError, match=words) as caught:
        read_entries(tmp_path, ["shop"])
    assert "canary" not in str(caught.value)


@pytest.mark.parametrize(("text", "words"), [('{\n"a": 1,}', "line 2"), ("[]", "mcpServers"), ("", "line 1")])
def test_a_bad_file_names_its_fix(tmp_path, text, words):
    (tmp_path / "mcp.json").write_text(text)
    with pytest.raises(SetupError, match=words):
        read_entries(tmp_path, ())
