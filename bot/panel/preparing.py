"""The steps before anyone speaks: framing, the choice of mode, the setup, and research."""

import asyncio
import html
import re
from dataclasses import replace

from bot.calls.tool_loop import ask, converse, request_for
from bot.calls.toolbox import RESEARCH, fenced
from bot.config.errors import StepError
from bot.conversation import questions
from bot.conversation.history import as_text
from bot.files.attachments import Material, read_attachments
from bot.panel import wording
from bot.panel.mode import RECOMMENDATION, SPACE_MAP, ModeQuestion
from bot.panel.opening import FILES
from bot.panel.step import Briefing, Run
from bot.ports.evidence import EvidenceError
from bot.ports.posts import Post
from bot.tools.passages import find_passages
from bot.tools.repository import RepositoryTools
from panel_agents.citations import Ledger
from panel_agents.log import Announced, ModeAsked, Source
from panel_agents.personas import Persona
from panel_agents.seating import SeatingError
from panel_agents.steps import Research
from panel_agents.tasks.framing import framing_task
from panel_agents.tasks.research import research_task, web_task

WEB_SEARCHES = 3
ATTACHED_CHARS = 60_000
_ATTACHMENT_NAME = re.compile(r'^<attachment name="([^"\n]+)">$', re.M)


async def frame(run: Run) -> None:
    briefing = await run.briefing()
    refreshing = asyncio.create_task(_refresh(run, briefing.repository))
    try:
        talk, material = await asyncio.gather(_talk_before(run, briefing), _attached(run, briefing))
        context = "\n\n".join(filter(None, [talk, material.text]))
        framed = await ask(run.client, framing_task(briefing.setting, briefing.memory, context))
        problems = [*material.problems, *await refreshing]
    except SeatingError as error:
        raise StepError(str(error)) from None
    finally:
        refreshing.cancel()
    async with run.commit() as (_, stored):
        await stored.append(framed)
        if problems:
            await stored.post(Post("\n".join(problems)))


async def ask_mode(run: Run) -> None:
    async with run.commit() as (locked, stored):
        await stored.append(ModeAsked())
        choices = (RECOMMENDATION, SPACE_MAP)
        await questions.ask(locked, ModeQuestion(stored.id), Post(wording.MODE_QUESTION), choices)


async def announce(run: Run) -> None:
    async with run.commit() as (_, stored):
        await stored.post(Post(wording.setup(stored.panel, run.members), footer=run.job.profile.label))
        await stored.append(Announced())


async def research(run: Run, step: Research) -> None:
    persona, briefing = run.persona(step.persona), await run.briefing(step.persona)
    ledger = Ledger(_attached_sources(run.panel.framed.context))
    if not run.job.profile.tools:
        material = await _passages(run, briefing, persona, ledger)
    else:
        material = await _search_web(run, briefing, persona, ledger) if run.job.settings.web_search else ""
    gathered = await run.gather(ledger, RESEARCH)
    toolbox, material = gathered.toolbox, "\n\n".join(filter(None, [material and fenced(material), gathered.material]))
    task = research_task(briefing.setting, persona, briefing.memory, ledger, material, bool(toolbox))
    findings = await ask(run.client, task, toolbox)
    async with run.commit() as (_, stored):
        await stored.append(findings)


async def give_up(run: Run) -> None:
    async with run.commit() as (_, stored):
        await stored.fail(f"{wording.dropped(stored.panel, run.members)} A panel needs two researchers.")


async def _talk_before(run: Run, briefing: Briefing) -> str:
    """From where the question was asked, which for a panel with a thread of its own is the channel."""
    place = run.job.place if run.row.origin == run.job.place.key else run.job.place.parent
    async with run.job.database.reading() as tx:
        origin = await tx.conversations.get(run.row.origin)
    asked_at = run.panel.asked.sent_at
    talk = await run.job.history.recent(place, asked_at, origin.reset_at if origin else 0, before=run.row.opening)
    return as_text([said for said in talk if said.panel != run.row.id], briefing.setting.fit(12_000, 500))


async def _attached(run: Run, briefing: Briefing) -> Material:
    if not run.panel.asked.files:
        return Material()
    chat = await run.job.platforms.chat(run.job.place)
    material = await read_attachments(chat, FILES.load(run.panel.asked.files), sees_images=False)
    limit = briefing.setting.fit(ATTACHED_CHARS, 3000)
    if len(material.text) > limit:
        problem = (
            f"The attached files are left out: a panel reads up to {limit:,} characters. Attach only what matters."
        )
        return Material(problems=(*material.problems, problem))
    return material


def _attached_sources(context: str) -> list[Source]:
    """The files that came with the question and could be read. Every researcher is shown them whole."""
    return [Source(name, name) for name in map(html.unescape, _ATTACHMENT_NAME.findall(context))]


async def _refresh(run: Run, repository: str) -> list[str]:
    try:
        if repository:
            await run.job.repositories.evidence.open(repository, refresh=True)
    except EvidenceError as error:
        return [f"{error} The panel goes on without the repository."]
    return []


async def _passages(run: Run, briefing: Briefing, persona: Persona, ledger: Ledger) -> str:
    if not briefing.repository:
        return ""
    seats = [seat.persona for seat in run.panel.framed.seats]
    tools = RepositoryTools(run.job.repositories.evidence, briefing.repository, ledger)
    try:
        return await find_passages(tools, run.panel.question, persona.starts_from, seats.index(persona.key), len(seats))
    except EvidenceError:
        return ""  # the team was told when the panel was framed


async def _search_web(run: Run, briefing: Briefing, persona: Persona, ledger: Ledger) -> str:
    task = web_task(briefing.setting, persona, briefing.memory)
    try:
        reply = await converse(run.client, task.name, replace(request_for(task), web_searches=WEB_SEARCHES))
    except StepError:
        return "The web could not be searched."
    for page in reply.pages:
        ledger.saw(Source(page.url, page.title or page.url, page.url))
    return "\n".join([reply.text, "Pages opened:", *(page.url for page in reply.pages)])
