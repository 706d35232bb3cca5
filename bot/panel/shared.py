"""What the team had shared when a panel was asked: the talk that led up to it, and the files."""

from dataclasses import dataclass

from bot.chat import gaps
from bot.chat.attached import files_meant
from bot.conversation.envelopes import FILES
from bot.conversation.excerpts import file_excerpts, note_reading, quote_excerpt, said_excerpt
from bot.conversation.history import Said, said_of
from bot.conversation.jobs import Job
from bot.panel.stored import StoredPanel
from bot.ports.events import Message, Person, Place
from bot.tools.history import QUESTION
from panel_agents.log import Asked
from souls.prompt import Image
from storage.subjects.excerpts import Excerpt
from storage.subjects.panels import PanelRow

TALK_CHARS = 12_000
THREAD_CHARS = 60_000
ATTACHED_CHARS = 60_000
_SHORT_TALK_CHARS, _SHORT_ATTACHED_CHARS = 500, 3000


@dataclass(frozen=True)
class Shared:
    context: str
    images: tuple[Image, ...]
    problems: tuple[str, ...]
    excerpts: tuple[Excerpt, ...]

    async def keep_sources(self, stored: StoredPanel) -> None:
        """Call in the transaction that stores `context`, unchanged, in the panel's log."""
        await stored.tx.excerpts.add("panel", stored.id, [(0, excerpt) for excerpt in self.excerpts])


async def read_shared(job: Job, row: PanelRow, asked: Asked) -> Shared:
    """From where the question was asked, which for a panel with a thread of its own is the channel."""
    place, began = job.place if row.origin == job.place.key else job.place.parent, job.clock()
    async with job.database.reading() as tx:
        origin = await tx.conversations.get(row.origin)
    until, last = (asked.about_at, asked.message_id) if asked.about_at else (asked.sent_at, row.opening)
    talk = await job.history.leading_to(place, until, origin.reset_at if origin else 0, last)
    before = [said for said in talk.said if said.panel != row.id and said.id != asked.message_id]
    replied_to, itself = await _pointed_at(job, place, asked)
    pointed_at = [said for said in (replied_to, itself) if said and said not in before[-3:]]
    before = [said for said in before if said not in pointed_at]
    await note_reading(job, [*before, *pointed_at], began)

    is_short = job.profile.short_prompts
    room = (
        _SHORT_TALK_CHARS
        if is_short
        else min(THREAD_CHARS if place.thread else TALK_CHARS, job.profile.prompt_chars // 4)
    )
    shown = gaps.passages(talk, before, room, is_thread=bool(place.thread))
    shown += [gaps.shortened(said, room) for said in pointed_at]
    asker, attached = Person(asked.asker.id, asked.asker.name), FILES.load(asked.files) if asked.files else ()
    question = Message(asked.message_id or QUESTION, place, asker, asked.sent_at, asked.question, attachments=attached)
    room = _SHORT_ATTACHED_CHARS if is_short else min(ATTACHED_CHARS, job.profile.prompt_chars // 4)
    files = await files_meant(job, question, replied_to, before, before, room)

    passages = [each if isinstance(each, str) else said_excerpt(each) for each in shown]
    passages += file_excerpts(files.material.files)
    return Shared(
        "\n\n".join(each if isinstance(each, str) else each.text for each in passages),
        files.material.images,
        (
            *gaps.problems_with(talk, shown),
            *([gaps.THREAD_GAP] if place.thread and gaps.GAP in shown else []),
            *files.problems,
        ),
        tuple(each for each in passages if isinstance(each, Excerpt)),
    )


async def read_replied_to(job: Job, id: str) -> str:
    """For a reply that points at a message which the panel has not heard, such as another app's."""
    began = job.clock()
    said = await job.history.look_up(job.place, id) if id else None
    if not said:
        return ""
    await note_reading(job, [said], began)
    room = _SHORT_TALK_CHARS if job.profile.short_prompts else TALK_CHARS
    return quote_excerpt(gaps.shortened(said, room), briefly=False).text


async def _pointed_at(job: Job, place: Place, asked: Asked) -> tuple[Said | None, Said | None]:
    """The message that the question replies to, and the question's own if it shows more than the question says."""
    message = await job.history.message(place, asked.message_id) if asked.message_id else None
    if not message or message.ours:
        return None, None
    replied_to = await job.history.look_up(place, message.reply_to) if message.reply_to else None
    return replied_to, said_of(message) if message.embedded not in asked.question else None
