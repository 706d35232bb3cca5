"""The models' half of `doctor --live`: one small request of each shape that the bot sends."""

from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack
from dataclasses import replace

from pydantic import BaseModel, ValidationError

from adapters.cli import wiring
from adapters.cli.checks import Finding, in_time
from adapters.cli.scratch_client import scratch_client
from bot.calls.client import Listener, ModelClient
from bot.calls.prices import MICRO, dollars
from bot.config.errors import SetupError, StepError
from bot.config.model_settings import OPENAI
from bot.config.settings import Settings
from bot.ports.model import Reply, Request, Round, Tier, Tool, ToolResult
from souls.looks import portrait
from souls.prompt import Image, Prompt, Turn

MOST_COST = MICRO // 20  # a model that has used this much is asked nothing more

_MOST_TOKENS = 100
_BUILD = "4217"
_TOOL = Tool(
    "latest_build",
    "Gives the number of a service's latest build.",
    {"type": "object", "properties": {"service": {"type": "string"}}, "required": ["service"]},
)


class _Capital(BaseModel):
    city: str
    is_in_europe: bool


class _Heard:
    def __init__(self) -> None:
        self.pieces = 0

    def restart(self) -> None:
        self.pieces = 0

    def hear(self, text: str) -> None:
        self.pieces += 1


class Requests:
    def __init__(self, settings: Settings, identity: str, name: str) -> None:
        self._settings = settings
        self._identity = identity
        self.name = name
        self.cost = 0

    async def findings(self) -> AsyncGenerator[tuple[str, Finding]]:
        async with AsyncExitStack() as stack:
            try:
                model = wiring.model_named(self._settings, self.name)
                stack.push_async_callback(model.close)
                await in_time(model.check())
            except SetupError as error:
                yield "Model", Finding(problems=[str(error)])
                return
            client, spent = await stack.enter_async_context(scratch_client(self._settings, model, "doctor"))

            async def note_cost() -> None:
                self.cost = await spent()

            stack.push_async_callback(note_cost)  # a call that Ctrl-C cuts off is billed too
            for subject, check, lack in (
                ("Plain", self._plain, ""),
                ("Streamed", self._streamed, ""),
                ("Schema", self._schema, ""),
                ("Tool", self._tool, "" if model.profile.tools else "It gets no tools: code looks things up for it."),
                ("Image", self._image, "" if model.profile.vision else "It is sent no images."),
            ):
                if lack:
                    yield subject, Finding(lack, is_used=False)
                elif await spent() >= MOST_COST:
                    yield subject, Finding(f"Not tried: this model has used {dollars(await spent())}.", is_used=False)
                else:
                    try:
                        finding = Finding(await check(client))
                    except StepError as error:
                        finding = Finding(problems=[str(error)])
                    yield subject, finding
                    if finding.problems and subject == "Plain":
                        yield "The rest", Finding("Not tried until that is fixed.", is_used=False)
                        return

    async def _plain(self, client: ModelClient) -> str:
        if not (await _ask(client, self._request("Say hello in one word."))).text.strip():
            raise StepError("The answer was empty. Choose a model that is made for chat.")
        return "It answered."

    async def _streamed(self, client: ModelClient) -> str:
        heard = _Heard()
        await _ask(client, self._request("Count from one to twelve in words, on one line."), heard)
        if not heard.pieces:
            raise StepError("Nothing arrived before the end. Switch streaming on in the server or its gateway.")
        return f"The answer came in {heard.pieces} piece{'s' * (heard.pieces > 1)}."

    async def _schema(self, client: ModelClient) -> str:
        request = replace(self._request("What is the capital of France?"), schema=_Capital.model_json_schema())
        try:
            _Capital.model_validate_json((await _ask(client, request)).text)
        except ValidationError:
            raise StepError(
                "The answer broke its JSON schema, so panels would fail. "
                "Choose a model and a server that support structured output."
            ) from None
        return "The answer fits its JSON schema."

    async def _tool(self, client: ModelClient) -> str:
        question = f"Call {_TOOL.name} for the service named shop, then tell me the number in digits."
        request = replace(self._request(question), tools=(_TOOL,))
        reply = await _ask(client, request)
        if not reply.tool_calls:
            raise StepError(f"It did not call the tool. {self._without('tools')}")
        results = tuple(ToolResult(call.id, _BUILD) for call in reply.tool_calls)
        reply = await _ask(client, replace(request, rounds=(Round(reply.continuation, results),), must_answer=True))
        if _BUILD not in reply.text.replace(",", ""):
            raise StepError(f"It did not use the tool's result. {self._without('tools')}")
        return "It called a tool and used the result."

    async def _image(self, client: ModelClient) -> str:
        question = "What colour is this picture's background? Answer with one English word."
        reply = await _ask(client, self._request(question, Image("image/png", portrait("#0000ff"))))
        if "blue" not in reply.text.lower():
            raise StepError(f"It did not see that a picture is blue. {self._without('vision')}")
        return "It saw a picture's colour."

    def _request(self, question: str, *images: Image) -> Request:
        """The fast tier allows the least thinking, whichever model is named."""
        prompt = Prompt(self._identity, (), (Turn("user", question, images),))
        return Request(prompt, Tier.FAST, _MOST_TOKENS, model=self.name)

    def _without(self, ability: str) -> str:
        if self.name.startswith(OPENAI):
            return f"Choose another model, or state this one in GREENROOM_MODEL_ABILITIES without +{ability}."
        return "If ANTHROPIC_BASE_URL names a gateway, have it pass requests on unchanged."


async def _ask(client: ModelClient, request: Request, listener: Listener | None = None) -> Reply:
    return await client.call("doctor", request, listener, once=True)
