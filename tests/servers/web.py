"""A web site on loopback, which records every request."""

from aiohttp import web

ARTICLE = """<!doctype html><html><head><title>Refund policy</title></head><body>
<nav><a href="/">Home</a> <a href="/jobs">NAVIGATION</a></nav>
<article><h1>Refund policy</h1>
<p>A customer may ask for a refund within thirty days of delivery, and support decides each case on its own merits.</p>
<p>A refund above five hundred euros needs a second approval, because the bank cannot take a transfer back.</p>
<pre><code>refund(order, amount)</code></pre></article>
<footer>FOOTER, all rights reserved</footer><script>SCRIPT()</script></body></html>"""


class Site:
    def __init__(self):
        self.pages = {}  # by path: a function of the request
        self.requests = []

    async def __aenter__(self):
        self._runner = web.ServerRunner(web.Server(self._handle), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.host}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def serve(self, path, body="", content_type="text/plain", status=200, **headers):
        async def page(request):
            data = body if isinstance(body, bytes) else body.encode()
            return web.Response(body=data, status=status, headers={"Content-Type": content_type, **headers})

        self.pages[path] = page
        return self.url + path

    def redirect(self, path, target, **headers):
        return self.serve(path, status=302, Location=target, **headers)

    @property
    def asked(self):
        return [request.raw_path for request in self.requests]

    async def _handle(self, request):
        self.requests.append(request)
        page = self.pages.get(request.rel_url.raw_path)
        return await page(request) if page else web.Response(status=404)
