"""The steps that nobody sees: auditing an answer, and writing a memo."""

from bot.calls.asking import ask
from bot.panel.file import PanelFile
from bot.panel.run import Run
from panel_agents.log import Remembered
from panel_agents.memory import Memo
from panel_agents.steps import Audit, Remember
from panel_agents.tasks.judging import audit_task
from panel_agents.tasks.memo import memo_task
from storage.memos import FiledMemo


async def audit(run: Run, step: Audit) -> None:
    audited = await ask(run.line, audit_task((await run.briefing()).setting, step.round, step.persona))
    async with run.commit() as (_, file):
        await file.append(audited)


async def remember(run: Run, step: Remember) -> None:
    persona, briefing = run.persona(step.persona), await run.briefing(step.persona)
    memo = await ask(run.line, memo_task(briefing.setting, persona, briefing.memory, step.round))
    async with run.commit() as (_, file):
        await file_memo(file, step, memo)


async def file_memo(file: PanelFile, step: Remember, memo: Memo) -> None:
    await file.tx.memos.append(
        file.place.channel_key, file.id, FiledMemo(file.place.audience, step.persona, memo, file.now)
    )
    await file.append(Remembered(step.round, step.persona))
