"""The HTTP side: authentication, limits, injected faults, and the URLs that Slack hands out."""

import asyncio
import math
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from email.utils import formatdate

from aiohttp import web

from adapters.slack.checks import manifest
from tests.servers.slack import rules
from tests.servers.slack.events import Events
from tests.servers.slack.methods import Methods
from tests.servers.slack.sockets import Sockets
from tests.servers.slack.workspace import APP_TOKEN, BOT_TOKEN, Refusal, Workspace

MANIFEST = manifest()
# Refusals that only a mistake of the bot's can cause.
MISTAKES = {
    "invalid_arguments",
    "invalid_blocks",
    "msg_blocks_too_long",
    "msg_too_long",
    "no_text",
    "invalid_ts_oldest",
}
WRITES = {"chat.postMessage": "post", "chat.update": "edit"}
LOGIN_PAGE = "<!DOCTYPE html><title>Sign in | Slack</title>"


@dataclass(frozen=True)
class Call:
    method: str  # or `respond`, `upload`, `download`, `login`
    arguments: dict
    token: str


@dataclass(frozen=True)
class Fault:
    """`stored` lets the call take effect first. `drop` closes the connection with no answer."""

    status: int = 200
    error: str = ""
    wait: float = 0
    stored: bool = False
    drop: bool = False


class SlackServer(Events):
    def __init__(self, clock=time.time, *, rate_limits=False):
        self.workspace = Workspace(clock)
        self.sockets = Sockets()
        self.methods = Methods(self)
        self.scopes = set(MANIFEST["oauth_config"]["scopes"]["bot"])
        self.subscriptions = set(MANIFEST["settings"]["event_subscriptions"]["bot_events"])
        self.tokens = {"bot": BOT_TOKEN, "app": APP_TOKEN}
        self.rate_limits = rate_limits
        self.page_size = 1000
        self.pages_forward = True  # what history does with only `oldest` is reported, not documented
        self.login_redirects = True  # else the login page comes as a success
        self.requests = []
        self.violations = []
        self.response_urls = {}
        self.views = {}  # the forms that were opened, by trigger id
        self.shortcuts = list(MANIFEST["features"]["shortcuts"])
        self.url = ""
        self.on_write = lambda kind: None  # a `post` or an `edit` has taken effect, and is not yet answered
        self._faults = defaultdict(deque)
        self._gates = {}
        self._recent = defaultdict(deque)

    async def start(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_get("/socket/{ticket}", self.sockets.handle)
        app.router.add_post("/respond/{id}", self._respond)
        app.router.add_post("/upload/{id}", self._upload)
        app.router.add_get("/files/{id}", self._download)
        app.router.add_get("/login", self._login)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def stop(self):
        for gate in self._gates.values():
            gate.set()
        self.sockets.drop()
        await self._runner.cleanup()

    @property
    def api_url(self):
        return f"{self.url}/api/"

    def calls(self, method):
        return [call.arguments for call in self.requests if call.method == method]

    def fail(self, method, fault, times=1):
        self._faults[method].extend([fault] * times)

    def hold(self, method):
        """Keeps a method from answering until the returned event is set."""
        self._gates[method] = asyncio.Event()
        return self._gates[method]

    def require_scope(self, scope):
        if scope and scope not in self.scopes:
            raise Refusal("missing_scope", needed=scope, provided=",".join(sorted(self.scopes)))

    async def _api(self, request):
        method, as_json = request.match_info["method"], request.content_type == "application/json"
        arguments = {**request.query, **(await request.json() if as_json else await request.post())}
        self.violations += rules.argument_faults(method, arguments, as_json)
        return await self._serve(request, method, arguments, lambda token: self._answer(method, arguments, token))

    async def _serve(self, request, method, arguments, answer):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        self.requests.append(Call(method, arguments, token))
        if method in self._gates:
            await self._gates[method].wait()
        fault = self._faults[method].popleft() if self._faults[method] else self._over_rate(method, arguments)
        if fault is None:
            response = answer(token)
            if method in WRITES:
                self.on_write(WRITES[method])
            return response
        if fault.stored:
            answer(token)
        if fault.drop and request.transport:
            request.transport.abort()
        headers = {"Retry-After": f"{fault.wait:g}"} if fault.status == 429 else {}
        if fault.error or fault.status == 429:
            body = {"ok": False, "error": fault.error or "ratelimited"}
            return web.json_response(body, status=fault.status, headers=headers)
        return web.Response(status=fault.status, text="<h1>Server error</h1>", content_type="text/html")

    def _over_rate(self, method, arguments):
        if not self.rate_limits or method not in rules.RATES:
            return None
        (most, window), now = rules.RATES[method], time.monotonic()
        recent = self._recent[method, arguments["channel"] if method == "chat.postMessage" else ""]
        while recent and recent[0] <= now - window:
            recent.popleft()
        if len(recent) >= most:
            return Fault(429, wait=math.ceil(recent[0] + window - now))
        recent.append(now)
        return None

    def _answer(self, method, arguments, token):
        try:
            self._authorize(method, arguments, token)
            body = {"ok": True, **getattr(self.methods, method.replace(".", "_"))(arguments)}
        except Refusal as refusal:
            body = self._refuse(method, refusal)
        scopes = "connections:write" if token == self.tokens["app"] else ",".join(sorted(self.scopes))
        date = formatdate(self.workspace.clock(), usegmt=True)
        return web.json_response(body, headers={"x-oauth-scopes": scopes, "Date": date})

    def _refuse(self, method, refusal):
        if refusal.body["error"] in {*MISTAKES, "unknown_method"}:
            self.violations.append(f"{method}: {refusal.body['error']}")
        return refusal.body

    def _authorize(self, method, arguments, token):
        if method not in rules.METHOD_SCOPES:
            raise Refusal("unknown_method")
        if token not in self.tokens.values():
            raise Refusal("invalid_auth" if token else "not_authed")
        if token != self.tokens["app" if method == "apps.connections.open" else "bot"]:
            raise Refusal("not_allowed_token_type")
        scope = rules.METHOD_SCOPES[method]
        if not isinstance(scope, dict):
            self.require_scope(scope)
        elif "channel" in arguments:
            self.require_scope(scope[self.workspace.visible(arguments["channel"]).kind])

    async def _respond(self, request):
        arguments = await request.json()

        def answer(token):
            issued = self.response_urls[request.match_info["id"]]
            issued.uses += 1
            if issued.uses > 5 or self.workspace.clock() - issued.at > 30 * 60:
                return web.Response(status=404, text="used_url" if issued.uses > 5 else "expired_url")
            if arguments.get("response_type") != "ephemeral" or arguments.get("replace_original") is not False:
                self.violations.append("a response URL was used for more than a private answer")
            try:
                self.methods.whisper(issued.channel, issued.user, arguments)
            except Refusal as refusal:
                return web.json_response(self._refuse("respond", refusal), status=400)
            return web.json_response({"ok": True})

        return await self._serve(request, "respond", arguments, answer)

    async def _upload(self, request):
        upload, data = self.workspace.uploads[request.match_info["id"]], await request.read()

        def answer(token):
            if len(data) != upload.size:
                self.violations.append("an upload was not of the length it declared")
            upload.data = data
            return web.Response(text=f"OK - {len(data)}")

        return await self._serve(request, "upload", {"id": upload.id}, answer)

    async def _download(self, request):
        def answer(token):
            if token != self.tokens["bot"] or "files:read" not in self.scopes:
                if self.login_redirects:
                    return web.Response(status=302, headers={"Location": f"{self.url}/login"})
                return web.Response(text=LOGIN_PAGE, content_type="text/html")
            if not (upload := self.workspace.uploads.get(request.match_info["id"])):
                return web.Response(status=404)
            if upload.redirects:
                return web.Response(status=302, headers={"Location": upload.redirects.pop(0)})
            return web.Response(body=upload.data, content_type=upload.media_type)

        return await self._serve(request, "download", dict(request.match_info), answer)

    async def _login(self, request):
        return await self._serve(
            request, "login", {}, lambda _: web.Response(text=LOGIN_PAGE, content_type="text/html")
        )
