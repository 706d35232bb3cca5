"""The steps in which a panel takes in what the team has said."""

from bot.calls.tool_loop import ask
from bot.chat.when_to_answer import queue_answer
from bot.conversation.locked import LockedConversation
from bot.panel import wording
from bot.panel.step import Run
from bot.panel.stored import StoredPanel
from bot.ports.events import Message, Person
from bot.ports.posts import Post
from panel_agents import routing
from panel_agents.log import Held, Reminded
from panel_agents.pause import gate_of, stale_days
from panel_agents.steps import Hold, Route, Weigh
from panel_agents.tasks.judging import routing_task, weighing_task


async def hold(run: Run, step: Hold) -> None:
    async with run.commit() as (_, stored):
        await _hold(stored, Held(step.reply))


async def remind(run: Run) -> None:
    async with run.commit() as (locked, stored):
        await stored.append(Reminded())
        gate, _ = gate_of(stored.panel, locked.now)
        hint = wording.how_to_reply(locked.place, gate, locked.settings.pause_window, locked.now)
        await stored.post(
            Post(
                "this panel is still waiting. Say `stop` if it is no longer needed.",
                footer=hint,
                ping=stored.panel.asked.asker.id,
            )
        )


async def route(run: Run, step: Route) -> None:
    reading = routing.plain_reading(run.panel, step.replies, run.members, run.job.profile.short_prompts)
    reading = reading or await ask(run.client, routing_task((await run.briefing()).setting, step.replies))
    routed = routing.route(run.panel, step.replies, run.members, reading)
    async with run.commit() as (locked, stored):
        if isinstance(routed, Held):
            await _hold(stored, routed)
            return
        if (routed.calls or routed.closes) and (days := stale_days(stored.panel, locked.now)):
            await stored.post(Post(wording.stale(days)))
        await stored.append(routed)
        if routed.unrelated:
            await _hand_to_chat(locked, stored)


async def weigh(run: Run, step: Weigh) -> None:
    weighed = await ask(run.client, weighing_task((await run.briefing()).setting, step.round, step.persona))
    async with run.commit() as (_, stored):
        await stored.append(weighed)


async def _hold(stored: StoredPanel, held: Held) -> None:
    await stored.append(held)
    if gate := gate_of(stored.panel, stored.now)[0]:
        await stored.post(Post(f"Holding. {wording.what_ends(gate, stored.now)}"))


async def _hand_to_chat(locked: LockedConversation, stored: StoredPanel) -> None:
    for reply in stored.panel.replies_in(len(stored.panel.log) - 1):
        if reply.addressed:
            author = Person(reply.author.id, reply.author.name)
            await queue_answer(locked, Message(reply.message_id, locked.place, author, reply.sent_at, reply.text))
