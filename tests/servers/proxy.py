"""A proxy on loopback that inspects HTTPS, as a company's does: it answers CONNECT with a certificate of its own.

It leads only to the loopback servers that it is given, whatever it is asked for.
"""

import asyncio
import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


def write_certificate(pem):
    """A self-signed one for 127.0.0.1, with its key. Returns the context of a server that presents it."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    pem.write_bytes(builder.sign(key, SHA256()).public_bytes(Encoding.PEM) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    return context


class Proxy:
    def __init__(self, pem):
        self.pem = pem
        self.asked = []  # the first line of each request inside a tunnel
        self.refuses = False
        self._context = write_certificate(pem)
        self._targets = set()
        self._tasks = set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._tunnel, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def front(self, url):
        """The HTTPS address of a plain server. It speaks no TLS itself, so only the tunnel can reach it so."""
        self._targets.add(url.split("/")[2])
        return url.replace("http://", "https://", 1)

    async def _tunnel(self, reader, writer):
        self._tasks.add(asyncio.current_task())
        writers = [writer]
        try:
            with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
                verb, target, *_ = (await reader.readuntil(b"\r\n\r\n")).decode().split()
                if self.refuses or verb != "CONNECT" or target not in self._targets:
                    writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
                    return
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                await writer.start_tls(self._context)
                answers, server = await asyncio.open_connection("127.0.0.1", int(target.rpartition(":")[2]))
                writers.append(server)
                await asyncio.gather(self._copy(reader, server, self.asked), self._copy(answers, writer, []))
        finally:
            for each in writers:
                each.close()

    async def _copy(self, reader, writer, seen):
        while data := await reader.read(65_536):
            if (line := data.partition(b"\r\n")[0]).endswith(b" HTTP/1.1"):
                seen.append(line.decode())
            writer.write(data)
        writer.close()
