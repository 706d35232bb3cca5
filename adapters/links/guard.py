"""Which addresses a pasted link may reach."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from bot.config.errors import SetupError

_GLOBAL_V6 = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Python's own table has changed between versions, and the last is a cloud's service address for its machines.
_NEVER_PUBLIC = tuple(
    map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16", "3fff::/20", "168.63.129.16/32"))
)


def may_connect(address: str, *, is_listed: bool) -> bool:
    """A host that the operator has listed may be private, but never link-local, which is where clouds keep keys."""
    try:
        ip = _unwrapped(ip_address(address))
    except ValueError:
        return False
    if ip.is_link_local or ip.is_multicast or ip.is_unspecified:
        return False
    is_special = any(ip in network for network in _NEVER_PUBLIC) or (ip.version == 6 and ip not in _GLOBAL_V6)
    return is_listed or (ip.is_global and not is_special)


def _unwrapped(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for."""
    if isinstance(ip, IPv6Address) and (ip.ipv4_mapped or ip in _NAT64):
        return IPv4Address(ip.packed[-4:])
    return ip


class ListedHosts:
    """Each is a host, which stands for all its ports, or host:port."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._hosts = {_parsed(entry) for entry in entries}

    def holds(self, host: str, port: int | None) -> bool:
        host = host.lower().removesuffix(".")
        return not self._hosts.isdisjoint({(host, None), (host, port)})


def _parsed(entry: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(entry if "://" in entry else f"//{entry}")
        if parts.hostname and not parts.path.strip("/") and not set(entry) & set("*@ "):
            return parts.hostname.removesuffix("."), parts.port
    except ValueError:
        pass
    raise SetupError(
        "GREENROOM_LINK_HOSTS: write each as a host or host:port, such as wiki.example.com, with no path or wildcard."
    )
