from adapters.mcp.entries import read_entries
from tests.servers.tracker import list_servers


def test_a_disabled_server_takes_no_name_from_a_repository(tmp_path):
    list_servers(tmp_path, shop={"command": "shop-server", "disabled": True})
    assert read_entries(tmp_path, ["shop"]) == []
