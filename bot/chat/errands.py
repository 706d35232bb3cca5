"""Turns a conversation's first waiting errand into work. The two small ones are done here."""

from dataclasses import replace

from bot.calls.asking import ask
from bot.calls.budget import Payer
from bot.chat import session
from bot.chat.answering import answer, fail_answer, is_speaking
from bot.chat.queue import ERRAND, Answer, Errand, FindQuestion, SoulLine
from bot.chat.voice import say_line
from bot.commands import questions
from bot.desk import Desk
from bot.history import as_text, recent
from bot.jobs import Job, SupersededError, Work
from bot.panel.starting import request_panel
from bot.posts import Post
from panel_agents.tasks.framing import question_task
from souls.voicing import Occasion, Scene

PLAIN_RESUME = "Back in character."


async def errand_work(desk: Desk) -> list[Work]:
    waiting = await desk.tx.errands.waiting(desk.key)
    if not waiting:
        return []
    id, errand = waiting[0][0], ERRAND.load(waiting[0][1])
    reset_at = desk.conversation.reset_at

    async def run(job: Job) -> None:
        match errand:
            case Answer():
                await answer(job, id, errand, reset_at)
            case SoulLine():
                await _soul_line(job, id, errand)
            case FindQuestion():
                await _find_question(job, id, errand, reset_at)

    async def fail(desk: Desk, cause: str) -> None:
        match errand:
            case Answer():
                await fail_answer(desk, id, errand, cause)
            case SoulLine():
                await _post_soul_line(desk, id, errand, "")
            case FindQuestion():
                await _finish(desk, id)
                await desk.tell(errand.command, cause)

    return [Work(f"errand {id}", Payer.of(desk.place, _person(errand)), run, fail)]


async def _soul_line(job: Job, id: int, errand: SoulLine) -> None:
    scene = Scene(await session.identity_for(job.services, job.place), errand.soul, "", job.services.model.small)
    line = await say_line(job.line, scene, Occasion.LOAD if errand.post.frame else Occasion.RESUME, tries=2)
    async with job.commit() as desk:
        await _post_soul_line(desk, id, errand, line)


async def _post_soul_line(desk: Desk, id: int, errand: SoulLine, line: str) -> None:
    await _finish(desk, id)
    if not await is_speaking(desk, errand.soul):
        if not errand.post.frame:
            return
        line = ""  # the scaffold still answers the command
    text = line or ("" if errand.post.frame else PLAIN_RESUME)
    await desk.post(replace(errand.post, text=text, footer=desk.services.model_label if line else ""))


async def _find_question(job: Job, id: int, errand: FindQuestion, reset_at: float) -> None:
    command, services = errand.command, job.services
    talk = await recent(services, job.place, command.at, reset_at)
    question = ""
    if talk:
        conversation = as_text(talk, 1500 if services.model.small else 12_000)
        question = await ask(job.line, question_task(await session.identity_for(services, job.place), conversation))
    async with job.commit() as desk:
        await _finish(desk, id)
        if question:
            await request_panel(desk, command, replace(errand.request, question=question))
        else:
            post = Post(
                "What should the panel discuss? Your next message here will be the question.",
                private_to=command.author.id,
            )
            await questions.ask(desk, questions.TopicQuestion(command, errand.request), post, in_answer_to=command)


async def _finish(desk: Desk, id: int) -> None:
    if not await desk.tx.errands.remove(id):
        raise SupersededError


def _person(errand: Errand) -> str:
    if isinstance(errand, SoulLine):
        return errand.person
    return (errand.message if isinstance(errand, Answer) else errand.command).author.id
