"""`advance`: the only thing that moves a conversation.

It consumes the inbox, works out from the stored state what should be running, and makes it so, until nothing is left.
It can be stopped at any point and run again. It never waits on a model before it looks at the inbox again.
"""

import asyncio
import logging
from dataclasses import dataclass

from bot import logs
from bot.catch_up import try_catching_up
from bot.chat.errands import errand_work
from bot.desk import Desk, Logs, open_desk
from bot.dispatch import UnhandledEventError, consume_inbox, give_up_on
from bot.errors import UNEXPECTED, CommandError, StepError
from bot.jobs import Job, SupersededError, Work
from bot.panel.work import panel_work
from bot.services import Services
from panel_agents.flow import plan
from storage.sql import StorageError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Agenda:
    work: list[Work]
    due: float | None
    gathering: bool


class Engine:
    def __init__(self, services: Services) -> None:
        self._services = services
        self.draining = False  # finish what is running, and start nothing

    async def advance(self, key: str, nudge: asyncio.Event) -> None:
        """`nudge` is set whenever the conversation is woken while this runs."""
        logs.conversation.set(key)
        running: dict[tuple[int, str], asyncio.Task[None]] = {}
        panel_logs: Logs = {}
        try:
            while True:
                nudge.clear()
                for name in [name for name, task in running.items() if task.done()]:
                    running.pop(name).result()
                desk, agenda = await self._survey(key, panel_logs)
                epoch = desk.conversation.epoch
                wanted = {(epoch, work.key): work for work in agenda.work}
                await _cancel([running.pop(name) for name in running.keys() - wanted])
                for name, work in wanted.items():
                    if name not in running and not self.draining:
                        running[name] = asyncio.create_task(
                            self._perform(Job(desk.services, desk.place, epoch, work, panel_logs), work)
                        )
                        running[name].add_done_callback(lambda _: nudge.set())
                if running:
                    await _wait(nudge, None if agenda.due is None else agenda.due - self._services.clock())
                elif self.draining or not nudge.is_set():
                    return
        finally:
            await _cancel(list(running.values()))

    async def take_in(self, key: str) -> None:
        """Consumes the inbox from outside `advance`, for what must act on arrival wherever that is running."""
        try:
            async with open_desk(self._services, key) as desk:
                await consume_inbox(desk)
        except UnhandledEventError:
            return  # `advance` meets the same event, and deals with it

    async def _survey(self, key: str, panel_logs: Logs) -> tuple[Desk, _Agenda]:
        may_catch_up = True
        while True:
            try:
                async with open_desk(self._services, key, panel_logs) as desk:
                    if not (may_catch_up and desk.conversation.behind_since):
                        await consume_inbox(desk)
                        agenda = await _agenda(desk)
                        if not agenda.work:
                            await desk.tx.replies.clear(key)
                            await desk.tx.conversations.rest(key, agenda.due, agenda.gathering)
                        return desk, agenda
            except UnhandledEventError as unhandled:
                log.error("An event could not be handled", exc_info=unhandled.__cause__)
                async with open_desk(self._services, key) as desk:
                    await give_up_on(desk, unhandled)
            else:
                may_catch_up = False
                await try_catching_up(self._services, key)

    async def _perform(self, job: Job, work: Work) -> None:
        try:
            await work.run(job)
        except SupersededError:
            return
        except StorageError:
            raise
        except (StepError, CommandError) as error:
            log.warning("%s failed: %s", work.key, error)
            await _record_failure(job, work, str(error))
        except Exception:
            log.exception("%s failed", work.key)
            await _record_failure(job, work, UNEXPECTED)


async def _agenda(desk: Desk) -> _Agenda:
    work, due, gathering = await errand_work(desk), None, False
    for file in await desk.panel_files():
        planned = plan(file.panel, desk.now, desk.settings.pause_window)
        work += [panel_work(file, step) for step in planned.steps]
        if planned.due is not None:
            due, gathering = planned.due, planned.gathering
    return _Agenda(work, due, gathering)


async def _record_failure(job: Job, work: Work, cause: str) -> None:
    try:
        async with job.commit() as desk:
            await desk.tx.replies.clear(desk.key, work.key)
            await work.fail(desk, cause)
    except SupersededError:
        return


async def _wait(nudge: asyncio.Event, seconds: float | None) -> None:
    try:
        async with asyncio.timeout(seconds):
            await nudge.wait()
    except TimeoutError:
        return


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
