"""The way out to a platform: the usual proxy variables, and a certificate that is not trusted."""

from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass


def proxy_for(url: str) -> str | None:
    """By HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY, in either case."""
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def untrusted_certificate(service: str) -> str:
    return (
        f"The certificate presented for {service} is not trusted. If a proxy presents its own, "
        "set SSL_CERT_FILE to a PEM file that holds the proxy's root certificate."
    )
