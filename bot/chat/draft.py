"""The request for a neutral draft. Nothing here knows of any soul, so its bytes cannot depend on one."""

import asyncio
import math
from dataclasses import dataclass

from bot.calls.toolbox import CHAT
from bot.chat import gaps
from bot.chat.attached import files_meant
from bot.chat.from_panel import FromPanel
from bot.config.errors import StepError
from bot.conversation.excerpts import file_excerpts, joined, note_reading, quote_excerpt, said_excerpt
from bot.conversation.history import Said, shared_files
from bot.conversation.jobs import Job
from bot.files.attachments import MAX_CHARACTERS, blocks_in
from bot.files.pdf import DRAWN
from bot.ports.events import Message
from bot.ports.model import Request, Tier
from bot.ports.tools import Reader
from bot.tools.gather import Gathered, gather
from panel_agents.citations import Ledger
from panel_agents.transcript import teammate_says
from souls.marks import disarm
from souls.prompt import Prompt, Turn
from souls.voicing import draft_instructions
from storage.subjects.excerpts import Excerpt
from storage.subjects.sessions import Session, SessionLine

MOST_LINES = 80  # of a session outside a thread
MOST_THREAD_LINES = 1000
_LINES_DROPPED_AT_ONCE = 20  # so that the start of the prompt stays cacheable for a while
_NEAR = 20  # messages; one further up is quoted whole when it is replied to
_SHORT_HISTORY_CHARS = 2000
_OUTPUT_TOKENS = 4000
_SHORT_OUTPUT_TOKENS = 600
_BARE_MENTION = "[mentioned you, about what was said above]"
_REPLY_UNSEEN = "I could not read the message that you replied to."
_NOTHING_GATHERED = Gathered(None, "", "", ())


@dataclass(frozen=True)
class Drafting:
    request: Request
    earlier: list[SessionLine]  # what the session already holds
    new: list[SessionLine]  # what was overheard since, then the message itself
    problems: tuple[str, ...]  # with what could not be read
    others_present: bool
    gathered: Gathered = _NOTHING_GATHERED


async def prepare(
    job: Job,
    session: Session,
    message: Message,
    reset_at: float,
    gathered: Gathered | None = None,
    *,
    ledger: Ledger | None = None,
    extra: FromPanel | None = None,
) -> Drafting:
    """The one place where a chat's context is read. Evidence is gathered here unless it is given."""
    extra = extra or FromPanel()
    words = [*extra.earlier_replies, message.whole_text]
    place, is_short, began = message.place, job.profile.short_prompts, job.clock()
    earlier, remembered = await _session_lines(job, session)
    known = max((line.sent_at for line in earlier), default=0)
    reading = asyncio.create_task(job.history.leading_to(place, message.at, reset_at, message.id, known))
    try:
        if gathered is None and not (message.reply_to or place.thread):  # it points at nothing, so it need not wait
            gathered = await _evidence(job, session, earlier, words, ledger)
        talk = await reading
    finally:
        reading.cancel()
    overheard = [said for said in talk.said if said.at > known and not (said.is_chat_answer and earlier)]
    replied_to, is_reply_unseen = await _replied_to(job, message, talk.said)
    # A change to the message itself, or to one that the session holds, is found where that is stored.
    with_pictures = (said for said in talk.said if said.attachments)
    await note_reading(job, [*overheard, *with_pictures, *filter(None, [replied_to])], began)

    if gathered is None:
        root = next((said for said in talk.said if said.id == place.thread), None)
        words += [said.block for said in (replied_to, root) if said and said.is_as_written]
        gathered = await _evidence(job, session, earlier, words, ledger)
    instructions = (draft_instructions(is_short), gathered.instructions)
    looked_up = [Turn("user", text) for text in (extra.discussion, disarm(gathered.material)) if text]

    asked = teammate_says(message.author.name, message.whole_text + shared_files(message) or _BARE_MENTION)
    excerpts = [Excerpt(message.id, "said", asked)]
    if replied_to:
        excerpts.insert(0, quote_excerpt(replied_to, briefly=is_short or replied_to in talk.said[-_NEAR:]))
    fixed = (session.identity, *instructions, *(turn.text for turn in looked_up), joined(excerpts))
    room = job.profile.prompt_chars - sum(map(len, fixed))
    if room < 0:
        raise StepError(f"That is about {-room:,} characters more than this model can read. Send less of it.")
    scans = [name for line in earlier[-_NEAR:] if DRAWN in line.text for name, _ in blocks_in(line.text)]
    for_files = min(MAX_CHARACTERS, room * 4 // 5)
    files = await files_meant(job, message, replied_to, talk.said, overheard, for_files, scans, extra.pictures)
    excerpts += (file_passages := file_excerpts(files.material.files))
    room = max(room - len(joined(file_passages)), 0)
    room = min(room, _SHORT_HISTORY_CHARS) if is_short else room

    shown = gaps.passages(talk, overheard, room, is_thread=bool(place.thread))
    text = "\n\n".join([joined(excerpts), *([f"[{_REPLY_UNSEEN}]"] if is_reply_unseen else [])])
    # Without a time, the next answer tries again to read what came before this one.
    new = [*map(_line, shown), SessionLine("user", text, 0 if talk.failure else message.at, excerpts=tuple(excerpts))]
    history = gaps.fitted([*remembered, *new[:-1]], room, is_thread=bool(place.thread))
    turns = (
        *(Turn(line.role, line.text) for line in history.lines),
        *looked_up,
        Turn("user", text, files.material.images),
    )
    tokens = _SHORT_OUTPUT_TOKENS if is_short else _OUTPUT_TOKENS
    request = Request(Prompt(session.identity, instructions, turns), Tier.MAIN, tokens)

    read_again = {name for name, _ in blocks_in(files.material.text)}
    pushed_out = [name for name in history.files_left_out if name not in read_again]
    problems = (
        *gaps.problems_with(talk, shown),
        gaps.THREAD_GAP if place.thread and any(line.text == gaps.GAP for line in history.lines) else "",
        _REPLY_UNSEEN if is_reply_unseen else "",
        gaps.pushed_out(pushed_out) if pushed_out else "",
        *files.problems,
        *gathered.problems,
    )
    in_thread = talk.said[next((at + 1 for at, said in enumerate(talk.said) if said.id == place.thread), 0) :]
    others = any(said.person not in ("", message.author.id) for said in in_thread)
    return Drafting(request, earlier, new, tuple(filter(None, problems)), others, gathered)


async def _session_lines(job: Job, session: Session) -> tuple[list[SessionLine], list[SessionLine]]:
    """The session's latest lines, and those lines after a thread's start and a note of any gap."""
    most = MOST_THREAD_LINES if job.place.thread else MOST_LINES
    start = math.ceil(max(session.length - most, 0) / _LINES_DROPPED_AT_ONCE) * _LINES_DROPPED_AT_ONCE
    async with job.database.reading() as tx:
        latest = await tx.sessions.lines(session.id, start)
        first = [SessionLine("user", await tx.sessions.line(session.id, 0))] if start and job.place.thread else []
    return latest, [*first, SessionLine("user", gaps.GAP), *latest] if start else latest


async def _evidence(
    job: Job, session: Session, earlier: list[SessionLine], words: list[str], ledger: Ledger | None
) -> Gathered:
    reader = Reader(ledger or Ledger(), asked=tuple(words), asked_before=await _with_links(job, session, earlier))
    return await gather(job, reader, CHAT)


async def _with_links(job: Job, session: Session, earlier: list[SessionLine]) -> tuple[str, ...]:
    """A session keeps no page's text, so a follow-up about a link has to open it again."""
    if not (job.profile.tools and any("://" in line.text for line in earlier)):
        return ()
    async with job.database.reading() as tx:
        return tuple(await tx.excerpts.answered_with_links(session.id, _NEAR))


async def _replied_to(job: Job, message: Message, talk: list[Said]) -> tuple[Said | None, bool]:
    """The message, and whether it could not be read. One that is left out on purpose is neither."""
    if not message.reply_to:
        return None, False
    said = next((said for said in talk if said.id == message.reply_to), None)
    said = said or await job.history.look_up(message.place, message.reply_to)
    return said, not said and not await job.history.message(message.place, message.reply_to)


def _line(passage: Said | str) -> SessionLine:
    if isinstance(passage, str):
        return SessionLine("user", passage)
    return SessionLine("user", passage.block, passage.at, excerpts=(said_excerpt(passage),))
