"""One panel inside a transaction. Appending to its log also keeps its opening and progress messages true."""

from dataclasses import replace

from bot.events import Place
from bot.mail import OUTGOING, Milestone
from bot.panel import wording
from bot.posts import Post, Speaker
from bot.services import Services
from panel_agents.flow import reflections
from panel_agents.log import Entry, Failed, Spoke, Stopped
from panel_agents.panel import Panel, Phase
from panel_agents.transcript import persona_says
from storage.database import Transaction
from storage.panels import PanelRow


class PanelFile:
    def __init__(
        self, services: Services, tx: Transaction, row: PanelRow, log: list[Entry], place: Place, now: float
    ) -> None:
        self.row = row
        self.id = row.id
        self.panel = Panel(log)
        self.place = place
        self.now = now
        self.tx = tx
        self._services = services

    async def append(self, entry: Entry) -> None:
        before = self.panel
        entry = replace(entry, at=self.now)
        self.panel = Panel([*before.log, entry])
        phase = self.panel.phase
        finished = phase is Phase.STOPPED and not reflections(self.panel)
        await self.tx.panels.append(self.id, len(before.log), entry, phase, finished)
        if not before.log:
            return
        # A closing is shown once it has landed, when there is a link to it.
        if wording.status(before) != wording.status(self.panel) and not (isinstance(entry, Spoke) and entry.outcome):
            await self.refresh_opening()
        members = self._services.cast.members()
        if not before.last(Spoke) and (progress := wording.progress(self.panel, members)):
            shown = wording.progress(before, members)
            if not shown:
                await self.post(progress, name=f"progress:{self.id}")
            elif shown != progress:
                await self.tx.outbox.revise(f"progress:{self.id}", OUTGOING.dump(progress), self.now, aside=True)

    async def post(
        self, post: Post, *, name: str | None = None, draft: str = "", milestone: Milestone | None = None
    ) -> None:
        await self.tx.outbox.add(
            self.place.key,
            OUTGOING.dump(post),
            self.now,
            name=name,
            draft=draft,
            panel=self.id,
            receipt=milestone or "",
        )

    async def say(self, turn: Spoke, *small_print: str, milestone: Milestone | None = None) -> None:
        await self.append(turn)
        speaker = Speaker(turn.persona, turn.name, turn.role)
        if persona := self._services.cast.members().get(turn.persona):
            speaker = replace(speaker, colour=persona.colour, emoji=persona.emoji)
        footer = " · ".join(filter(None, [*small_print, self._services.model_label]))
        draft = persona_says(turn.name, turn.role, turn.text)
        await self.post(Post(turn.text, speaker, footer=footer), draft=draft, milestone=milestone)

    async def fail(self, cause: str) -> None:
        if self.panel.phase not in (Phase.FAILED, Phase.STOPPED):
            await self.append(Failed(cause))
            await self.post(Post(wording.interrupted(cause)))

    async def stop(self) -> None:
        if self.panel.phase is not Phase.STOPPED:
            await self.append(Stopped())

    async def refresh_opening(self, note: str = "") -> None:
        records = await self.tx.records.of_panel(self.id)
        post = wording.opening(self.panel, records, note)
        await self.tx.outbox.revise(f"opening:{self.id}", OUTGOING.dump(post), self.now, aside=True)
