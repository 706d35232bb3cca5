"""`stop`, `retry` and `reset`."""

from bot import access
from bot.address import EVERYONE
from bot.chat import session
from bot.chat.queue import ERRAND, Answer, FindQuestion, answer_name
from bot.commands.questions import withdraw_mode_question
from bot.desk import Desk, answering
from bot.errors import CommandError
from bot.events import Command
from bot.panel import wording
from bot.panel.file import PanelFile
from bot.posts import Post
from panel_agents.log import Retried
from panel_agents.panel import OPEN_PHASES, Phase
from panel_agents.pause import stale_days


async def stop(desk: Desk, command: Command) -> None:
    file = await desk.panel()
    answers = await _answers_under_way(desk)
    if not answers and not (file and (desk.place.thread or file.panel.phase is not Phase.CLOSED)):
        elsewhere = await _only_one_elsewhere(desk, command, *OPEN_PHASES)
        if elsewhere and elsewhere.row.conversation:
            return await desk.forward(command, elsewhere.row.conversation)
        file = elsewhere or file
    if file and answers and file.panel.phase is Phase.CLOSED:
        file = None  # it is the answer that is meant

    if file:
        access.require_stopper(desk.settings, desk.place, command.author, file.panel.asked.asker.id)
        await desk.tx.outbox.drop_unsent(desk.key, file.id)
        await file.stop()
        await withdraw_mode_question(desk)
    for id, errand in answers:
        await desk.tx.errands.remove(id)
        if isinstance(errand, Answer) and await desk.outgoing(answer_name(id)):
            await desk.show(answer_name(id), answering(errand.message, Post("This answer was stopped.")))
    dropped = await desk.tx.outbox.drop_unsent(desk.key, 0)
    await desk.interrupt()
    if desk.place.thread:
        await desk.set_partner(EVERYONE)
    if file:
        return await desk.answer(command, Post("The panel is stopped."))
    if desk.place.thread:
        return await desk.answer(command, Post("Stopped. I will answer only when asked."))
    return await desk.answer(command, Post("Stopped." if answers or dropped else "Nothing is running."))


async def retry(desk: Desk, command: Command) -> None:
    file = await desk.panel()
    if file and file.panel.phase is Phase.FAILED:
        access.require_panel_user(desk.settings, desk.place, command.author)
        await desk.tx.outbox.release(desk.key, desk.now)
        await file.append(Retried())
        # One that waits for a reply says so when it takes that up.
        if file.panel.phase in (Phase.RESEARCHING, Phase.TALKING) and (days := stale_days(file.panel, desk.now)):
            await file.post(Post(wording.stale(days)))
    elif errand := await desk.tx.errands.take_failed(desk.key):
        await desk.tx.errands.add(desk.key, errand)
    elif not await desk.tx.outbox.release(desk.key, desk.now):
        elsewhere = await _only_one_elsewhere(desk, command, Phase.FAILED)
        if not elsewhere:
            raise CommandError("Nothing has failed here, so there is nothing to retry.")
        return await desk.forward(command, elsewhere.row.conversation)
    if command.token:
        await desk.answer(command, Post("Trying again."))
    return None


async def reset(desk: Desk, command: Command) -> None:
    await session.end(desk, command.at)
    if not desk.place.thread and (file := await desk.panel()) and file.panel.phase is Phase.CLOSED:
        await file.stop()
    await desk.answer(command, Post("Starting afresh: I will not use anything said above. Any soul stays attached."))


async def _answers_under_way(desk: Desk) -> list[tuple[int, Answer | FindQuestion]]:
    errands = [(id, ERRAND.load(payload)) for id, payload in await desk.tx.errands.waiting(desk.key)]
    return [(id, errand) for id, errand in errands if isinstance(errand, Answer | FindQuestion)]


async def _only_one_elsewhere(desk: Desk, command: Command, *phases: Phase) -> PanelFile | None:
    """Slack has no slash commands in threads, so one typed in the channel reaches the panel that was started there."""
    if command.place.key != desk.key:
        return None
    rows = [row for row in await desk.tx.panels.started_from(desk.key, 3, *phases) if row.conversation != desk.key]
    if len(rows) > 1:
        raise CommandError("Several panels are open in this channel. Say it in the thread of the one you mean.")
    return await desk.file(rows[0]) if rows else None
