"""`forget`: erases what is stored of a channel, once a manager has confirmed it."""

from bot import access
from bot.commands import questions
from bot.desk import Desk, Request
from bot.errors import CommandError
from bot.events import Command
from bot.posts import Post

_CONFIRM_WITHIN = 600
_BACKUPS = "Backups made earlier still hold it, and the messages in the chat itself stay."


async def ask(desk: Desk, command: Command) -> None:
    access.require_manager(desk.settings, desk.place, command.author, "erase what I have stored")
    text = (
        "Erase all that I have stored of this channel and its threads? That is its conversations, panels, decisions, "
        f"the personas' memos, and its soul and repository link. It cannot be undone. {_BACKUPS}"
    )
    question = questions.ForgetQuestion(command.author.id, desk.now + _CONFIRM_WITHIN)
    post = Post(text, private_to=command.author.id)
    await questions.ask(desk, question, post, (questions.ERASE, questions.CANCEL), in_answer_to=command)


async def confirm(desk: Desk, answer: Request, question: questions.ForgetQuestion, is_confirmed: bool) -> None:
    access.require_manager(desk.settings, desk.place, answer.author, "erase what I have stored")
    if not is_confirmed:
        await desk.tell(answer, "Nothing was erased.")
        return
    if desk.now > question.expires_at:
        raise CommandError("That confirmation is too old, so nothing was erased. Ask again with `forget`.")
    await desk.tx.erasure.forget(desk.place.channel_key, desk.now, answer.at)
    await desk.interrupt()
    await desk.answer(answer, Post(f"I have erased all that I had stored of this channel. {_BACKUPS}"))
