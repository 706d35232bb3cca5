"""The steps in which a persona speaks."""

from bot.calls.tool_loop import ask
from bot.calls.toolbox import TARGETED
from bot.conversation.envelopes import Milestone
from bot.panel import wording
from bot.panel.step import Run
from bot.ports.posts import Post
from panel_agents.citations import Ledger
from panel_agents.log import RESEARCHERS_PARTS, Mode, OpeningDrafted, Part, Spoke
from panel_agents.memory import Record, checkpoints
from panel_agents.pause import gate_of
from panel_agents.steps import Close, DraftOpening, Speak
from panel_agents.tasks.closing import ROLES, closing_task
from panel_agents.tasks.speaking import facilitator_task, own_sources, researcher_task

FACILITATOR = "Facilitator"


async def draft_opening(run: Run, step: DraftOpening) -> None:
    host = run.persona(run.panel.framed.facilitator)
    briefing = await run.briefing(host.key)
    speech = await ask(
        run.client, facilitator_task(briefing.setting, host, briefing.memory, Speak(Part.COLD_OPEN, host.key))
    )
    async with run.commit() as (_, stored):
        await stored.append(OpeningDrafted(speech.text, step.researchers))


async def open_discussion(run: Run) -> None:
    host, draft = run.persona(run.panel.framed.facilitator), run.panel.all(OpeningDrafted)[-1]
    async with run.commit() as (_, stored):
        if stored.panel.dropped:
            await stored.post(Post(f"{wording.dropped(stored.panel, run.members)} The others go on."))
        await stored.say(Spoke(Part.COLD_OPEN, host.key, host.name, FACILITATOR, draft.text))


async def speak(run: Run, step: Speak) -> None:
    persona, briefing = run.persona(step.persona), await run.briefing(step.persona)
    is_researcher, ledger = step.part in RESEARCHERS_PARTS, Ledger(own_sources(run.panel, step.persona))
    toolbox = (await run.gather(ledger, TARGETED)).toolbox if is_researcher and step.round else None
    if is_researcher:
        task = researcher_task(briefing.setting, persona, briefing.memory, step, ledger, toolbox is not None)
    else:
        task = facilitator_task(briefing.setting, persona, briefing.memory, step)
    speech = await ask(run.client, task, toolbox)

    role = persona.role if is_researcher else FACILITATOR
    turn = Spoke(
        step.part, persona.key, persona.name, role, speech.text, speech.sources, step.round, len(run.panel.log)
    )
    async with run.commit() as (locked, stored):
        if step.part is Part.PAUSE:
            hint = wording.how_to_reply(
                locked.place, gate_of(stored.panel, locked.now)[0], locked.settings.pause_window, locked.now
            )
            await stored.say(turn, hint, milestone=Milestone.PAUSE)
        else:
            is_unsourced = step.part in (Part.TURN, Part.BRING_IN) and not own_sources(run.panel, persona.key)
            await stored.say(turn, *wording.small_print(turn, is_unsourced, speech.unverified))


async def close(run: Run, step: Close) -> None:
    host = run.persona(run.panel.framed.facilitator)
    briefing = await run.briefing(host.key)
    closing = await ask(run.client, closing_task(briefing.setting, host, briefing.memory, step.round))
    role, knew = ROLES[run.panel.mode or Mode.DECIDE], len(run.panel.log)
    turn = Spoke(
        Part.CLOSING, host.key, host.name, role, closing.text, round=step.round, knew=knew, outcome=closing.outcome
    )
    async with run.commit() as (locked, stored):
        await stored.say(turn, milestone=Milestone.CLOSING)
        if not run.panel.closing:
            await stored.post(Post(wording.INVITATION))
        channel, audience = locked.place.channel_key, locked.place.audience
        await locked.tx.records.add(
            channel, audience, stored.id, Record(stored.panel.question, closing.outcome, locked.now)
        )
        for persona, text in checkpoints(stored.panel).items():
            await locked.tx.records.add_checkpoint(channel, audience, stored.id, persona, text)
