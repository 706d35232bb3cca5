"""Turns a planned step into work: who pays for it, what runs, and what its failure means."""

from collections.abc import Awaitable

from bot.calls.budget import Payer
from bot.conversation.jobs import Job, Work
from bot.conversation.locked import LockedConversation
from bot.panel import ballot, files, listening, preparing, reflecting, talking
from bot.panel.seat_models import job_for
from bot.panel.step import Run, panel_that_wants
from bot.panel.stored import StoredPanel
from panel_agents import steps
from panel_agents.log import Audited, FinalStance, OpeningDrafted, ResearchFailed, Routed, Translated
from panel_agents.panel import Panel
from panel_agents.tasks.memo import unwritten_memo


def work_for(stored: StoredPanel, step: steps.Step) -> Work:
    row, panel, place = stored.row, stored.panel, stored.place

    async def run(job: Job) -> None:
        await _perform(Run(await job_for(job, panel, row.id, step), row, panel, step), step)

    async def fail(locked: LockedConversation, cause: str) -> None:
        await _fail(await panel_that_wants(locked, row, step), step, cause)

    payer = Payer.of(place, _who_pays(panel, step), row.id)
    return Work(f"panel {row.id} {step}", payer, run, fail)


def _who_pays(panel: Panel, step: steps.Step) -> str:
    """The asker pays up to the first closing. After it, whoever spoke up."""
    routed = panel.last(Routed)
    positions = step.replies if isinstance(step, steps.Understand) else routed.replies if routed else ()
    replies = panel.replies_at(positions)
    return replies[-1].author.id if panel.closing and replies else panel.asked.asker.id


def _perform(run: Run, step: steps.Step) -> Awaitable[None]:
    match step:
        case steps.Frame():
            return preparing.frame(run)
        case steps.Translate():
            return preparing.translate(run)
        case steps.AskMode():
            return preparing.ask_mode(run)
        case steps.Announce():
            return preparing.announce(run)
        case steps.OpenBallot():
            return ballot.open_ballot(run)
        case steps.CloseBallot():
            return ballot.close_ballot(run)
        case steps.Research():
            return preparing.research(run, step)
        case steps.GiveUp():
            return preparing.give_up(run)
        case steps.DraftOpening():
            return talking.draft_opening(run, step)
        case steps.Open():
            return talking.open_discussion(run)
        case steps.Speak():
            return talking.speak(run, step)
        case steps.ShareFindings():
            return talking.share_findings(run)
        case steps.TakeStance():
            return talking.take_stance(run, step)
        case steps.ShareStances():
            return talking.share_stances(run, step)
        case steps.Close():
            return talking.close(run, step)
        case steps.ReadFiles():
            return files.read_files(run, step)
        case steps.Understand():
            return listening.understand(run, step)
        case steps.Hold():
            return listening.hold(run, step)
        case steps.Remind():
            return listening.remind(run)
        case steps.Route():
            return listening.route(run, step)
        case steps.Reopen():
            return listening.reopen(run, step)
        case steps.Weigh():
            return listening.weigh(run, step)
        case steps.Audit():
            return reflecting.audit(run, step)
        case steps.Remember():
            return reflecting.remember(run, step)


async def _fail(stored: StoredPanel, step: steps.Step, cause: str) -> None:
    match step:
        case steps.Research():
            await stored.append(ResearchFailed(step.persona, cause))
        case steps.Translate():
            await stored.append(Translated({}))
        case steps.TakeStance():
            await stored.append(FinalStance(step.round, step.persona, stored.panel.said_by(step.persona)[0].name))
        case steps.DraftOpening(early=True):
            await stored.append(OpeningDrafted("", step.researchers))
        case steps.Audit():
            await stored.append(Audited(step.round, step.persona, changed=False))
        case steps.Remember():
            await reflecting.save_memo(stored, step, unwritten_memo(stored.panel, step.persona, step.round, cause))
        case _:
            await stored.fail(cause)
