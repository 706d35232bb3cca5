"""The figures in docs/evidence.md are the ones in force, and its example of mcp.json can be read."""

from adapters.links import fetching, reader
from adapters.mcp import server, transports
from adapters.mcp.entries import read_entries
from bot.calls.toolbox import CHAT, RESEARCH, TARGETED
from bot.tools.pasted import MOST_LINKS
from tests.bot.test_documented_limits import DOCS, figures, table


def test_the_documented_bounds_are_in_force():
    calls = [figures(" ".join(cells)) for cells in table("evidence.md", "Call").values()]
    assert calls == [[each.rounds, each.chars, each.seconds] for each in (RESEARCH, TARGETED, CHAT)]
    limits = {name: figures(limit) for name, (limit,) in table("evidence.md", "What").items()}
    download = [fetching.MOST_BYTES / 2**20, fetching.SECONDS, fetching.MOST_REDIRECTS]
    assert limits["Links"] == [MOST_LINKS, *download, reader.MOST_CHARS]
    assert limits["An MCP server"] == [server.START_SECONDS, server.CALL_SECONDS, transports.MOST_BYTES / 10**6]


def test_the_documented_servers_can_be_read(tmp_path, monkeypatch):
    example = (DOCS / "evidence.md").read_text("utf-8").partition("```json")[2].partition("```")[0]
    (tmp_path / "mcp.json").write_text(example)
    for name in ("TRACKER_TOKEN", "WIKI_TOKEN"):
        monkeypatch.setenv(name, "secret")
    tracker, wiki = read_entries(tmp_path, ())
    assert (tracker.environment, wiki.headers) == ({"TRACKER_TOKEN": "secret"}, {"Authorization": "Bearer secret"})
