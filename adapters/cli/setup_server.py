"""The part of `setup` that connects an OpenAI-style server. Nothing is saved until the server has the model."""

import asyncio
import os
from collections.abc import Callable

from pydantic import SecretStr

from adapters.cli import model_checks
from adapters.cli.home import show
from adapters.cli.prompts import ask, require_shape, save
from bot.calls.listed import OPENAI_URL
from bot.config.env_file import ENV_FILE, read_env_file
from bot.config.errors import SetupError
from bot.config.model_settings import OPENAI, model_name, read_abilities, read_price
from bot.config.settings import Settings

SERVERS = {
    "openai": OPENAI_URL,
    "openrouter": "https://openrouter.ai/api/v1",
    "ollama": "http://localhost:11434/v1",
    "llama-server": "http://localhost:8080/v1",
}
_NAMES_SHOWN = 12


def connect(settings: Settings) -> bool:
    """Asks until a server is connected. Returns False if the person gives up."""
    show(f"   Type {', '.join(SERVERS)}, or a server's address.")
    while typed := ask("OPENAI_BASE_URL", "skip", hidden=False):
        try:
            if _connect(settings, SERVERS.get(typed.lower(), typed)):
                return True
        except SetupError as error:
            show(f"   {error}")
    return False


def _connect(settings: Settings, url: str) -> bool:
    # The key of one server is never tried on another.
    current = settings.openai_api_key if url == (settings.openai_base_url or OPENAI_URL) else None
    key = ask("OPENAI_API_KEY", "keep the current one" if current else "use none")
    if key:
        require_shape("OPENAI_API_KEY", key)
    secret = SecretStr(key) if key else current
    settings = settings.model_copy(update={"openai_base_url": url, "openai_api_key": secret})
    if names := asyncio.run(_names(secret.get_secret_value() if secret else "", url)):
        show(f"   It has {', '.join(names[:_NAMES_SHOWN])}{' and others' if len(names) > _NAMES_SHOWN else ''}.")
    only = names[0] if len(names) == 1 else ""
    while typed := ask("GREENROOM_MODEL", f"use {only}" if only else "go back", hidden=False) or only:
        try:
            name = model_name(OPENAI + typed.removeprefix(OPENAI))
            require_shape("GREENROOM_MODEL", name.removeprefix(OPENAI))
            report = asyncio.run(model_checks.examine(settings.model_copy(update={"model": name}), name))
        except (SetupError, ValueError) as error:
            show(f"   {error}")
            only = "" if typed == only else only
            continue
        save("OPENAI_BASE_URL", url)
        if key or (settings.openai_api_key is None and _current("OPENAI_API_KEY")):
            save("OPENAI_API_KEY", key)
        save("GREENROOM_MODEL", name)
        _complete(name, report)
        return True
    return False


async def _names(key: str, url: str) -> list[str]:
    from adapters.openai.model import OpenAIStyle

    server = OpenAIStyle(key, url, "")
    try:
        return await server.names()
    finally:
        await server.close()


def _complete(name: str, report: model_checks.Report) -> None:
    show(f"   {report.summary}")
    if report.context_is_unknown:
        show("   The server does not say what it can do. Give its context in tokens, such as 32768+tools+vision.")
        _state("GREENROOM_MODEL_ABILITIES", name, read_abilities)
    if report.price_is_unknown:
        show("   Give its price in dollars per million tokens, such as 0.5/1.5 for input and output, or 0.")
        _state("GREENROOM_PRICES", name, read_price)
    for warning in report.warnings:
        if "GREENROOM_" not in warning:  # those were just asked about
            show(f"   {warning}")
    if fast := _current("GREENROOM_FAST_MODEL"):
        show(f"   GREENROOM_FAST_MODEL is still {fast}. Remove it to use {name} for everything.")


def _state(setting: str, name: str, read: Callable[[str], object]) -> None:
    while typed := ask(setting, "skip", hidden=False):
        value = "+".join(typed.replace("+", " ").split()) if read is read_abilities else typed.replace(" ", "")
        try:
            read(value)
        except ValueError:
            show("   That is not in the form of the example.")
            continue
        save(setting, ",".join(filter(None, [_current(setting), f"{name}={value}"])))
        return


def _current(setting: str) -> str:
    return os.environ.get(setting) or read_env_file(ENV_FILE).get(setting, "")
