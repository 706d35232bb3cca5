"""`/agent-soul`, and the sentinels that mute a soul and bring it back."""

from bot import access
from bot.address import Address
from bot.chat.queue import SoulLine, queue
from bot.commands import questions
from bot.desk import Desk, Request, answering
from bot.errors import CommandError
from bot.events import Command, Message
from bot.posts import Post
from bot.services import ARCHETYPE
from panel_agents.panel import Phase
from panel_agents.pause import HOUR
from souls.archetype import Archetype
from souls.matching import Candidates, Chosen, NoMatch, Off, Selection, ShowAll, Surprise, select, select_reply
from souls.sentinels import MUTED_LINE, Sentinel, scaffold


async def run(desk: Desk, command: Command) -> None:
    typed = command.options.get("name") or command.text
    await act_on(desk, command, select(typed, desk.services.catalog.all()), typed)


async def act_on(desk: Desk, request: Request, selection: Selection, typed: str = "") -> None:
    catalog, person = desk.services.catalog, request.author.id
    if not isinstance(selection, ShowAll):
        access.require_soul_changer(desk.settings, desk.place, request.author)
    if not catalog.all() and not isinstance(selection, Off):
        raise CommandError(
            "There are no souls to choose from. Whoever runs this bot can add one with `greenroom souls add`."
        )
    match selection:
        case Chosen():
            await _attach(desk, request, selection.archetype)
        case Surprise():
            await _attach(desk, request, catalog.draw())
        case ShowAll():
            listing = "\n".join(f"- **{soul.name}**: {soul.promise}" for soul in catalog.all())
            post = Post(listing, footer="Type a name to attach it.", private_to=person)
            await questions.ask(desk, questions.SoulQuestion(person), post, in_answer_to=request)
        case Candidates():
            question = questions.SoulQuestion(person, selection.names)
            await questions.ask(desk, question, Post(selection.question), in_answer_to=request)
        case NoMatch():
            post = Post(
                "No soul matches that. Which would you like?" if typed.strip() else "Which soul would you like?"
            )
            choices = (questions.SHOW_ALL, questions.SURPRISE)
            await questions.ask(desk, questions.SoulQuestion(person), post, choices, in_answer_to=request)
        case Off():
            attached = desk.services.soul_of(await desk.channel())
            await desk.tx.channels.attach_soul(desk.place.channel_key, "")
            await desk.answer(request, Post(f"Soul detached: {attached.name}." if attached else "No soul is attached."))


async def pass_answer_to_channel(desk: Desk, message: Message) -> bool:
    """On Slack the natural way to answer "Did you mean ...?" is in a thread under it."""
    channel = desk.place.channel_key
    if not await desk.tx.posted.get(channel, desk.place.thread):
        return False
    for _, stored in await desk.tx.questions.typeable(channel, desk.now):
        question = questions.QUESTION.load(stored)
        if not isinstance(question, questions.SoulQuestion) or question.person != message.author.id:
            continue
        if select_reply(message.text, desk.services.catalog.all(), question.candidates) != NoMatch():
            await desk.forward(message, channel)
            return True
    return False


async def may_use_sentinels(desk: Desk, message: Message, address: Address) -> bool:
    """A sentinel is also something that people say to each other."""
    if address.to_us or address.from_partner:
        return True
    return await desk.tx.channels.visited_since(desk.place.channel_key, message.author.id, desk.now - HOUR)


async def take_sentinel(desk: Desk, message: Message, said: Sentinel) -> None:
    """One that does not apply is swallowed in silence."""
    channel = await desk.channel()
    soul = desk.services.soul_of(channel)
    if soul and bool(channel.muted) != (said is Sentinel.MUTE):
        if said is Sentinel.RESUME:
            access.require_soul_changer(desk.settings, desk.place, message.author)
        await desk.tx.channels.mute(desk.place.channel_key, said is Sentinel.MUTE)
        if said is Sentinel.MUTE:
            await desk.post(Post(MUTED_LINE))
        else:
            await queue(desk, SoulLine(soul, message.author.id, Post("")))


async def _attach(desk: Desk, request: Request, soul: Archetype) -> None:
    await desk.tx.channels.attach_soul(desk.place.channel_key, ARCHETYPE.dump(soul))
    await queue(desk, SoulLine(soul, request.author.id, answering(request, Post("", frame=scaffold(soul.name)))))
    # In a DM every message is addressed to us, so a closed panel would answer what is now meant for the soul.
    if desk.place.direct and (file := await desk.panel()) and file.panel.phase is Phase.CLOSED:
        await file.stop()
