"""What one step of a panel works with: the log as it stood when the step was planned, and a guarded way to commit."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from bot.desk import Desk
from bot.errors import StepError
from bot.jobs import Job, SupersededError
from bot.panel.file import PanelFile
from bot.tools.channel import ChannelTools
from bot.tools.repository import RepositoryTools
from bot.tools.toolbox import Allowance, Handler, Toolbox
from panel_agents.citations import Ledger
from panel_agents.flow import plan
from panel_agents.memory import MOST_RECORDS, Memory
from panel_agents.panel import Panel
from panel_agents.personas import Persona
from panel_agents.steps import Step
from panel_agents.tasks.setting import Setting
from storage.panels import PanelRow


@dataclass(frozen=True)
class Briefing:
    setting: Setting
    memory: Memory
    repository: str


class Run:
    def __init__(self, job: Job, row: PanelRow, panel: Panel, step: Step) -> None:
        self.job = job
        self.services = job.services
        self.line = job.line
        self.row = row
        self.panel = panel
        self.members = job.services.cast.members()
        self._step = step

    def persona(self, key: str) -> Persona:
        if key not in self.members:
            raise StepError(f"The file of the persona “{key}” is missing or broken. `greenroom doctor` says which.")
        return self.members[key]

    async def briefing(self, persona: str = "") -> Briefing:
        """Without a persona, only what everyone may know."""
        place, model, asked_at = self.job.place, self.services.model, self.panel.asked.at
        async with self.services.database.reading() as tx:
            drifted = bool(persona) and await tx.memos.drifted(place.audience, persona, self.row.id, asked_at)
            records = await tx.records.known_to(place.audience, self.row.id, MOST_RECORDS)
            checkpoint = await tx.records.checkpoint(place.audience, persona, self.row.id) if persona else ""
            identity = await tx.identities.get(self.row.identity)
            repository = self.services.repository_of(await tx.channels.get(place.channel_key))
        setting = Setting(self.panel, self.members, identity, model.small, model.prompt_chars)
        return Briefing(setting, Memory(drifted, records, checkpoint), repository)

    def toolbox(self, briefing: Briefing, ledger: Ledger, allowance: Allowance) -> Toolbox | None:
        if briefing.setting.small:
            return None
        handlers: list[Handler[Any]] = ChannelTools(self.services, self.job.place, self.row.id, ledger).handlers()
        if briefing.repository:
            handlers += RepositoryTools(self.services.evidence, briefing.repository, ledger).handlers()
        return Toolbox(handlers, allowance)

    @asynccontextmanager
    async def commit(self) -> AsyncIterator[tuple[Desk, PanelFile]]:
        async with self.job.commit() as desk:
            yield desk, await file_that_wants(desk, self.row, self._step)


async def file_that_wants(desk: Desk, row: PanelRow, step: Step) -> PanelFile:
    """A step is committed only while the log still calls for it, which is what makes `advance` idempotent."""
    file = await desk.file(row)
    if step not in plan(file.panel, desk.now, desk.settings.pause_window).steps:
        raise SupersededError
    return file
