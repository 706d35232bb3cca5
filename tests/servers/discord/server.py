"""The HTTP front: records each request, checks it, lets faults befall it, and hands it to its route."""

import asyncio
import json
import math
import time
import traceback

from aiohttp import web

from tests.servers.discord import application, messages, openapi, webhooks  # noqa: F401 (they fill ROUTES)
from tests.servers.discord.faults import Fault, RateLimits, is_public_post
from tests.servers.discord.wire import ROUTES, ApiError, Request, require
from tests.servers.discord.world import World

API = "/api/v10"


class DiscordServer(World):
    """`violations` lists the rules that the bot broke. Benchmarks turn off `validate` and `record`."""

    def __init__(self, clock=time.time, *, validate=True, record=True, rate_limits=False):
        super().__init__(clock)
        self.validate = validate
        self.record = record
        self.requests = []
        self.faults = []
        self.on_write = lambda kind: None  # a `post` or an `edit` has taken effect, and is not yet answered
        self._rate_limits = RateLimits() if rate_limits else None

    @property
    def api_url(self):
        return self.url + API

    @property
    def gateway_url(self):
        return self.url.replace("http", "ws", 1) + "/gateway"

    async def start(self):
        self._runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def stop(self):
        self.gateway.drop(resumable=False)
        await self._runner.cleanup()

    def fail(self, method, route_end, **fault):
        """Befalls the next requests whose route ends so: `fail("POST", "/threads", status=429, wait=136)`."""
        self.faults.append(Fault(lambda r: r.method == method and r.route.endswith(route_end), **fault))

    def fail_posts(self, **fault):
        self.faults.append(Fault(lambda request: is_public_post(self, request), **fault))

    def sent(self, method, route_end):
        return [r for r in self.requests if r.method == method and r.route.endswith(route_end)]

    async def _handle(self, raw):
        if raw.path.rstrip("/") == "/gateway":
            return await self.gateway.serve(raw)
        if raw.path.startswith("/attachments/"):
            return self._attachment(raw)
        request = Request(raw.method, raw.path.removeprefix(API), query=dict(raw.query))
        request.authorized = raw.headers.get("Authorization") == f"Bot {self.token}"
        try:
            await _read_body(raw, request)
        except ConnectionError:
            return web.Response(status=400)  # the bot was killed in mid-request
        if self.record:
            self.requests.append(request)
        try:
            response = await self._answer(request)
        except ApiError as error:
            if error.broke_rule:
                self.violations.append(f"{request.method} {request.route or request.path}: {error}")
            if error.status == 0 and raw.transport:
                raw.transport.abort()
            response = _error_response(error)
        except Exception:
            self.violations.append(f"{request.method} {request.path} broke the server:\n{traceback.format_exc()}")
            raise
        request.status = response.status
        return response

    async def _answer(self, request):
        handler = _find_route(request)
        if not request.authorized and not request.route.startswith(("/webhooks", "/interactions")):
            raise ApiError(401, 0, "401: Unauthorized")
        if self.validate:
            problems = openapi.problems(request)
            require(not problems, "; ".join(problems))
        fault = self._next_fault(request)
        if fault and fault.delay:
            await asyncio.sleep(fault.delay)
        elif fault:
            if fault.stored:
                handler(self, request)
            raise fault.error()
        headers = self._rate_limits.spend(request) if self._rate_limits else {}
        is_post = is_public_post(self, request)
        result = handler(self, request)
        if is_post or request.method == "PATCH":
            self.on_write("post" if is_post else "edit")
        return web.Response(status=204, headers=headers) if result is None else _json(200, result, headers)

    def _next_fault(self, request):
        fault = next((fault for fault in self.faults if fault.matches(request)), None)
        if fault:
            fault.times -= 1
            self.faults = [each for each in self.faults if each.times > 0]
        return fault

    def _attachment(self, raw):
        if "Authorization" in raw.headers:
            self.violations.append("the bot's token was sent to the file host")
        _, _, message_id, name = raw.path.split("/", 3)
        message = self.messages.get(message_id)
        if message is None or name not in message.files or raw.query.get("hm") != str(self.file_signature):
            return web.Response(status=404)
        return web.Response(body=message.files[name])


def _find_route(request):
    for method, template, pattern, handler in ROUTES:
        if method == request.method and (match := pattern.fullmatch(request.path)):
            request.route, request.ids = template, match.groupdict()
            return handler
    raise ApiError(404, 0, "no such route", broke_rule=True)


async def _read_body(raw, request):
    if raw.content_type == "multipart/form-data":
        async for part in await raw.multipart():
            data = b""
            while chunk := await part.read_chunk(1 << 20):
                data += chunk
            if part.name == "payload_json":
                request.body = json.loads(data)
            else:
                request.files[part.filename] = data
    elif data := await raw.content.read():
        request.body = json.loads(data)


def _error_response(error):
    body = {"code": error.code, "message": str(error)}
    if error.status != 429:
        return _json(error.status or 500, body)
    # Without `Via`, discord.py takes a 429 for a ban by Cloudflare.
    headers = {"Retry-After": str(math.ceil(error.wait)), "X-RateLimit-Scope": "user", "Via": "1.1 google"}
    return _json(429, body | {"retry_after": error.wait, "global": False}, headers)


def _json(status, data, headers=None):
    # discord.py reads JSON only under exactly this type, with no charset.
    return web.Response(status=status, body=json.dumps(data).encode(), content_type="application/json", headers=headers)
