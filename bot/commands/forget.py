"""`forget`: erases what is stored of a channel, once a manager has confirmed it."""

from dataclasses import dataclass
from typing import Literal

from bot.config.errors import CommandError
from bot.conversation import questions
from bot.conversation.access import Access
from bot.conversation.commands import CommandKind, always
from bot.conversation.locked import LockedConversation
from bot.ports.events import Command, Message, Person, Place, Press
from bot.ports.posts import Button, Post

ERASE = Button("Erase", "erase")
CANCEL = Button("Cancel", "cancel")
_CONFIRM_WITHIN = 600
_BACKUPS = "Backups made earlier still hold it, and the messages in the chat itself stay."


@dataclass(frozen=True)
class ForgetQuestion(questions.Question):
    person: str
    expires_at: float
    kind: Literal["forget"] = "forget"
    typed_seconds = 120
    typed_words = {"erase": ERASE.value} | dict.fromkeys(("cancel", "no"), CANCEL.value)
    urgent_word = "erase"

    @property
    def asked_of(self) -> str:
        return self.person

    async def choose(self, locked: LockedConversation, answer: Message | Press, id: int, choice: str) -> None:
        _require_manager(locked.access, locked.place, answer.author)
        if choice != ERASE.value:
            await locked.tell(answer, "Nothing was erased.")
        elif locked.now > self.expires_at:
            raise CommandError("That confirmation is too old, so nothing was erased. Ask again with `forget`.")
        else:
            await locked.tx.erasure.forget(locked.place.channel_key, locked.now, answer.at)
            await locked.interrupt()
            await locked.answer(answer, Post(f"I have erased all that I had stored of this channel. {_BACKUPS}"))
        await questions.settle(locked, id, questions.answered_by(answer))


async def handle(locked: LockedConversation, command: Command, text: str) -> None:
    text = (
        "Erase all that I have stored of this channel and its threads? That is its conversations, panels, decisions, "
        f"the personas' memos, and its soul and repository link. It cannot be undone. {_BACKUPS}"
    )
    question = ForgetQuestion(command.author.id, locked.now + _CONFIRM_WITHIN)
    post = Post(text, private_to=command.author.id)
    await questions.ask(locked, question, post, (ERASE, CANCEL), in_answer_to=command)


def _require_manager(access: Access, place: Place, person: Person) -> None:
    access.require_manager(place, person, "erase what I have stored")


COMMAND = CommandKind(
    name="forget",
    description="Delete what is remembered here",
    topic="managers",
    help="erases what I have stored (managers)",
    is_private=always,
    require=_require_manager,
    handle=handle,
)
