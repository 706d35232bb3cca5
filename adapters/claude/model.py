"""`Model` on the Anthropic SDK. Each call is one streamed attempt under a deadline; the core does the retrying."""

import asyncio
import json
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import anthropic
import httpx2

from adapters.claude import faults
from adapters.claude.request import build_body, worst_case
from adapters.claude.stream import StreamedMessage
from bot.config.errors import SetupError, UnreachableError
from bot.ports.model import ModelError, ModelFault, Reply, Request, Tier, Usage
from souls.profile import Profile

ANTHROPIC_URL = "https://api.anthropic.com"
PROMPT_CHARS = 280_000  # room for the largest attachments, with their instructions and some history
_CONNECT_SECONDS = 10
_CHECK_SECONDS = 15
_BROKEN_CONNECTION = (anthropic.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError)


class Claude:
    small = False  # offered by release 93b2aec; the core reads `profile`

    def __init__(
        self,
        api_key: str,
        base_url: str | None,
        main_model: str,
        fast_model: str,
        *,
        deadline: float = 180,
        idle_timeout: float = 60,
    ) -> None:
        api_key, base_url = api_key.strip(), base_url or ANTHROPIC_URL
        if not (api_key.isascii() and api_key.isprintable()):
            raise SetupError("ANTHROPIC_API_KEY holds a character that no key has. Copy it again.")
        self.prompt_chars = PROMPT_CHARS
        self._is_anthropic = _host(base_url) == _host(ANTHROPIC_URL)
        self._models = {Tier.MAIN: main_model, Tier.FAST: fast_model}
        self._without_effort: set[str] = set()
        self._deadline = deadline
        # With an explicit key and address the SDK looks for neither in the environment or on disk.
        self._client = anthropic.AsyncAnthropic(
            api_key=api_key or "none",
            base_url=base_url,
            max_retries=0,
            timeout=anthropic.Timeout(idle_timeout, connect=_CONNECT_SECONDS),
            http_client=anthropic.DefaultAioHttpClient(),
            open_telemetry=False,
        )

    @property
    def profile(self) -> Profile:
        return Profile(self.prompt_chars)

    def name(self, tier: Tier) -> str:
        return self._models[tier]

    def worst_case(self, request: Request) -> Usage:
        return worst_case(request, self.name(request.tier))

    async def complete(self, request: Request, on_text: Callable[[str], None] | None = None) -> Reply:
        message = StreamedMessage(self.worst_case(request), on_text)
        try:
            return await self._stream(request, message)
        except ModelError as error:
            error.usage = error.usage or message.most_used()
            raise
        except asyncio.CancelledError as cancelled:
            raise cancelled from faults.cancelled(message.most_used())

    async def check(self) -> None:
        """Raises `SetupError` unless the key works and both models are in service. Costs nothing."""
        for tier in Tier:
            await self._check(tier)

    async def close(self) -> None:
        await self._client.close()

    async def _stream(self, request: Request, message: StreamedMessage) -> Reply:
        model = self.name(request.tier)
        # `from None` throughout: the SDK's errors quote the response, which can quote the prompt.
        try:
            async with asyncio.timeout(self._deadline), await self._open(request, model) as stream:
                async for event in stream.raw_events(stream.response):
                    if event.data.startswith("{"):
                        message.add(json.loads(event.data))
            return message.reply(structured=request.schema is not None)
        except anthropic.APIStatusError as error:
            raise faults.rejected(error, model, request.tier) from None
        except (TimeoutError, *_BROKEN_CONNECTION) as error:
            raise _connection_fault(error, model) from None
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError):
            raise faults.broken_stream() from None

    async def _open(self, request: Request, model: str) -> anthropic.AsyncStream[Any]:
        effort = model not in self._without_effort
        body = build_body(request, model, effort=effort, remind_of_schema=not self._is_anthropic)
        try:
            stream: anthropic.AsyncStream[Any] = await self._client.messages.create(**body, stream=True)
        except anthropic.APIStatusError as error:
            if not (effort and faults.rejects_effort(error)):
                raise
            self._without_effort.add(model)
            return await self._open(request, model)
        return stream

    async def _check(self, tier: Tier) -> None:
        model, setting = self.name(tier), faults.MODEL_SETTING[tier]
        if not model.strip():
            raise SetupError(f"{setting} is empty. Name a model, or remove the setting.")
        try:
            async with asyncio.timeout(_CHECK_SECONDS):
                info = await self._client.models.retrieve(model)
        except anthropic.APIStatusError as error:
            lists_no_models = error.status_code in (404, 405, 501) and model not in str(error.api_message)
            if lists_no_models and not self._is_anthropic:
                return
            fault = faults.rejected(error, model, tier)
            raise (UnreachableError if fault.fault is ModelFault.TRANSIENT else SetupError)(str(fault)) from None
        except (TimeoutError, *_BROKEN_CONNECTION):
            raise UnreachableError("Claude could not be reached. Check the network and ANTHROPIC_BASE_URL.") from None
        if not isinstance(info, anthropic.types.ModelInfo):
            raise SetupError("ANTHROPIC_BASE_URL does not lead to a Messages API. Correct it, or remove it.")
        if info.lifecycle == "retired":
            raise SetupError(f"The model {model} is retired. Set {setting} to a current one.")
        if info.capabilities and info.capabilities.effort and not info.capabilities.effort.supported:
            self._without_effort.add(model)
        if info.max_input_tokens:
            self.prompt_chars = min(self.prompt_chars, 2 * info.max_input_tokens)


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname
    except ValueError:
        pass
    raise SetupError("ANTHROPIC_BASE_URL is not a web address. It should look like http://localhost:8080.")


def _connection_fault(error: BaseException, model: str) -> ModelError:
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            return faults.unreachable(model)  # nothing was sent, so nothing was spent
        cause = cause.__cause__
    if isinstance(error, TimeoutError | anthropic.APITimeoutError | httpx2.TimeoutException):
        return faults.timed_out()
    return faults.broken_stream()
