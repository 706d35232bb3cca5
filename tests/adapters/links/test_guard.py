"""The guard as a pure function. Nothing here opens a socket."""

import pytest

from adapters.links.guard import ListedHosts, may_connect
from bot.config.errors import SetupError

PRIVATE = (
    *("127.0.0.1", "127.8.8.8", "10.0.0.1", "172.16.0.1", "192.168.1.1", "100.64.0.1", "198.18.0.1", "192.0.0.192"),
    *("168.63.129.16", "240.0.0.1", "::1", "fd00::1", "fec0::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "::10.0.0.1"),
    *("2002:a00:1::", "2001::1", "64:ff9b:1::1"),
)
NEVER = ("169.254.169.254", "::ffff:169.254.0.1", "fe80::1%eth0", "0.0.0.0", "::", "224.0.0.1", "ff0e::1", "name", "")


@pytest.mark.parametrize(
    ("addresses", "verdicts"),
    [
        (("8.8.8.8", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"), (True, True)),
        (PRIVATE, (False, True)),
        (NEVER, (False, False)),
    ],
)
def test_only_public_addresses_pass_and_private_ones_of_a_listed_host(addresses, verdicts):
    found = {each: (may_connect(each, is_listed=False), may_connect(each, is_listed=True)) for each in addresses}
    assert found == dict.fromkeys(addresses, verdicts)


def test_a_listed_host_is_matched_whole():
    listed = ListedHosts(["Wiki.Corp", "https://tracker.corp:8443/", "[fd00::1]"])

    assert all(listed.holds(*each) for each in [("wiki.corp.", 80), ("tracker.corp", 8443), ("fd00::1", 443)])
    assert not any(listed.holds(*each) for each in [("a.wiki.corp", 80), ("wiki.corp.x", 80), ("tracker.corp", 443)])


@pytest.mark.parametrize("entry", ["*.corp", "wiki.corp/page", "10.0.0.0/8", "wiki:port", "ana@wiki"])
def test_what_is_not_a_host_is_refused_at_the_start(entry):
    with pytest.raises(SetupError, match="GREENROOM_LINK_HOSTS"):
        ListedHosts([entry])
