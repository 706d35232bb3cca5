"""Which messages a panel hears. In its own thread it hears all; it must not capture a shared channel."""

from bot import access
from bot.address import Address
from bot.chat.listening import follow_thread
from bot.desk import Desk
from bot.errors import CommandError
from bot.events import Message, is_aside
from bot.history import shared_files
from bot.panel import wording
from bot.panel.file import PanelFile
from bot.posts import Post
from panel_agents import cues, pause
from panel_agents.log import Heard, Teammate
from panel_agents.panel import Phase
from panel_agents.transcript import plain_name

MOST_ENTRIES = 5000


async def address_of(desk: Desk, message: Message) -> Address:
    place, file = desk.place, await desk.panel()
    if message.place.key != desk.key:
        return Address(to_us=True, to_panel=file.id if file else 0)  # forwarded from the channel
    replied_to = await desk.tx.posted.get(desk.key, message.reply_to)
    root = await desk.tx.posted.get(place.channel_key, place.thread)
    to_us = message.mentions_bot or place.direct or replied_to is not None
    # Where there are no replies, a thread on one of a panel's posts is how people answer it.
    answered = replied_to or (None if file else root)
    to_panel = answered.panel if answered else 0
    from_partner = await follow_thread(desk, message, is_ours=root is not None and not root.panel)
    latest = file.row if file else await desk.tx.panels.latest(desk.key)
    at_panel = bool(to_panel) or (latest is not None and (to_us or bool(place.thread)))
    if file and (file.panel.phase is Phase.FAILED or pause.holds_the_floor(file.panel, desk.now)):
        at_panel = True
    after_panel = at_panel and (not file or file.panel.closing is not None)
    return Address(to_us, to_panel, from_partner, at_panel, after_panel)


async def take_reply(desk: Desk, message: Message, address: Address) -> bool:
    reply = _heard(message, address)
    file = await desk.panel()
    if file and address.to_panel in (0, file.id) and _hears(desk, file, message, reply, address):
        await _hear(desk, file, message, reply)
        return True
    if message.place.key != desk.key:
        return True  # its panel ended while it was on its way
    if elsewhere := await _panel_elsewhere(desk, reply, address):
        await desk.forward(message, elsewhere)
    return bool(elsewhere)


def _hears(desk: Desk, file: PanelFile, message: Message, reply: Heard, address: Address) -> bool:
    panel, place = file.panel, desk.place
    if panel.phase is Phase.FAILED:
        return bool(place.thread) and not message.mentions_bot
    if place.thread or address.to_panel:
        return True
    if panel.phase is not Phase.CLOSED:
        return address.to_us or pause.holds_the_floor(panel, desk.now)
    if not address.to_us or message.reply_to or message.attachments:
        return False
    return pause.is_fresh(panel, desk.now) or cues.begins_with_name(reply, desk.services.cast.members().values())


async def _hear(desk: Desk, file: PanelFile, message: Message, reply: Heard) -> None:
    if not reply.text.strip() or is_aside(reply.text):
        return
    if not (reply.addressed or access.may_steer(desk.settings, desk.place, message.author)):
        return
    access.require_panel_user(desk.settings, desk.place, message.author)
    if len(file.panel.log) >= MOST_ENTRIES:
        await file.stop()
        raise CommandError("This panel has reached its longest and is now over. Start another with `/voices`.")
    await file.append(reply)
    if message.place.key != desk.key:
        await file.post(
            Post(f"**{plain_name(reply.author.name)}** replied in the channel:\n{wording.quote(reply.text)}")
        )
    is_asker_in_thread = bool(desk.place.thread) and reply.author.id == file.panel.asked.asker.id
    if file.panel.phase is Phase.ASKING and (reply.addressed or is_asker_in_thread):
        await desk.tell(message, "Noted. To start the panel, answer “recommendation” or “map”.")


async def _panel_elsewhere(desk: Desk, reply: Heard, address: Address) -> str:
    """The conversation of another place's panel that this message is for."""
    if address.to_panel:
        row = await desk.tx.panels.get(address.to_panel)
        return row.conversation if row and row.phase != Phase.STOPPED and row.conversation != desk.key else ""
    members = desk.services.cast.members()
    if not cues.begins_with_name(reply, members.values()):
        return ""
    paused = await desk.tx.panels.started_from(desk.key, 2, Phase.PAUSED)
    if len(paused) != 1 or paused[0].conversation == desk.key:
        return ""
    room = (await desk.file(paused[0])).panel.room
    return (
        paused[0].conversation if cues.begins_with_name(reply, (members[key] for key in room if key in members)) else ""
    )


def _heard(message: Message, address: Address) -> Heard:
    author = Teammate(message.author.id, message.author.name)
    mentioned = tuple(Teammate(person.id, person.name) for person in message.mentioned if not person.is_bot)
    return Heard(author, message.text + shared_files(message), message.at, message.id, address.to_us, mentioned)
