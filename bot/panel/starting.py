"""From a request for a panel to its opening message."""

from dataclasses import replace

from bot import access
from bot.calls.budget import BudgetError, Payer
from bot.codec import Codec
from bot.commands.questions import KEEP, REPLACE, ReplaceQuestion, ask, withdraw_mode_question
from bot.desk import Desk
from bot.errors import CommandError
from bot.events import Attachment, Command, Person
from bot.mail import Milestone
from bot.panel import wording
from bot.panel.file import PanelFile
from bot.panel.request import PanelRequest
from bot.posts import Post
from panel_agents.log import Asked, Teammate
from panel_agents.panel import Phase
from panel_agents.transcript import teammate_says

FILES: Codec[tuple[Attachment, ...]] = Codec(tuple[Attachment, ...])
_WAITING = (Phase.PAUSED, Phase.ASKING, Phase.FAILED)
_BUSY = "A panel is already talking here. Wait for its pause, or say `stop`."


async def check_allowed(desk: Desk, command: Command) -> None:
    access.require_panel_user(desk.settings, desk.place, command.author)
    try:
        payer = Payer.of(desk.place, command.author.id)
        await desk.services.budget.check_panel_fits(desk.tx, payer, desk.now)
    except BudgetError as error:
        raise CommandError(str(error)) from None


async def request_panel(desk: Desk, command: Command, request: PanelRequest, *, replacing: bool = False) -> None:
    await check_allowed(desk, command)
    identity = desk.services.identity()
    in_place = request.inline or desk.place.direct or bool(desk.place.thread)
    current = await desk.panel() if in_place else None
    if current and current.panel.phase is not Phase.CLOSED:
        if current.panel.phase not in _WAITING:
            raise CommandError(_BUSY)
        if not replacing:
            await _offer_to_replace(desk, ReplaceQuestion(command, request, current.id))
            return
    if current:
        await current.stop()
        await withdraw_mode_question(desk)

    row = await desk.tx.panels.create(
        desk.key, desk.key if in_place else "", await desk.tx.identities.keep(identity), desk.now
    )
    file = desk.new_file(row)
    asker = Teammate(command.author.id, command.author.name)
    files = FILES.dump(command.attachments) if command.attachments else ""
    await file.append(
        Asked(request.question, asker, request.mode, request.researchers, request.wait, command.at, files)
    )
    draft = teammate_says(asker.name, f"(to the panel) {request.question}")
    await file.post(wording.opening(file.panel, ()), name=f"opening:{row.id}", draft=draft, milestone=Milestone.OPENING)
    if in_place:
        await post_whole_question(file)
    if command.token:
        notice = Post("Opening a panel." if in_place else "Opening a panel in a thread.", private_to=asker.id)
        await desk.answer(command, notice, name=f"notice:{row.id}")


async def make_way(desk: Desk, file: PanelFile, current: PanelFile) -> None:
    """Ends a panel that got no thread and found its place taken. It can still be asked for in the other's stead."""
    await file.stop()
    if current.panel.phase not in _WAITING:
        await tell_asker(desk, file, f"I cannot open a thread. {_BUSY}")
        return
    asked = file.panel.asked
    asker, files = Person(asked.asker.id, asked.asker.name), FILES.load(asked.files) if asked.files else ()
    command = Command(file.row.opening, desk.place, asker, asked.sent_at, "voices", attachments=files)
    request = PanelRequest(asked.question, asked.mode, asked.researchers, inline=True, wait=asked.wait)
    await _offer_to_replace(desk, ReplaceQuestion(command, request, current.id))


async def _offer_to_replace(desk: Desk, question: ReplaceQuestion) -> None:
    post = Post("A panel is already waiting here. Replace it with your question?")
    await ask(desk, question, post, (REPLACE, KEEP), in_answer_to=question.command)


async def post_whole_question(file: PanelFile) -> None:
    question = file.panel.asked.question
    if len(question) > wording.QUESTION_IN_OPENING:
        await file.post(Post(f"The whole question:\n{wording.quote(question)}"))


async def tell_asker(desk: Desk, file: PanelFile, text: str) -> None:
    """Where they asked, and through their command while that can still be answered."""
    notice = await desk.outgoing(f"notice:{file.id}") or Post("", private_to=file.panel.asked.asker.id)
    await desk.post(replace(notice, text=text), conversation=file.row.origin)
