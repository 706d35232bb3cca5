"""One chat answer: draft, voice, and commit, with a preview while it is being written."""

import asyncio
from contextlib import suppress

from bot.address import EVERYONE
from bot.calls.asking import converse
from bot.chat.drafting import Drafting, prepare
from bot.chat.queue import Answer, answer_name
from bot.chat.voice import Splicer
from bot.desk import Desk, answering
from bot.errors import StepError
from bot.jobs import Job, SupersededError
from bot.ports.chat import ChatError
from bot.posts import Post
from bot.tools.repository import RepositoryTools
from bot.tools.toolbox import CHAT, Toolbox
from panel_agents.citations import Ledger
from panel_agents.transcript import clipped
from souls.archetype import Archetype
from souls.cues import asks_identity
from souls.marks import strip_marks
from souls.voicing import Scene
from storage.sessions import Line

PREVIEW_EVERY = 1.2  # seconds
SHORTEST_PREVIEW = 120  # characters
STILL_WRITING = "Still writing…"
_NOTHING_LEFT = "OK."  # for a draft that was all banned phrases
_TYPING_AFTER = 0.3
_TYPING_EVERY = 8
_EXCHANGE_LINES = 6


async def answer(job: Job, id: int, errand: Answer, reset_at: float) -> None:
    typing = asyncio.create_task(_keep_typing(job))
    try:
        await _answer(job, id, errand, reset_at)
    finally:
        typing.cancel()


async def fail_answer(desk: Desk, id: int, errand: Answer, cause: str) -> None:
    """Takes the place of any preview, so that half an answer is never left looking like one."""
    await desk.tx.errands.fail(desk.key, id, desk.now)
    how = "Say `retry`" if desk.place.direct else "Mention me with `retry`"
    await desk.show(
        answer_name(id), answering(errand.message, Post(f"I could not answer. {cause} {how} to try again."))
    )


async def is_speaking(desk: Desk, soul: Archetype) -> bool:
    channel = await desk.channel()
    current = desk.services.soul_of(channel)
    return current is not None and current.name == soul.name and not channel.muted


async def _answer(job: Job, id: int, errand: Answer, reset_at: float) -> None:
    services, message = job.services, errand.message
    async with services.database.reading() as tx:
        session, channel = await tx.sessions.get(errand.session), await tx.channels.get(job.place.channel_key)
    repository, footer = services.repository_of(channel), services.model_label
    if repository and services.model.small:  # it drives no tools, and may well invent what the code says
        repository, footer = "", f"{footer}; it has not read {repository}"
    drafting = await prepare(services, session, message, reset_at, repository)
    if errand.is_follow_up and drafting.others_present:
        # Only history shows who was in a thread before the bot was asked in.
        async with job.commit() as desk:
            await desk.tx.errands.remove(id)
            await desk.set_partner(EVERYONE)
        return
    tools = RepositoryTools(services.evidence, repository, Ledger(), refresh=True)
    toolbox = Toolbox(tools.handlers(), CHAT) if repository else None

    soul = None if channel.muted else services.soul_of(channel)
    scene = Scene(session.identity, soul, _exchange(drafting, soul), services.model.small) if soul else None
    splicer = Splicer(job.line, scene, may_flourish=not session.flourished)
    preview = asyncio.create_task(_keep_previewing(job, id, errand, splicer))
    try:
        draft = (await converse(job.line, "draft", drafting.request, toolbox, splicer)).text
        spliced = await splicer.finish(draft, asks_identity(message.text))
    finally:
        splicer.close()
        preview.cancel()
        await asyncio.wait([preview])
    if not draft.strip():
        raise StepError("The model returned nothing.")

    plain = strip_marks(draft)
    async with job.commit() as desk:
        if not await desk.tx.errands.remove(id):
            raise SupersededError
        # A soul that was muted, swapped or detached meanwhile has no more to say.
        voice = soul.name if soul and await is_speaking(desk, soul) else ""
        shown = spliced.text if voice else plain
        text = "\n\n".join([shown if shown.strip() else _NOTHING_LEFT, *drafting.problems])
        post = answering(message, Post(text, footer=footer))
        await desk.show(answer_name(id), post, draft=plain or _NOTHING_LEFT)
        line = Line("assistant", draft, shown=shown if voice else "", soul=voice)
        await desk.tx.sessions.extend(session, [*drafting.new, line], bool(voice) and spliced.flourished)
        if drafting.others_present and desk.place.thread:
            await desk.set_partner(EVERYONE)


def _exchange(drafting: Drafting, soul: Archetype) -> str:
    """As people saw it, except that no other soul's words reach this one."""
    blocks = [
        line.text
        if line.role == "user"
        else f"**You**\n{line.shown if line.soul == soul.name else strip_marks(line.text)}"
        for line in [*drafting.earlier, *drafting.new][-_EXCHANGE_LINES:]
    ]
    return "\n\n".join(clipped(block, 1000) for block in blocks)


async def _keep_previewing(job: Job, id: int, errand: Answer, splicer: Splicer) -> None:
    shown = ""
    with suppress(SupersededError):
        while True:
            await asyncio.sleep(PREVIEW_EVERY)
            text = splicer.so_far()
            if text != shown and len(text) >= SHORTEST_PREVIEW:
                shown = text
                async with job.commit() as desk:
                    post = Post(text, footer=STILL_WRITING, unfinished=True)
                    await desk.show(answer_name(id), answering(errand.message, post))


async def _keep_typing(job: Job) -> None:
    await asyncio.sleep(_TYPING_AFTER)
    while True:
        with suppress(ChatError):
            await (await job.services.chat(job.place)).typing(job.place)
        await asyncio.sleep(_TYPING_EVERY)
