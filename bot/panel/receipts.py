"""What a panel does when it learns the fate of one of its posts."""

from bot.desk import Desk
from bot.events import Place
from bot.mail import OUTGOING, Landed, Milestone, Receipt, ThreadDelayed, ThreadOpened, ThreadRequest, Undelivered, wake
from bot.panel import wording
from bot.panel.file import PanelFile
from bot.panel.starting import make_way, post_whole_question, tell_asker
from panel_agents.log import Failed, PausePosted
from panel_agents.panel import Phase
from panel_agents.transcript import clipped, one_line

_TITLE = 95


async def take_receipt(desk: Desk, receipt: Receipt) -> None:
    row = await desk.tx.panels.get(receipt.panel)
    if not row:
        return
    file = await desk.file(row)
    if isinstance(receipt, Landed) and receipt.milestone is Milestone.CLOSING:
        await desk.tx.records.link_closing(file.id, desk.services.link(desk.place, receipt.message_id))
        await file.refresh_opening()
    elif file.panel.phase is not Phase.STOPPED:
        match receipt:
            case Landed(milestone=Milestone.PAUSE):
                await file.append(PausePosted(receipt.sent_at))
            case Landed():
                await _opening_landed(desk, file, receipt.message_id)
            case ThreadOpened():
                await _take_place(desk, file, receipt.thread)
            case ThreadDelayed():
                await file.refresh_opening(
                    f"{desk.place.platform.title()} is limiting new threads. "
                    f"This panel starts in about {wording.duration(receipt.seconds)}."
                )
            case Undelivered():
                await _undelivered(desk, file, receipt)


async def _opening_landed(desk: Desk, file: PanelFile, message_id: str) -> None:
    await desk.tx.panels.set_opening(file.id, message_id)
    await desk.tx.conversations.read_from(desk.key, message_id)
    if not file.row.conversation:
        request = ThreadRequest(message_id, clipped(one_line(file.panel.asked.question), _TITLE))
        await desk.tx.outbox.add(desk.key, OUTGOING.dump(request), desk.now, panel=file.id, own_lane=True)


async def _take_place(desk: Desk, file: PanelFile, thread: Place | None) -> None:
    if thread:
        await wake(desk.tx, thread, desk.now)
        await desk.tx.conversations.read_from(thread.key, thread.thread)
        file.place = thread
    elif current := await desk.panel():
        if current.panel.phase is not Phase.CLOSED:
            await make_way(desk, file, current)
            return
        await current.stop()
    await desk.tx.panels.place(file.id, file.place.key)
    await post_whole_question(file)
    opening = await desk.outgoing(f"opening:{file.id}")
    if opening and opening.footer != wording.status(file.panel):
        await file.refresh_opening()


async def _undelivered(desk: Desk, file: PanelFile, receipt: Undelivered) -> None:
    if receipt.gone or not file.row.conversation:
        await file.stop()
        await desk.tx.outbox.drop_unsent(desk.key, file.id)
        await tell_asker(desk, file, f"The panel has stopped. {receipt.cause}")
    elif file.panel.phase is not Phase.FAILED:
        await file.append(Failed(receipt.cause))
        await tell_asker(desk, file, wording.interrupted(receipt.cause))
