"""Queued tasks: work outside a panel's own steps.

Those with no due time run one at a time, in order. A scheduled one runs beside them once it is due, and until then
is only a row.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

from bot.calls.budget import Payer
from bot.conversation.jobs import Job, SupersededError, Work
from bot.conversation.locked import LockedConversation


class QueuedTask(ABC):
    """A frozen dataclass with a `kind` field, entered in `bot/registry.py`. It is stored, so only add to it."""

    is_stoppable: ClassVar[bool] = False

    @property
    @abstractmethod
    def asker(self) -> str:
        """The id of the person who pays for its calls."""

    @abstractmethod
    async def run(self, job: Job, id: int) -> None:
        """May be run again after a crash, until it has called `finish` in the commit of its result."""

    @abstractmethod
    async def fail(self, locked: LockedConversation, id: int, cause: str) -> None:
        """Must take the task out of the queue."""

    async def stop(self, locked: LockedConversation, id: int) -> None:
        await finish(locked, id)


async def queue(locked: LockedConversation, queued: QueuedTask) -> None:
    await locked.tx.tasks.add(locked.key, locked.registry.tasks.dump(queued))


async def schedule(locked: LockedConversation, name: str, queued: QueuedTask, due_at: float) -> None:
    """Replaces this conversation's task of the same name."""
    await locked.tx.tasks.schedule(locked.key, name, locked.registry.tasks.dump(queued), due_at)


async def finish(locked: LockedConversation, id: int) -> None:
    if not await locked.tx.tasks.remove(id):
        raise SupersededError


async def waiting(locked: LockedConversation) -> list[tuple[int, QueuedTask]]:
    return [(id, locked.registry.tasks.load(payload)) for id, payload in await locked.tx.tasks.waiting(locked.key)]


async def queued_work(locked: LockedConversation) -> tuple[list[Work], float | None]:
    """What should be running now, and when the next scheduled task is due."""
    ready, due = (await locked.tx.tasks.waiting(locked.key))[:1], None
    if scheduled := await locked.tx.tasks.next_scheduled(locked.key):
        if scheduled[2] <= locked.now:
            ready.append(scheduled[:2])
        else:
            due = scheduled[2]
    return [_work(locked, id, locked.registry.tasks.load(payload)) for id, payload in ready], due


def _work(locked: LockedConversation, id: int, queued: QueuedTask) -> Work:
    return Work(
        f"errand {id}",  # kept replies are stored under this key
        Payer.of(locked.place, queued.asker),
        lambda job: queued.run(job, id),
        lambda locked, cause: queued.fail(locked, id, cause),
    )
