"""The request for a neutral draft. Nothing here knows of any soul, so its bytes cannot depend on one."""

import math
from dataclasses import dataclass

from bot.calls.toolbox import CHAT
from bot.chat.attached import files_meant
from bot.config.errors import StepError
from bot.conversation.history import Said, shared_files
from bot.conversation.jobs import Job
from bot.ports.events import Message
from bot.ports.model import Request, Tier
from bot.ports.tools import Reader
from bot.tools.gather import Gathered, gather
from panel_agents.citations import Ledger
from panel_agents.transcript import clipped, one_line, teammate_says
from souls.marks import disarm
from souls.prompt import Prompt, Turn
from souls.voicing import draft_instructions
from storage.subjects.sessions import Session, SessionLine

MOST_LINES = 80
_LINES_DROPPED_AT_ONCE = 20  # so that the start of the prompt stays cacheable for a while
_SHORT_HISTORY_CHARS = 2000
_OUTPUT_TOKENS = 4000
_SHORT_OUTPUT_TOKENS = 600
_BARE_MENTION = "[mentioned you, about what was said above]"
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
    instructions: tuple[str, ...] | None = None,
    extra: str = "",
) -> Drafting:
    """The one place where a chat's context is read.

    Evidence is gathered here unless it is given. `instructions` take the place of the neutral draft's.
    `extra` is shown just before the message, and is not kept in the session.
    """
    place, is_short = message.place, job.profile.short_prompts
    start = math.ceil(max(session.length - MOST_LINES, 0) / _LINES_DROPPED_AT_ONCE) * _LINES_DROPPED_AT_ONCE
    async with job.database.reading() as tx:
        earlier = await tx.sessions.lines(session.id, start)
    talk = await job.history.recent(place, message.at, reset_at, before=message.id)
    known_until = max((line.sent_at for line in earlier), default=0)
    overheard = [said for said in talk if said.at > known_until and not (said.is_chat_answer and earlier)]

    replied_to = next((said for said in talk if said.id == message.reply_to), None)
    if message.reply_to and not replied_to:
        replied_to = await job.history.look_up(place, message.reply_to)
    files = await files_meant(job, message, replied_to, talk, overheard)
    material = files.material
    blocks = [
        _in_reply_to(replied_to, briefly=replied_to in talk or is_short) if replied_to else "",
        teammate_says(message.author.name, message.text + shared_files(message) or _BARE_MENTION),
        disarm(material.text),
        *(f"[Not read: {problem}]" for problem in material.problems),
    ]
    asked = SessionLine("user", "\n\n".join(filter(None, blocks)), message.at)
    new = [*(SessionLine("user", said.block, said.at) for said in overheard), asked]

    if gathered is None:
        pointed_at = [replied_to.block] if replied_to and replied_to.person else []
        gathered = await gather(job, Reader(ledger or Ledger(), asked=(message.whole_text, *pointed_at)), CHAT)
    instructions = (*(instructions or [draft_instructions(is_short)]), gathered.instructions)
    looked_up = [Turn("user", text) for text in (extra, disarm(gathered.material)) if text]
    fixed = (session.identity, *instructions, *(turn.text for turn in looked_up), asked.text)
    room = job.profile.prompt_chars - sum(map(len, fixed))
    if room < 0:
        raise StepError(f"That is about {-room:,} characters more than this model can read. Send less of it.")
    history = _latest([*earlier, *new[:-1]], min(room, _SHORT_HISTORY_CHARS) if is_short else room)
    turns = (*(Turn(line.role, line.text) for line in history), *looked_up, Turn("user", asked.text, material.images))
    tokens = _SHORT_OUTPUT_TOKENS if is_short else _OUTPUT_TOKENS
    request = Request(Prompt(session.identity, instructions, turns), Tier.MAIN, tokens)
    others = any(said.person not in ("", message.author.id) and said.id != place.thread for said in talk)
    problems = (*(material.problems if files.were_asked_about else ()), *gathered.problems)
    return Drafting(request, earlier, new, problems, others, gathered)


def _in_reply_to(said: Said, *, briefly: bool) -> str:
    return f"In reply to: {clipped(one_line(said.block), 300)}" if briefly else f"In reply to:\n{said.block}"


def _latest(lines: list[SessionLine], room: int) -> list[SessionLine]:
    size, start = sum(len(line.text) for line in lines), 0
    while start < len(lines) and (size > room or lines[start].role != "user"):
        size -= len(lines[start].text)
        start += 1
    return lines[start:]
