"""From a request for a panel to its opening message."""

from dataclasses import dataclass, replace
from typing import Literal

from bot.calls.budget import BudgetError, Payer
from bot.config.errors import CommandError
from bot.conversation.envelopes import FILES, Milestone
from bot.conversation.locked import LockedConversation
from bot.conversation.questions import Question, ask, settle
from bot.panel import wording
from bot.panel.mode import withdraw_mode_question
from bot.panel.request import PanelRequest
from bot.panel.stored import StoredPanel, current_panel, new_panel
from bot.ports.events import Command, Message, Person, Press
from bot.ports.posts import Button, Post
from panel_agents.lines import ENGLISH, Lines
from panel_agents.log import Asked, Teammate
from panel_agents.panel import Phase
from panel_agents.transcript import plain_name, teammate_says

REPLACE = Button(ENGLISH("button-replace"), "replace")
KEEP = Button(ENGLISH("button-keep-panel"), "keep")
_WAITING = (Phase.PAUSED, Phase.ASKING, Phase.FAILED)


@dataclass(frozen=True)
class ReplaceQuestion(Question):
    command: Command
    request: PanelRequest
    panel: int
    kind: Literal["replace"] = "replace"
    typed_seconds = 300
    typed_words = dict.fromkeys(("replace", "replace-it", "yes"), REPLACE.value) | dict.fromkeys(
        ("keep", "keep-it", "no"), KEEP.value
    )

    @property
    def asked_of(self) -> str:
        return self.command.author.id

    async def choose(self, locked: LockedConversation, answer: Message | Press, id: int, choice: str) -> None:
        """Replacing a panel stops it, which only its asker or a manager may do."""
        locked.access.require_panel_user(locked.place, answer.author)
        current, name = await current_panel(locked), plain_name(answer.author.name)
        lines = current.panel.lines if current else ENGLISH
        if choice != REPLACE.value:
            await settle(locked, id, lines("kept", name=name))
            return
        is_same = current is not None and current.id == self.panel
        if current and is_same and current.panel.phase is not Phase.CLOSED:
            locked.access.require_stopper(answer.author, current.panel.asked.asker.id)
        asker = answer.author if answer.author.id == self.asked_of else self.command.author
        await request_panel(locked, replace(self.command, author=asker, token=""), self.request, replacing=is_same)
        await settle(locked, id, lines("replaced", name=name))


async def check_allowed(locked: LockedConversation, command: Command) -> None:
    locked.access.require_panel_user(locked.place, command.author)
    if command.obstacle:
        raise CommandError(command.obstacle)
    try:
        payer = Payer.of(locked.place, command.author.id)
        await locked.budget.check_panel_fits(locked.tx, payer, locked.now)
    except BudgetError as error:
        raise CommandError(str(error)) from None


async def request_panel(
    locked: LockedConversation, command: Command, request: PanelRequest, *, replacing: bool = False
) -> None:
    await check_allowed(locked, command)
    identity = locked.characters.identity()
    in_place = request.inline or locked.place.direct or bool(locked.place.thread)
    current = await current_panel(locked) if in_place else None
    if current and current.panel.phase is not Phase.CLOSED:
        if current.panel.phase not in _WAITING:
            raise CommandError(current.panel.lines("busy"))
        if not replacing:
            await _offer_to_replace(locked, ReplaceQuestion(command, request, current.id), current.panel.lines)
            return
    if current:
        await current.stop()
        await withdraw_mode_question(locked)

    row = await locked.tx.panels.create(
        locked.key, locked.key if in_place else "", await locked.tx.identities.keep(identity), locked.now
    )
    stored = new_panel(locked, row)
    if request.reopens:
        await locked.tx.decisions.reopen(request.reopens, row.id, locked.now)
    asker = Teammate(command.author.id, command.author.name)
    files = FILES.dump(command.attachments) if command.attachments else ""
    asked = Asked(request.question, asker, request.mode, request.researchers, request.wait, command.at, files)
    asked = replace(asked, guest=request.guest, has_ballot=request.has_ballot, is_by_a_model=request.is_by_a_model)
    message_id, about_at = (command.about.id, command.about.at) if command.about else (command.message_id, 0)
    await stored.append(replace(asked, message_id=message_id, about_at=about_at))
    draft = teammate_says(asker.name, f"(to the panel) {request.question}")
    await stored.post(
        wording.opening(stored.panel, ()), name=f"opening:{row.id}", draft=draft, milestone=Milestone.OPENING
    )
    if in_place:
        await post_whole_question(stored)
    if command.token:
        notice = Post(ENGLISH("opening" if in_place else "opening-in-thread"), private_to=asker.id)
        await locked.answer(command, notice, name=f"notice:{row.id}")


async def make_way(locked: LockedConversation, stored: StoredPanel, current: StoredPanel) -> None:
    """Ends a panel that got no thread and found its place taken. It can still be asked for in the other's stead."""
    await stored.stop()
    if current.panel.phase not in _WAITING:
        await tell_asker(locked, stored, " ".join(map(current.panel.lines, ("no-thread", "busy"))))
        return
    asked = stored.panel.asked
    asker, files = Person(asked.asker.id, asked.asker.name), FILES.load(asked.files) if asked.files else ()
    command = Command(stored.row.opening, locked.place, asker, asked.sent_at, "voices", attachments=files)
    command = replace(command, message_id=asked.message_id)
    request = PanelRequest(asked.question, asked.mode, asked.researchers, inline=True, wait=asked.wait)
    request = replace(request, guest=asked.guest, has_ballot=asked.has_ballot, is_by_a_model=asked.is_by_a_model)
    if reopened := await locked.tx.decisions.reopened_by(stored.id):
        request = replace(request, reopens=reopened[0].id)
    await _offer_to_replace(locked, ReplaceQuestion(command, request, current.id), current.panel.lines)


async def _offer_to_replace(locked: LockedConversation, question: ReplaceQuestion, lines: Lines) -> None:
    buttons = (replace(REPLACE, label=lines("button-replace")), replace(KEEP, label=lines("button-keep-panel")))
    await ask(locked, question, Post(lines("replace-question")), buttons, in_answer_to=question.command)


async def post_whole_question(stored: StoredPanel) -> None:
    if post := wording.whole_question(stored.panel):
        await stored.post(post, name=f"whole question:{stored.id}")


async def tell_asker(locked: LockedConversation, stored: StoredPanel, text: str) -> None:
    """Where they asked, and through their command while that can still be answered."""
    notice = await locked.outgoing(f"notice:{stored.id}") or Post("", private_to=stored.panel.asked.asker.id)
    await locked.post(replace(notice, text=text), conversation=stored.row.origin)
