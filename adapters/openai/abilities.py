"""Learns what a model can do. The protocol has no way to ask, so each kind of server is asked in its own way."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import openai
from rapidfuzz import process

from bot.calls.listed import listed_context
from bot.calls.toolbox import RESULT_CHARS
from bot.config.errors import SetupError
from bot.config.model_settings import OPENAI
from souls.profile import Profile, local_profile

Json = dict[str, Any]

ASSUMED_CONTEXT = 32_768
_KNOWN_HOSTS = ("api.openai.com", "openrouter.ai")  # no Ollama, and they keep reasoning out of the text
_REASONERS = re.compile(r"think|reason|\br1\b|qwq|qwen3|deepseek|glm|minimax|nemotron", re.I)
_OLLAMA_CONTEXT = 4096  # the least that it gives a model by default
_LOAD_SECONDS = 20
_SMALL_PARAMETERS = 3e9
_SMALL_CONTEXT = 8192  # under this, the full prompts do not fit
_CONTEXT_FOR_TOOLS = 16_000
_CHARS_PER_TOKEN = 2.6  # code and prose mixed, with a margin
_MOST_PROMPT_CHARS = 280_000
_SMALL_PROMPT_CHARS = 8000


@dataclass(frozen=True)
class Facts:
    """The defaults are what is assumed of a server that does not say."""

    context: int = 0  # tokens
    tools: bool = True
    vision: bool = True
    thinks: bool = True
    parameters: float = 0
    may_reason_in_text: bool = False  # and with no opening tag, so that it would pass for the answer
    keeps_reasoning_apart: bool = False  # whatever the model, so a closing tag in the text is part of the answer
    is_own: bool = False  # it runs on the operator's hardware
    has_grammar: bool = False  # a schema binds every token, so it leaves no way to call a tool
    cuts_prompts: bool = False  # it shortens an overlong prompt, where others refuse it
    is_final: bool = True  # false while the model is still loading
    served: str = ""  # what really answers, on a server that takes any name

    @property
    def has_few_parameters(self) -> bool:
        return 0 < self.parameters < _SMALL_PARAMETERS

    @property
    def is_small(self) -> bool:
        return self.has_few_parameters or 0 < self.context < _SMALL_CONTEXT

    @property
    def is_held_back(self) -> bool:
        """Whether it would do more if its server gave it a longer context."""
        return self.is_own and 0 < self.context < _CONTEXT_FOR_TOOLS and not self.has_few_parameters

    def profile(self, name: str) -> Profile:
        tokens = self.context or ASSUMED_CONTEXT
        room = int((tokens - min(tokens // 4, 12_000)) * _CHARS_PER_TOKEN)
        if self.is_small:
            small = local_profile(self.served or name, min(room, _SMALL_PROMPT_CHARS))
            label = small.label if self.is_own else f"{name}, a small model"
            return replace(small, vision=self.vision, is_free=self.is_own, label=label)
        tools = self.tools and tokens >= _CONTEXT_FOR_TOOLS
        return Profile(
            min(room * 3 // 5 if tools else room, _MOST_PROMPT_CHARS),
            tools=tools,
            vision=self.vision,
            is_free=self.is_own,
            patience=300 if self.is_own else 0,
            context_chars=room - RESULT_CHARS // 2,
        )


async def listed_models(client: openai.AsyncOpenAI) -> dict[str, Json] | None:
    """None from a server that keeps no list."""
    try:
        found = await client.get("/models", cast_to=object)
    except openai.APIStatusError as error:
        if error.status_code in (403, 405, 501) or (error.status_code == 404 and client.base_url.path != "/"):
            return None
        if error.status_code != 404:
            raise
        found = None
    entries = (found.get("data") or []) if isinstance(found, dict) and "data" in found else found
    if not isinstance(entries, list):
        raise SetupError("OPENAI_BASE_URL does not lead to an OpenAI-style API. It usually ends in /v1.")
    return {str(entry["id"]): entry for entry in entries if isinstance(entry, dict) and "id" in entry}


async def learn(client: openai.AsyncOpenAI, name: str, setting: str) -> Facts:
    """Raises `SetupError` for a model that the server lacks, and the SDK's errors. Costs nothing."""
    models = await listed_models(client)
    is_known = client.base_url.host in _KNOWN_HOSTS
    may_reason_in_text = not is_known and bool(_REASONERS.search(name))
    if models is None:
        return Facts(may_reason_in_text=may_reason_in_text, keeps_reasoning_apart=is_known)
    root = str(client.base_url).rstrip("/").removesuffix("/v1")
    # OpenRouter takes a way of routing after a colon, and Google lists its models under a folder.
    spellings = (name, f"{name}:latest", f"models/{name}", *([name.partition(":")[0]] if "/" in name else []))
    entry = next((models[each] for each in spellings if each in models), None)
    if len(models) == 1 and (only := next(iter(models.values()))).get("owned_by") == "llamacpp":
        entry = only
    if entry is None:
        nearest = [found[0] for found in process.extract(name, list(models), limit=5)]
        has = f"It has {', '.join(nearest)}{' and others' if len(models) > 5 else ''}." if models else "It has none."
        raise SetupError(f"The server has no model {name}. {has} Install it there, or change {setting}.")
    if entry.get("owned_by") == "llamacpp":
        return _of_llama_server(entry, await _ask(client, f"{root}/props"), name)
    if not is_known:
        shown = await _ask(client, f"{root}/api/show", {"model": name})
        if "capabilities" in shown or "model_info" in shown:
            return await _of_ollama(client, root, str(entry["id"]), shown)
    facts = _of_entry(entry)
    listed = facts.context or await asyncio.to_thread(listed_context, OPENAI + name, str(client.base_url))
    return replace(facts, context=listed, may_reason_in_text=may_reason_in_text, keeps_reasoning_apart=is_known)


def _of_entry(entry: Json) -> Facts:
    """OpenRouter, vLLM, Groq and others put what they know in the list, each under its own names."""
    sizes = (entry.get(field) for field in ("context_length", "max_model_len", "context_window", "max_context_length"))
    takes, inputs = entry.get("supported_parameters"), _part(entry, "architecture").get("input_modalities")
    return Facts(
        context=next(filter(None, map(_count, sizes)), 0),
        tools=not isinstance(takes, list) or "tools" in takes,
        vision=not isinstance(inputs, list) or "image" in inputs,
        has_grammar=entry.get("owned_by") == "vllm" or takes is not None,
    )


def _of_llama_server(entry: Json, props: Json, name: str) -> Facts:
    meta, served = _part(entry, "meta"), str(entry["id"])
    thinks = bool(re.search("think|reason|<.channel", str(props.get("chat_template", "think")), re.I))
    return Facts(
        context=_count(_part(props, "default_generation_settings").get("n_ctx")) or _count(meta.get("n_ctx")),
        tools=bool(_part(props, "chat_template_caps").get("supports_tool_calls")),
        vision=bool(_part(props, "modalities").get("vision")),
        thinks=thinks,
        may_reason_in_text=thinks,
        parameters=_count(meta.get("n_params")),
        is_own=True,
        has_grammar=True,
        served="" if served == name else served.rpartition("/")[2].removesuffix(".gguf"),
    )


async def _of_ollama(client: openai.AsyncOpenAI, root: str, name: str, shown: Json) -> Facts:
    able, info = shown.get("capabilities") or (), _part(shown, "model_info")
    trained = next((_count(value) for key, value in info.items() if key.endswith(".context_length")), 0)
    facts = Facts(
        trained, "tools" in able, "vision" in able, "thinking" in able, _count(info.get("general.parameter_count"))
    )
    facts = replace(facts, may_reason_in_text=facts.thinks or bool(_REASONERS.search(name)))
    if shown.get("remote_host") or name.endswith("cloud") or client.base_url.host == "ollama.com":
        return facts
    # The context that it really gives a model depends on its settings and memory, and shows only once that is loaded.
    is_loaded = False
    with suppress(TimeoutError):
        async with asyncio.timeout(_LOAD_SECONDS):
            await _ask(client, f"{root}/api/generate", {"model": name})
        is_loaded = True
    running = (await _ask(client, f"{root}/api/ps")).get("models") or ()
    given = next((_count(each.get("context_length")) for each in running if each.get("name") == name), 0)
    if not given:
        stated = re.search(r"^num_ctx +(\d{1,9})", str(shown.get("parameters")), re.M)
        given = min(int(stated[1]) if stated else _OLLAMA_CONTEXT, trained or _OLLAMA_CONTEXT)
    return replace(facts, context=given, is_own=True, has_grammar=True, cuts_prompts=True, is_final=is_loaded)


async def _ask(client: openai.AsyncOpenAI, url: str, body: Json | None = None) -> Json:
    """Empty from a server of another kind."""
    try:
        found = await (client.post(url, body=body, cast_to=object) if body else client.get(url, cast_to=object))
    except (openai.APIStatusError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def _part(whole: Json, name: str) -> Json:
    return part if isinstance(part := whole.get(name), dict) else {}


def _count(value: object) -> int:
    return value if isinstance(value, int) and value > 0 else 0
