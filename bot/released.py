"""The functions and classes of release 93b2aec whose arguments have changed, as they were offered then.

`souls/moved_paths.py` leads their old paths here. Each only passes its call on.
"""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, cast

from bot.calls import client, toolbox
from bot.chat import attached, draft, voicing, when_to_answer
from bot.chat.answer import Answer
from bot.chat.soul_line import SoulLine
from bot.commands import forget
from bot.config.settings import Settings
from bot.conversation import access, jobs, locked, services, session, tasks
from bot.conversation.address import Address
from bot.conversation.texts import TEXTS
from bot.panel import replies, step, stored
from bot.panel.topic import FindQuestion
from bot.ports.chat import Chat, Traits
from bot.ports.events import Command, Event, Message, Person, Place, Press
from bot.ports.evidence import Evidence
from bot.ports.model import Model, Tier
from bot.ports.model import profile_of as _profile
from bot.ports.posts import Post
from bot.registry import REGISTRY
from bot.runtime import connections, delivery, engine, idle, logins, retention
from bot.tools import history
from bot.tools.gather import Gathered
from bot.tools.repository import RepositoryTools
from panel_agents.tasks import prompting
from souls.document import slug
from souls.profile import Profile, local_profile
from storage.database import Database

VERBS = tuple(REGISTRY.commands.verbs)
ERRAND, QUESTION = REGISTRY.tasks, REGISTRY.questions
Errand = Answer | SoulLine | FindQuestion
TYPED_SECONDS = {vars(kind)["kind"]: kind.typed_seconds for kind in QUESTION.classes}
_TRAITS = {"terminal": Traits("Terminal", is_trusted=True), "discord": Traits("Discord", dm_setting="discord_dms")}


def profile_of(model: Any) -> Profile:
    return local_profile(model.name(Tier.MAIN), model.prompt_chars) if model.small else Profile(model.prompt_chars)


class Services(services.Services):
    def __init__(
        self,
        settings: Settings,
        database: Database,
        model: Model,
        chats: Sequence[Chat],
        evidence: Evidence,
        *,
        default_repository: str = "",
        clock: Callable[[], float] = time.time,
    ) -> None:
        options: dict[str, Any] = {"registry": REGISTRY, "default_repository": default_repository, "clock": clock}
        super().__init__(settings, database, model, chats, evidence, **options)

    chats = property(lambda self: self.platforms.chats)
    opened = property(lambda self: self.platforms.opened)
    cast = property(lambda self: self.characters.cast)
    catalog = property(lambda self: self.characters.catalog)
    model_label = property(lambda self: _profile(self.model).label)

    async def chat(self, place: Place) -> Chat:
        return await self.platforms.chat(place)

    def delivers(self, key: str) -> bool:
        return self.platforms.delivers(key)

    def link(self, place: Place, message_id: str) -> str:
        return self.platforms.link(place, message_id)

    def identity(self) -> str:
        return self.characters.identity()

    def soul_of(self, channel: Any) -> Any:
        return self.characters.soul_of(channel)

    def repository_of(self, channel: Any) -> str:
        return self.repositories.linked_to(channel)


class LockedConversation(locked.LockedConversation):
    services = property(lambda self: self._services)

    async def file(self, row: Any) -> Any:
        return await stored.load_panel(self, row)

    def new_file(self, row: Any) -> Any:
        return stored.new_panel(self, row)

    async def panel_files(self) -> Any:
        return await stored.unfinished_panels(self)

    async def panel(self) -> Any:
        return await stored.current_panel(self)


class Job(jobs.Job):
    services = property(lambda self: self._services)
    line = property(lambda self: self.client)


class Run(step.Run):
    services = property(lambda self: self.job._services)
    line = property(lambda self: self.client)

    def toolbox(self, briefing: Any, ledger: Any, allowance: Any) -> Any:
        job = self.job
        handlers = history.HistoryTools(job.history, job.platforms, job.place, self.row.id, ledger).handlers()
        if briefing.repository:
            handlers += RepositoryTools(job.repositories.evidence, briefing.repository, ledger).handlers()
        return toolbox.Toolbox(handlers, allowance) if job.profile.tools else None


class Setting(prompting.Setting):
    def __init__(
        self, panel: Any, members: Any, identity: str, small: bool = False, prompt_chars: int = 0, **newer: Any
    ) -> None:
        """`dataclasses.replace` passes the profile by name."""
        profile = local_profile("", prompt_chars) if small else Profile(prompt_chars)
        super().__init__(panel, members, identity, **{"profile": profile, **newer})

    small = property(lambda self: self.profile.short_prompts)
    prompt_chars = property(lambda self: self.profile.prompt_chars)


class PanelFile(stored.StoredPanel):
    def __init__(self, services: Any, tx: Any, row: Any, log: Any, place: Place, now: float) -> None:
        parts = SimpleNamespace(**vars(services), tx=tx, place=place, now=now, profile=_profile(services.model))
        super().__init__(cast(locked.LockedConversation, parts), row, log)


class Caller(client.Caller):
    async def call(self, line: Any, purpose: str, request: Any, listener: Any, once: bool) -> Any:
        return await super().call(line, purpose, request, listener, once)


class Splicer(voicing.Splicer):
    def __init__(self, line: Any, scene: Any, may_flourish: bool) -> None:
        super().__init__(line, scene, may_flourish, _patience(scene))


class Toolbox(toolbox.Toolbox):
    def __init__(self, handlers: Any, allowance: Any) -> None:
        super().__init__(handlers, allowance)


class ChannelTools(history.HistoryTools):
    def __init__(self, services: Any, place: Place, panel: int, ledger: Any) -> None:
        super().__init__(services.history, services.platforms, place, panel, ledger)


class Connections(connections.Connections):
    def __init__(self, services: Any) -> None:
        super().__init__(services.platforms)


class Delivery(delivery.Delivery):
    def __init__(self, services: Any) -> None:
        super().__init__(services.database, services.platforms, services.clock)


class RateLimit(access.RateLimit):
    def refusal(self, place: Place, person: Person, now: float) -> str | None:
        return None if place.platform == "terminal" else super().refusal(place, person, now)


def shut_out(settings: Settings, place: Place, person: Person | None) -> str | None:
    return _access(settings).shut_out(place, person)


def is_manager(settings: Settings, person: Person) -> bool:
    return _access(settings).is_manager(person)


def may_steer(settings: Settings, place: Place, person: Person) -> bool:
    return _access(settings).may_steer(place, person)


def require_panel_user(settings: Settings, place: Place, person: Person) -> None:
    _access(settings).require_panel_user(place, person)


def require_soul_changer(settings: Settings, place: Place, person: Person) -> None:
    _access(settings).require_soul_changer(place, person)


def require_manager(settings: Settings, place: Place, person: Person, action: str) -> None:
    _access(settings).require_manager(place, person, action)


def require_repository_linker(settings: Settings, place: Place, person: Person) -> None:
    _access(settings).require_repository_linker(place, person)


def require_stopper(settings: Settings, place: Place, person: Person, asker: str) -> None:
    _access(settings).require_stopper(person, asker)


async def fall_behind(services: Any, platform: str) -> None:
    await engine.Engine(services).catch_up.fall_behind(platform)


async def catch_up_platform(services: Any, platform: str) -> None:
    await engine.Engine(services).catch_up.platform(platform)


async def try_catching_up(services: Any, key: str) -> None:
    await engine.Engine(services).catch_up.before_work(key)


async def wait_for_login(services: Any, platform: str) -> None:
    await logins.wait_for_login(services.database, services.clock, platform)


async def keep_pruning(services: Any) -> None:
    await retention.keep_pruning(services.database, services.clock, services.settings.retention_days)


async def wait_until_settled(services: Any, place: Place, gathering: bool) -> None:
    await idle.wait_until_idle(services.database, services.clock, place, gathering)


async def read_history(services: Any, place: Place, limit: int, before: str = "") -> Any:
    return await services.history.page(place, limit, before)


async def recent(services: Any, place: Place, until: float, since: float, before: str = "") -> Any:
    return await services.history.recent(place, until, since, before)


async def look_up(services: Any, place: Place, id: str) -> Any:
    return await services.history.look_up(place, id)


async def identity_for(services: Any, place: Place) -> str:
    return await session.identity_for(_job(services, place))


async def prepare(services: Any, session: Any, message: Message, reset_at: float, repository: str) -> Any:
    gathered = Gathered(None, TEXTS.render("repository", name=repository) if repository else "", "", ())
    return await draft.prepare(_job(services, message.place), session, message, reset_at, gathered)


async def files_meant(services: Any, message: Message, replied_to: Any, talk: Any, overheard: Any) -> Any:
    return await attached.files_meant(_job(services, message.place), message, replied_to, talk, overheard)


async def answer(job: jobs.Job, id: int, errand: Answer, reset_at: float) -> None:
    await errand.run(job, id)


async def fail_answer(desk: Any, id: int, errand: Answer, cause: str) -> None:
    await errand.fail(desk, id, cause)


async def say_line(line: Any, scene: Any, occasion: Any, draft: str = "", tries: int = 1) -> str:
    return await voicing.say_line(line, scene, occasion, draft, tries, _patience(scene))


async def errand_work(desk: Any) -> list[jobs.Work]:
    return (await tasks.queued_work(desk))[0]


def answer_name(errand: int) -> str:
    return f"answer:{errand}"


async def follow_thread(desk: Any, message: Message, is_ours: bool) -> bool:
    await desk.set_partner(partner := when_to_answer.partner_after(desk, message, is_ours))
    return partner == message.author.id


async def address_of(desk: Any, message: Message) -> Address:
    address = await replies.address_of(desk, message)
    if address.partner is not None:
        await desk.set_partner(address.partner)
    return address


def typed_command(message: Message, address: Address, repositories: Collection[str]) -> Command | None:
    return REGISTRY.commands.typed_in(message, address, repositories)


def is_stop(event: Event) -> bool:
    return REGISTRY.commands.is_urgent(event)


def is_urgent(event: Event) -> bool:
    is_erase = isinstance(event, Message) and slug(event.text[:20]) == "erase"
    return is_stop(event) or isinstance(event, Press) or is_erase


def answers_privately(command: Command) -> bool:
    return REGISTRY.commands.answers_privately(command)


async def run_command(desk: Any, command: Command) -> None:
    await REGISTRY.commands.run(desk, command)


async def introduce(desk: Any) -> None:
    await desk.post(Post(TEXTS.render("introduction")))


async def decided(desk: Any, command: Command, text: str) -> None:
    await run_command(desk, replace(command, name="greenroom", text=f"decided: {text}"))


async def decisions(desk: Any, command: Command, words: str) -> None:
    await run_command(desk, replace(command, name="greenroom", text=f"decisions {words}"))


async def link_repository(desk: Any, command: Command, name: str) -> None:
    await run_command(desk, replace(command, name="greenroom", text=f"repo {name}"))


async def confirm_forget(desk: Any, answer: Any, question: forget.ForgetQuestion, is_confirmed: bool) -> None:
    await question.choose(desk, answer, 0, (forget.ERASE if is_confirmed else forget.CANCEL).value)


def _handler(name: str) -> Any:
    async def handle(desk: Any, command: Command) -> None:
        is_verb = name in VERBS
        await run_command(
            desk, replace(command, name="greenroom", text=name) if is_verb else replace(command, name=name)
        )

    return handle


help, status, usage, stop, retry, reset = map(_handler, ("help", "status", "usage", "stop", "retry", "reset"))
export, ask_forget, run_soul, run_voices = map(_handler, ("export", "forget", "agent-soul", "voices"))


def _access(settings: Settings) -> access.Access:
    return access.Access(settings, lambda platform: _TRAITS.get(platform, Traits(platform)))


def _patience(scene: Any) -> float:
    return local_profile("", 0).patience if scene and scene.small else 0


def _job(services: Any, place: Place) -> jobs.Job:
    """For reading only: it belongs to no work, so it can neither pay for a call nor commit."""
    return jobs.Job(services, place, -1, cast(jobs.Work, SimpleNamespace(payer=None, key="")), {})
