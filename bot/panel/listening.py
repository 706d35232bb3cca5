"""The steps in which a panel takes in what the team has said."""

from bot.calls.asking import ask
from bot.chat.listening import queue_answer
from bot.desk import Desk
from bot.events import Message, Person
from bot.panel import wording
from bot.panel.file import PanelFile
from bot.panel.run import Run
from bot.posts import Post
from panel_agents import routing
from panel_agents.log import Held, Reminded
from panel_agents.pause import gate_of, stale_days
from panel_agents.steps import Hold, Route, Weigh
from panel_agents.tasks.judging import routing_task, weighing_task


async def hold(run: Run, step: Hold) -> None:
    async with run.commit() as (_, file):
        await _hold(file, Held(step.reply))


async def remind(run: Run) -> None:
    async with run.commit() as (desk, file):
        await file.append(Reminded())
        gate, _ = gate_of(file.panel, desk.now)
        hint = wording.how_to_reply(desk.place, gate, desk.settings.pause_window, desk.now)
        await file.post(
            Post(
                "this panel is still waiting. Say `stop` if it is no longer needed.",
                footer=hint,
                ping=file.panel.asked.asker.id,
            )
        )


async def route(run: Run, step: Route) -> None:
    reading = routing.plain_reading(run.panel, step.replies, run.members, run.services.model.small)
    reading = reading or await ask(run.line, routing_task((await run.briefing()).setting, step.replies))
    routed = routing.route(run.panel, step.replies, run.members, reading)
    async with run.commit() as (desk, file):
        if isinstance(routed, Held):
            await _hold(file, routed)
            return
        if (routed.calls or routed.closes) and (days := stale_days(file.panel, desk.now)):
            await file.post(Post(wording.stale(days)))
        await file.append(routed)
        if routed.unrelated:
            await _hand_to_chat(desk, file)


async def weigh(run: Run, step: Weigh) -> None:
    weighed = await ask(run.line, weighing_task((await run.briefing()).setting, step.round, step.persona))
    async with run.commit() as (_, file):
        await file.append(weighed)


async def _hold(file: PanelFile, held: Held) -> None:
    await file.append(held)
    if gate := gate_of(file.panel, file.now)[0]:
        await file.post(Post(f"Holding. {wording.what_ends(gate, file.now)}"))


async def _hand_to_chat(desk: Desk, file: PanelFile) -> None:
    for reply in file.panel.replies_in(len(file.panel.log) - 1):
        if reply.addressed:
            author = Person(reply.author.id, reply.author.name)
            await queue_answer(desk, Message(reply.message_id, desk.place, author, reply.sent_at, reply.text))
