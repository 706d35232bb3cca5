"""Answers to the bot's questions, pressed or typed. Either is checked like the command that it completes."""

import re
from dataclasses import replace

from bot import access
from bot.commands import forget, questions, soul
from bot.commands.questions import (
    QUESTION,
    ForgetQuestion,
    ModeQuestion,
    Question,
    ReplaceQuestion,
    SoulQuestion,
    TopicQuestion,
)
from bot.desk import Desk
from bot.errors import CommandError
from bot.events import Message, Press
from bot.panel.request import check_length, mode_named
from bot.panel.starting import request_panel
from panel_agents.log import Mode, ModeChosen
from panel_agents.panel import Panel, Phase
from panel_agents.pause import holds_the_floor
from panel_agents.transcript import plain_name
from souls.document import slug
from souls.matching import NoMatch, select, select_reply

_TOO_LATE = "That question has already been answered, or is no longer open."
_REPLACE_WORDS = dict.fromkeys(("replace", "replace-it", "yes"), "replace")
_REPLACE_WORDS |= dict.fromkeys(("keep", "keep-it", "no"), "keep")
_FORGET_WORDS = {"erase": "erase", "cancel": "cancel", "no": "cancel"}


async def take_press(desk: Desk, press: Press) -> None:
    value = re.fullmatch(r"(\d{1,15}):([\w-]+)", press.value)
    stored = await desk.tx.questions.get(desk.key, int(value[1])) if value else None
    if not value or not stored:
        raise CommandError(_TOO_LATE)
    await _choose(desk, press, int(value[1]), QUESTION.load(stored), value[2])


async def take_typed(desk: Desk, message: Message) -> bool:
    """The asker's next message either answers their question or ends its claim on their messages."""
    for id, stored in await desk.tx.questions.typeable(desk.key, desk.now):
        question = QUESTION.load(stored)
        if isinstance(question, ModeQuestion):
            file = await desk.panel()
            if not file or file.id != question.panel or file.panel.mode:
                await questions.settle(desk, id)
            elif (mode := mode_named(message.text)) and _may_answer(desk, message, file.panel):
                await _choose(desk, message, id, question, mode)
                return True
        elif message.author.id == _asker(question):
            await desk.tx.questions.buttons_only(id)
            if await _take_own_answer(desk, message, id, question):
                return True
    return False


def _may_answer(desk: Desk, message: Message, panel: Panel) -> bool:
    """In a shared channel, a stray "2" on the next day is not meant for the panel."""
    is_addressed = message.mentions_bot or bool(message.reply_to)
    return bool(desk.place.thread) or desk.place.direct or is_addressed or holds_the_floor(panel, desk.now)


async def _take_own_answer(desk: Desk, message: Message, id: int, question: Question) -> bool:
    match question:
        case SoulQuestion():
            selection = select_reply(message.text, desk.services.catalog.all(), question.candidates)
            if isinstance(selection, NoMatch):
                return False
            await soul.act_on(desk, message, selection)
            await questions.settle(desk, id)
        case TopicQuestion():
            if not slug(message.text):
                return False
            if slug(message.text) in ("cancel", "never-mind", "nevermind"):
                await desk.tell(message, "No panel, then.")
                await questions.settle(desk, id)
                return True
            check_length(message.text)
            command = replace(question.command, token="", message_id=message.id, attachments=message.attachments)
            await request_panel(desk, command, replace(question.request, question=message.text.strip()))
            await questions.settle(desk, id)
        case _:
            words = _REPLACE_WORDS if isinstance(question, ReplaceQuestion) else _FORGET_WORDS
            if not (choice := words.get(slug(message.text))):
                return False
            await _choose(desk, message, id, question, choice)
    return True


async def _choose(desk: Desk, answer: Message | Press, id: int, question: Question, choice: str) -> None:
    note = f"Answered by {plain_name(answer.author.name)}"
    match question:
        case ModeQuestion():
            access.require_panel_user(desk.settings, desk.place, answer.author)
            file = await desk.panel()
            if (
                not file
                or file.id != question.panel
                or file.panel.phase is not Phase.ASKING
                or choice not in list(Mode)
            ):
                raise CommandError(_TOO_LATE)
            await file.append(ModeChosen(Mode(choice)))
            label = (questions.RECOMMENDATION if choice == Mode.DECIDE else questions.SPACE_MAP).label
            note = f"{plain_name(answer.author.name)} chose: {label}"
        case SoulQuestion():
            await soul.act_on(desk, answer, select(choice, desk.services.catalog.all()))
        case ReplaceQuestion():
            note = await _replace_or_keep(desk, answer, question, choice)
        case ForgetQuestion():
            await forget.confirm(desk, answer, question, choice == questions.ERASE.value)
    await questions.settle(desk, id, note)


async def _replace_or_keep(desk: Desk, answer: Message | Press, question: ReplaceQuestion, choice: str) -> str:
    """Replacing a panel stops it, which only its asker or a manager may do."""
    access.require_panel_user(desk.settings, desk.place, answer.author)
    current = await desk.panel()
    if choice != questions.REPLACE.value:
        return f"{plain_name(answer.author.name)} kept it"
    is_same = current is not None and current.id == question.panel
    if current and is_same and current.panel.phase is not Phase.CLOSED:
        access.require_stopper(desk.settings, desk.place, answer.author, current.panel.asked.asker.id)
    asker = answer.author if answer.author.id == question.command.author.id else question.command.author
    await request_panel(desk, replace(question.command, author=asker, token=""), question.request, replacing=is_same)
    return f"{plain_name(answer.author.name)} replaced it"


def _asker(question: Question) -> str:
    if isinstance(question, TopicQuestion | ReplaceQuestion):
        return question.command.author.id
    return "" if isinstance(question, ModeQuestion) else question.person
