"""One conversation, locked for one transaction. Everything that changes a conversation is done at its desk."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from bot.events import Command, Event, Message, Press
from bot.mail import OUTGOING, PLACE, file_event
from bot.panel.file import PanelFile
from bot.posts import Post
from bot.services import Services
from panel_agents.log import Entry
from panel_agents.panel import Phase
from storage.channels import Channel
from storage.conversations import Conversation
from storage.database import Transaction
from storage.panels import PanelRow

Request = Message | Command | Press
Logs = dict[int, list[Entry]]  # committed entries already read, by panel


class Desk:
    def __init__(self, services: Services, tx: Transaction, conversation: Conversation, logs: Logs) -> None:
        self.services = services
        self.settings = services.settings
        self.tx = tx
        self.conversation = conversation
        self.key = conversation.key
        self.place = PLACE.load(conversation.place)
        self.now = services.clock()
        self._logs = logs
        self._files: dict[int, PanelFile] = {}

    async def post(self, post: Post, *, name: str | None = None, draft: str = "", conversation: str = "") -> None:
        await self.tx.outbox.add(conversation or self.key, OUTGOING.dump(post), self.now, name=name, draft=draft)

    async def show(self, name: str, post: Post, draft: str = "") -> None:
        """Posts it, or replaces in place the post of the same name."""
        if not await self.tx.outbox.revise(name, OUTGOING.dump(post), self.now, draft):
            await self.post(post, name=name, draft=draft)

    async def answer(self, request: Request, post: Post, *, name: str | None = None) -> None:
        """Posts where the request was made, which for a forwarded one is not here."""
        await self.tx.outbox.add(request.place.key, OUTGOING.dump(answering(request, post)), self.now, name=name)

    async def tell(self, request: Request, text: str) -> None:
        await self.answer(request, Post(text, private_to=request.author.id))

    async def forward(self, event: Event, conversation: str) -> None:
        if other := await self.tx.conversations.get(conversation):
            await file_event(self.tx, PLACE.load(other.place), event, self.now)

    async def channel(self) -> Channel:
        return await self.tx.channels.get(self.place.channel_key)

    async def set_partner(self, partner: str) -> None:
        if partner != self.conversation.partner:
            await self.tx.conversations.set_partner(self.key, partner)
            self.conversation = replace(self.conversation, partner=partner)

    async def interrupt(self) -> None:
        """Voids every call in flight: none of them can commit under the new epoch."""
        await self.tx.conversations.raise_epoch(self.key)
        self.conversation = replace(self.conversation, epoch=self.conversation.epoch + 1)

    async def outgoing(self, name: str) -> Post | None:
        row = await self.tx.outbox.named(name)
        post = OUTGOING.load(row.payload) if row else None
        return post if isinstance(post, Post) else None

    def link_to(self, panel: PanelRow) -> str:
        return self.services.link(self.place if panel.origin == self.key else self.place.parent, panel.opening)

    async def file(self, row: PanelRow) -> PanelFile:
        if row.id not in self._files:
            known = self._logs.get(row.id, [])
            log = self._logs[row.id] = known + await self.tx.panels.log(row.id, len(known))
            self._files[row.id] = PanelFile(self.services, self.tx, row, log, self.place, self.now)
        return self._files[row.id]

    def new_file(self, row: PanelRow) -> PanelFile:
        self._files[row.id] = PanelFile(self.services, self.tx, row, [], self.place, self.now)
        return self._files[row.id]

    async def panel_files(self) -> list[PanelFile]:
        """The panel that runs here, and stopped ones that still owe a memo."""
        return [await self.file(row) for row in await self.tx.panels.unfinished(self.key)]

    async def panel(self) -> PanelFile | None:
        return next((file for file in await self.panel_files() if file.panel.phase is not Phase.STOPPED), None)


def answering(request: Request, post: Post) -> Post:
    if isinstance(request, Message):
        return replace(post, reply_to=request.id)
    typed_as = request.message_id if isinstance(request, Command) else ""
    return replace(post, token=request.token, asked_by=request.author.id, reply_to=typed_as)


@asynccontextmanager
async def open_desk(services: Services, key: str, logs: Logs | None = None) -> AsyncIterator[Desk]:
    read = dict(logs or {})
    async with services.database.transaction(key) as tx:
        conversation = await tx.conversations.get(key, lock=True)
        if conversation is None:
            raise LookupError(f"No conversation {key}")
        yield Desk(services, tx, conversation, read)
    if logs is not None:
        logs.update(read)  # only now is all of it known to be committed
