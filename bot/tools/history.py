"""Reading the history and files of the panel's own channel. No argument can name another place."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from bot.calls.toolbox import RESULT_CHARS, Handler, fitting
from bot.conversation.history import History, Said
from bot.conversation.jobs import Job
from bot.conversation.platforms import Platforms
from bot.files.attachments import Material, read_attachments
from bot.ports.events import Place
from bot.ports.evidence import EvidenceError
from bot.ports.tools import Offer, Reader
from panel_agents.citations import Ledger
from panel_agents.log import Source
from panel_agents.memory import day_of
from panel_agents.transcript import clipped

_PAGE = 50


class ReadHistory(BaseModel):
    """Read a page of what the team has said here, from the latest backwards. Cite a message as message:ID."""

    where: Literal["channel", "thread"] = "channel"
    before: str = Field(default="", description="The id that the previous page gave for going further back.")


class OpenSharedFile(BaseModel):
    """Read the text, code or PDF files of a message that you saw in the history. Cite it as message:ID."""

    message_id: str
    page: int = Field(default=1, ge=1)


class HistoryTools:
    def __init__(self, history: History, platforms: Platforms, place: Place, panel: int, ledger: Ledger) -> None:
        self._history = history
        self._platforms = platforms
        self._place = place
        self._panel = panel
        self._ledger = ledger
        self._files: dict[str, Material] = {}
        self._seen: dict[str, Said] = {}
        self._cursors = {""}

    def handlers(self) -> list[Handler[Any]]:
        return [
            Handler("read_history", ReadHistory, self._page),
            Handler("open_shared_file", OpenSharedFile, self._file),
        ]

    async def _page(self, arguments: ReadHistory) -> str:
        before = arguments.before.removeprefix("message:")
        if before not in self._cursors and before not in self._seen:
            raise EvidenceError("`before` must be an id from a page that you have read, or empty for the latest page.")
        place = self._place if arguments.where == "thread" else self._place.parent
        page = await self._history.page(place, _PAGE, before)
        # What this panel has said is opinion that the reader has heard already, and must not be cited as evidence.
        talk = [said for said in page.said if said.panel != self._panel]
        blocks = [f"message:{said.id} ({day_of(said.at)})\n{clipped(said.block, 6500)}" for said in reversed(talk)]
        shown = talk[len(talk) - fitting(blocks) :]
        for said in shown:
            self._seen[said.id] = said
            label = f"{said.author}, {day_of(said.at)}"
            self._ledger.saw(Source(f"message:{said.id}", label, self._platforms.link(place, said.id)))
        earlier = shown[0].id if len(shown) < len(talk) else page.earlier
        self._cursors.add(earlier)
        heading = f"For earlier messages, ask with before={earlier}" if earlier else "This is the beginning."
        return "\n\n".join([heading, *reversed(blocks[: len(shown)])])

    async def _file(self, arguments: OpenSharedFile) -> str:
        said = self._seen.get(arguments.message_id.removeprefix("message:"))
        if not said or not said.attachments:
            raise EvidenceError("Give the id of a message with a file, from a page of history that you have read.")
        if said.id not in self._files:
            chat = await self._platforms.chat(self._place)
            self._files[said.id] = await read_attachments(chat, said.attachments, sees_images=False)
        material, start = self._files[said.id], (arguments.page - 1) * RESULT_CHARS
        if start and start >= len(material.text):
            raise EvidenceError("The files of that message end before that page.")
        more = [f"(Goes on at page {arguments.page + 1}.)"] if len(material.text) > start + RESULT_CHARS else []
        return "\n".join([material.text[start : start + RESULT_CHARS], *more, *material.problems])


async def offer(job: Job, reader: Reader) -> Offer:
    if not reader.panel:
        return Offer()
    return Offer(HistoryTools(job.history, job.platforms, job.place, reader.panel, reader.ledger).handlers())
