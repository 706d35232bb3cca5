"""Running the bot, on its platforms or in the terminal."""

import asyncio
import gc
import logging
import signal
import sys
from contextlib import AsyncExitStack, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from adapters.cli import model_offer, wiring
from adapters.cli.evidence import listed_hosts_warning, open_evidence
from adapters.cli.home import prepare_home, read_settings, warn
from adapters.git.library import working_repository
from bot.app import Greenroom
from bot.config import logs
from bot.config.errors import SetupError
from bot.config.settings import Settings
from bot.conversation.services import Services
from bot.registry import REGISTRY
from souls.document import slug
from souls.identity import read_identity


def whatever_is_set_up() -> None:
    settings = read_settings()
    (platforms if wiring.has_platform(settings) else terminal)(settings)


def platforms(settings: Settings | None = None) -> None:
    settings = settings or read_settings()
    if not wiring.has_platform(settings):
        raise SetupError("No platform has a token. Run `greenroom setup`, or try `greenroom chat`.")
    prepare_home(settings)
    log_to(logging.StreamHandler(), settings)
    asyncio.run(_serve_platforms(settings))


def terminal(settings: Settings | None = None) -> None:
    # A cluster's workers cannot reach this terminal, so it always uses the home's own database.
    settings = (settings or read_settings()).model_copy(update={"database_url": None})
    prepare_home(settings)
    log_to(
        RotatingFileHandler(settings.home / "terminal.log", maxBytes=2**20, backupCount=1, encoding="utf-8"), settings
    )
    asyncio.run(_serve_terminal(settings))


def log_to(handler: logging.Handler, settings: Settings) -> None:
    logs.configure(handler, settings.log_level, settings.log_format == "json", settings.secrets)


def stop_on_signals() -> asyncio.Event:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        with suppress(NotImplementedError):  # on Windows, Ctrl-C cancels the main task instead
            loop.add_signal_handler(number, stop.set)
    return stop


async def open_services(stack: AsyncExitStack, settings: Settings, *, in_terminal: bool = False) -> Services:
    identity = read_identity(settings.home)
    chats = [] if in_terminal else wiring.platforms(settings)
    database = await wiring.open_database(settings)
    stack.push_async_callback(database.close)
    model = await wiring.open_model(settings)
    stack.push_async_callback(model.close)
    await wiring.check_model(model)
    if settings.uses_embedded_model and (wait := await model_offer.measured_wait(model, identity)):
        warn(wait)

    here, working = {}, ""
    if in_terminal:
        from adapters.terminal.chat import open_terminal

        chats.append(open_terminal("local"))
        if folder := working_repository(Path.cwd()):
            name = slug(folder.name) or "here"
            here[name] = str(folder)
            working = "" if _is_greenroom(folder) else name
    evidence = await stack.enter_async_context(open_evidence(settings, here))
    services = Services(settings, database, model, chats, evidence, registry=REGISTRY, default_repository=working)
    if settings.link_hosts and evidence.links:
        warn(listed_hosts_warning(settings))
    for problem in (*services.characters.cast.problems(), *services.characters.catalog.problems()):
        warn(problem)
    gc.freeze()  # what the imports made is never garbage, and walking it stalls the loop
    gc.set_threshold(20_000)  # fewer collections under load
    sys.setswitchinterval(0.0005)  # beside a busy thread, the loop waits this long after each query and each write
    return services


def _is_greenroom(folder: Path) -> bool:
    """People start the bot from its own clone, and their questions are not about that."""
    return (folder / "souls" / "SOUL.md").is_file() and (folder / "panel_agents" / "cast").is_dir()


async def _serve_platforms(settings: Settings) -> None:
    async with AsyncExitStack() as stack:
        services = await open_services(stack, settings)
        if settings.database_url:
            from adapters.cluster.processes import front

            bot = await stack.enter_async_context(front(services))
        else:
            bot = Greenroom(services)
        if settings.health_port:
            from adapters.health import serve_health

            await stack.enter_async_context(serve_health(bot, settings.health_host, settings.health_port))
        await bot.run(stop_on_signals())


async def _serve_terminal(settings: Settings) -> None:
    async with AsyncExitStack() as stack:
        await Greenroom(await open_services(stack, settings, in_terminal=True)).run(stop_on_signals())
