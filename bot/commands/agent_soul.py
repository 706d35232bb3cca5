"""`/agent-soul`: gives a channel a personality."""

from dataclasses import dataclass
from typing import Literal

from bot.chat.soul_line import SoulLine
from bot.config.errors import CommandError
from bot.conversation import questions
from bot.conversation.characters import ARCHETYPE
from bot.conversation.commands import CommandKind
from bot.conversation.locked import LockedConversation, answering
from bot.conversation.tasks import queue
from bot.panel.stored import current_panel
from bot.ports.commands import Option
from bot.ports.events import Command, Message, Press, Request
from bot.ports.posts import Button, Post
from panel_agents.panel import Phase
from souls.archetype import Archetype
from souls.matching import Candidates, Chosen, NoMatch, Off, Selection, ShowAll, Surprise, select, select_reply
from souls.sentinels import scaffold

SHOW_ALL = Button("Show all", "show-all")
SURPRISE = Button("Surprise me", "surprise-me")


@dataclass(frozen=True)
class SoulQuestion(questions.Question):
    person: str
    candidates: tuple[str, ...] = ()
    kind: Literal["soul"] = "soul"
    typed_seconds = 120

    @property
    def asked_of(self) -> str:
        return self.person

    async def choose(self, locked: LockedConversation, answer: Message | Press, id: int, choice: str) -> None:
        await act_on(locked, answer, select(choice, locked.characters.catalog.all()))
        await questions.settle(locked, id, questions.answered_by(answer))

    async def read_typed(self, locked: LockedConversation, message: Message, id: int) -> bool:
        selection = select_reply(message.text, locked.characters.catalog.all(), self.candidates)
        if isinstance(selection, NoMatch):
            return False
        await act_on(locked, message, selection)
        await questions.settle(locked, id)
        return True


async def handle(locked: LockedConversation, command: Command, typed: str) -> None:
    await act_on(locked, command, select(typed, locked.characters.catalog.all()), typed)


async def act_on(locked: LockedConversation, request: Request, selection: Selection, typed: str = "") -> None:
    catalog, person = locked.characters.catalog, request.author.id
    if not isinstance(selection, ShowAll):
        locked.access.require_soul_changer(locked.place, request.author)
    if not catalog.all() and not isinstance(selection, Off):
        raise CommandError(
            "There are no souls to choose from. Whoever runs this bot can add one with `greenroom souls add`."
        )
    match selection:
        case Chosen():
            await _attach(locked, request, selection.archetype)
        case Surprise():
            await _attach(locked, request, catalog.draw())
        case ShowAll():
            listing = "\n".join(f"- **{soul.name}**: {soul.promise}" for soul in catalog.all())
            post = Post(listing, footer="Type a name to attach it.", private_to=person)
            await questions.ask(locked, SoulQuestion(person), post, in_answer_to=request)
        case Candidates():
            question = SoulQuestion(person, selection.names)
            await questions.ask(locked, question, Post(selection.question), in_answer_to=request)
        case NoMatch():
            post = Post(
                "No soul matches that. Which would you like?" if typed.strip() else "Which soul would you like?"
            )
            choices = (SHOW_ALL, SURPRISE)
            await questions.ask(locked, SoulQuestion(person), post, choices, in_answer_to=request)
        case Off():
            attached = locked.characters.soul_of(await locked.channel())
            await locked.tx.channels.attach_soul(locked.place.channel_key, "")
            await locked.answer(
                request, Post(f"Soul detached: {attached.name}." if attached else "No soul is attached.")
            )


async def pass_answer_to_channel(locked: LockedConversation, message: Message) -> bool:
    """Where there are no replies, the natural way to answer "Did you mean ...?" is in a thread under it."""
    channel = locked.place.channel_key
    if not await locked.tx.posted.get(channel, locked.place.thread):
        return False
    for _, question in await questions.typeable(locked, channel):
        if not isinstance(question, SoulQuestion) or question.person != message.author.id:
            continue
        if select_reply(message.text, locked.characters.catalog.all(), question.candidates) != NoMatch():
            await locked.forward(message, channel)
            return True
    return False


async def _attach(locked: LockedConversation, request: Request, soul: Archetype) -> None:
    await locked.tx.channels.attach_soul(locked.place.channel_key, ARCHETYPE.dump(soul))
    await queue(locked, SoulLine(soul, request.author.id, answering(request, Post("", frame=scaffold(soul.name)))))
    # In a DM every message is addressed to us, so a closed panel would answer what is now meant for the soul.
    if locked.place.direct and (stored := await current_panel(locked)) and stored.panel.phase is Phase.CLOSED:
        await stored.stop()


COMMAND = CommandKind(
    name="agent-soul",
    description="Give this channel a personality",
    help=(
        "**Pick a soul.** `/agent-soul gordon-ramsay`, a description, `random`, `show all` or `off`. It voices my "
        "small talk, never code, plans or errors. Say `serious mode` to mute it and `bring it back` to resume."
    ),
    options=(Option("name", "A name, a description, random, show all, or off", suggests_souls=True),),
    is_private=lambda typed: isinstance(select(typed, ()), ShowAll),
    is_meant=lambda typed: typed.address.to_us and not typed.reads_as_sentence,
    handle=handle,
)
