"""One model on the OpenAI SDK. Each call is one streamed attempt under a deadline; the core does the retrying."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

import aiohttp
import httpx2
import openai

from adapters.openai import abilities, faults
from adapters.openai.abilities import Facts
from adapters.openai.request import LEAST_OUTPUT, bound_shape, build_body, likely_tokens, prose_pattern, worst_case
from adapters.openai.stream import Reasoning, StreamedCompletion
from adapters.sdks.http import CONNECT_SECONDS, client_options, host_of, require_plain
from adapters.sdks.pacing import Pacer
from bot.calls.listed import OPENAI_URL
from bot.config.errors import SetupError, UnreachableError
from bot.config.model_settings import OPENAI, Abilities
from bot.ports.model import ModelError, ModelFault, Reply, Request, Tier, Usage
from souls.profile import Profile

log = logging.getLogger(__name__)

_CHECK_SECONDS = 35
_OWN_HARDWARE_FACTOR = 10  # it may be slow, and may take its calls one at a time
_BROKEN_CONNECTION = (TimeoutError, openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError)


class OpenAIStyle:
    """`name` is the server's, with no prefix. `setting` is where it was named, for messages."""

    def __init__(
        self,
        api_key: str,
        base_url: str | None,
        name: str,
        *,
        setting: str = "GREENROOM_MODEL",
        stated: Abilities | None = None,
        deadline: float = 180,
    ) -> None:
        if not (api_key or base_url):
            raise SetupError(f"{setting} needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own.")
        url = base_url or OPENAI_URL
        self.host = host_of(url, "OPENAI_BASE_URL", "http://localhost:11434/v1")
        self._name = name
        self._setting = setting
        self._stated = stated
        self._deadline = deadline
        self.facts = self._with_stated(Facts(is_final=False))
        self._learning = asyncio.Lock()
        self._limit_field = "max_completion_tokens" if self.host.endswith(".openai.com") else "max_tokens"
        self._enforces_schema = True
        self._reasoning: Reasoning | None = None  # as its answers have shown
        self._asks_for_counts = True
        self._client = openai.AsyncOpenAI(
            api_key=require_plain(api_key, "OPENAI_API_KEY") or "none",
            base_url=url,
            max_retries=0,
            timeout=openai.Timeout(None, connect=CONNECT_SECONDS),  # a model may reason for minutes in silence
            http_client=openai.DefaultAioHttpClient(**client_options(url)),
            # llama-server drops a connection after a stream without saying so. Without TLS a new one costs nothing.
            default_headers={"Connection": "close"} if url.startswith("http:") else None,
        )

    @property
    def profile(self) -> Profile:
        return self.facts.profile(self._name)

    def name(self, tier: Tier = Tier.MAIN) -> str:
        return OPENAI + self._name

    def worst_case(self, request: Request) -> Usage:
        return worst_case(request, self.name(), self.facts)

    async def check(self) -> None:
        """Raises `SetupError` unless the server has the model, and learns what that can do. Costs nothing."""
        async with self._as_setup_errors():
            await self._learn()

    async def names(self) -> list[str]:
        """Of all the server's models."""
        async with self._as_setup_errors():
            return list(await abilities.listed_models(self._client) or ())

    async def complete(self, request: Request, on_text: Callable[[str], None] | None = None) -> Reply:
        if request.web_searches:
            raise faults.cannot_search(self.name())
        try:
            async with self._as_model_errors():
                await self._learn()  # the server may have been down at the start
        except (ModelError, SetupError) as error:
            fault = error if isinstance(error, ModelError) else ModelError(ModelFault.SETUP, str(error))
            fault.usage = Usage(self.name())
            raise fault from None
        facts = self.facts
        if facts.cuts_prompts and likely_tokens(request, facts) + LEAST_OUTPUT > facts.context:
            raise faults.would_be_cut(Usage(self.name()), facts.context)
        reasoning = self._reasoning or (Reasoning.UNKNOWN if facts.may_reason_in_text else Reasoning.MARKED)
        worst, is_quoted = self.worst_case(request), bool(prose_pattern(request, facts))
        completion = StreamedCompletion(
            request, worst, on_text, reasoning, is_quoted=is_quoted, is_apart=facts.keeps_reasoning_apart
        )
        deadline = self._deadline * (_OWN_HARDWARE_FACTOR if facts.is_own else 1)
        async with self._as_model_errors(), asyncio.timeout(deadline), await self._open(request) as stream:
            pacer = Pacer()
            async for chunk in stream:
                await pacer.let_others_run()
                if isinstance(chunk, dict):
                    completion.add(chunk)
                if facts.is_small and facts.is_own and completion.has_its_sentences:
                    completion.break_off(likely_tokens(request, facts))  # on a CPU the rest can take minutes
                    break
        used = completion.usage()
        if facts.cuts_prompts and completion.is_counted and used.prompt_tokens >= facts.context - 1:
            raise faults.would_be_cut(used, facts.context)  # the estimate was too low
        try:
            reply = completion.reply(holds_to_sentences=facts.is_small)
        finally:
            if completion.reasoning is not reasoning:
                self._reasoning = completion.reasoning
        shape = None if reply.continuation else bound_shape(request, facts)
        return replace(reply, text=shape.finish(reply.text, True) or reply.text) if shape else reply

    async def close(self) -> None:
        await self._client.close()

    async def _learn(self) -> None:
        async with self._learning:
            if not self.facts.is_final:
                async with asyncio.timeout(_CHECK_SECONDS):
                    self.facts = self._with_stated(await abilities.learn(self._client, self._name, self._setting))

    def _with_stated(self, facts: Facts) -> Facts:
        """The operator's word cannot give a model more room than its own server reports."""
        if not (stated := self._stated):
            return facts
        is_measured = facts.is_own and facts.context
        context = min(stated.context_tokens, facts.context) if is_measured else stated.context_tokens
        return replace(facts, context=context, tools=stated.tools, vision=stated.vision, cuts_prompts=True)

    async def _open(self, request: Request) -> openai.AsyncStream[object]:
        """Chunks stay plain dictionaries: servers add fields of their own, and a model for each would cost CPU."""
        while True:
            body = self._body(request)
            try:
                return await self._client.post(
                    "/chat/completions", body=body, cast_to=object, stream=True, stream_cls=openai.AsyncStream[object]
                )
            except openai.APIStatusError as error:
                self._do_without(feature := faults.lacking(error))
                if self._body(request) == body:
                    raise
                log.warning("The server of %s refused a request for its %s. Going on without.", self._name, feature)

    def _body(self, request: Request) -> dict[str, object]:
        body = build_body(
            request, self._name, self.facts, limit_field=self._limit_field, enforce_schema=self._enforces_schema
        )
        return body | {"stream_options": {"include_usage": True}} if self._asks_for_counts else body

    def _do_without(self, feature: str) -> None:
        """Each change is one way, so asking again comes to an end."""
        match feature:
            case "limit":
                self._limit_field = "max_completion_tokens"
            case "counts":
                self._asks_for_counts = False
            case "schemas":
                self._enforces_schema = False
            case "tools":
                self.facts = replace(self.facts, tools=False)
            case "vision":
                self.facts = replace(self.facts, vision=False)

    @asynccontextmanager
    async def _as_model_errors(self) -> AsyncIterator[None]:
        # `from None` throughout: the SDK's errors quote the response, which can quote the prompt.
        try:
            yield
        except openai.APIStatusError as error:
            raise faults.rejected(error, self.name(), self._setting) from None
        except _BROKEN_CONNECTION as error:
            raise faults.of_connection(error, self.name()) from None
        except openai.APIError as error:
            raise faults.in_stream(error) from None
        except (ValueError, AttributeError, TypeError):  # not the JSON that the protocol has there
            raise faults.broken_stream() from None

    @asynccontextmanager
    async def _as_setup_errors(self) -> AsyncIterator[None]:
        try:
            async with self._as_model_errors(), asyncio.timeout(_CHECK_SECONDS):
                yield
        except ModelError as error:
            if error.fault is ModelFault.TRANSIENT:
                raise UnreachableError(f"{error} Check that it is running, and OPENAI_BASE_URL.") from None
            raise SetupError(str(error)) from None
