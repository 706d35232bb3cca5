import pytest

from adapters.openai.model import OpenAIStyle
from adapters.openai.request import LEAST_OUTPUT, likely_tokens
from bot.config.errors import SetupError, UnreachableError
from bot.config.model_settings import Abilities
from tests.adapters.claude.requests import ask
from tests.servers.openai import Gateway, LlamaServer, Ollama

TEXT_ONLY = {"context_length": 64_000, "supported_parameters": [], "architecture": {"input_modalities": ["text"]}}
CODE = "def total(items):\n    return sum(item.price * item.count for item in items if item.count > 0)\n"

# The server, and then the context, tools, images, short prompts and whether it is free.
KINDS = {
    "a list with no detail": (Gateway(listed={}), (0, True, True, False, False)),
    "no list": (Gateway(listed=None), (0, True, True, False, False)),
    "OpenRouter": (Gateway(listed=TEXT_ONLY), (64_000, False, False, False, False)),
    "vLLM": (Gateway(listed={"max_model_len": 20_000}), (20_000, True, True, False, False)),
    "Ollama": (Ollama(capabilities=("tools", "vision")), (32_768, True, True, False, True)),
    "Ollama, no tools": (Ollama(), (32_768, False, False, False, True)),
    "Ollama, little room": (Ollama(capabilities=("tools",), context=4096), (4096, False, False, True, True)),
    "Ollama, small": (Ollama(capabilities=("tools",), parameters=10**9), (32_768, False, False, True, True)),
    "Ollama's cloud": (Ollama("big:120b-cloud", ("tools",)), (131_072, True, False, False, False)),
    "llama-server": (LlamaServer(has_tools=True), (32_768, True, False, False, True)),
    "llama-server, no tools": (LlamaServer(context=8192), (8192, False, False, False, True)),
}


@pytest.mark.parametrize(("kind", "expected"), KINDS.values(), ids=KINDS)
async def test_the_profile_is_learnt_without_a_completion_and_its_longest_prompt_fits(server, connect, kind, expected):
    model = connect(kind)
    await model.check()
    profile, facts = model.profile, model.facts

    assert (facts.context, profile.tools, profile.vision, profile.short_prompts, profile.is_free) == expected
    assert not server.calls
    longest = ask((CODE * 4000)[: profile.prompt_chars])
    assert not facts.context or likely_tokens(longest, facts) + LEAST_OUTPUT <= facts.context


async def test_the_operators_word_stands_in_for_the_servers_but_cannot_add_room(connect):
    for kind, context in ((Gateway(listed={}), 64_000), (Ollama(context=20_000), 20_000)):
        model = connect(kind, stated=Abilities(64_000, tools=True))
        await model.check()
        assert (model.facts.context, model.profile.tools, model.profile.vision) == (context, True, False)


async def test_ollamas_default_tag_may_be_left_out_and_llama_server_names_what_it_really_runs(connect):
    ollama = connect(Ollama(context=9000), name="llama")
    await ollama.check()
    llama_server = connect(LlamaServer(), name="gpt-5")
    await llama_server.check()
    assert (ollama.facts.context, llama_server.facts.served) == (9000, "Llama-8B-Q4_0")


async def test_a_wrong_name_key_or_address_is_named(server, connect):
    cases = [
        (connect(name="atlas-lagre", setting="GREENROOM_PANEL_MODELS"), "It has atlas-large.*GREENROOM_PANEL_MODELS"),
        (connect(key="sk-proj-wrong"), "^(?!.*sk-proj).*check OPENAI_API_KEY"),
        (connect(url=server.url.removesuffix("/v1")), "usually ends in /v1"),
    ]
    for model, words in cases:
        with pytest.raises(SetupError, match=words) as caught:
            await model.check()
        assert not isinstance(caught.value, UnreachableError)


@pytest.mark.parametrize(
    ("key", "url", "words"),
    [("", None, "needs OPENAI_API_KEY"), ("", "localhost:11434", "not a web address"), ("“key”", None, "Copy it")],
)
def test_a_setting_that_cannot_work_is_named_before_anything_is_sent(key, url, words):
    with pytest.raises(SetupError, match=words):
        OpenAIStyle(key, url, "any")
