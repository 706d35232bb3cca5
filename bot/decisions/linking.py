"""A slash command or a form leaves no message to link to, so such a decision links to its card once that is posted."""

from dataclasses import dataclass, replace
from typing import Literal

from bot.conversation.jobs import Job
from bot.conversation.locked import LockedConversation
from bot.conversation.questions import post_name
from bot.conversation.tasks import finish, schedule
from bot.decisions.scheduling import Unattended
from storage.subjects.decisions import Decision

_SECONDS_TO_POST = 10


@dataclass(frozen=True)
class LinkToCard(Unattended):
    decision: int
    card: int  # the id of its question
    kind: Literal["link decision"] = "link decision"

    async def run(self, job: Job, id: int) -> None:
        async with job.commit() as locked:
            await finish(locked, id)
            decisions, row = locked.tx.decisions, await locked.tx.outbox.named(post_name(self.card))
            decision = await decisions.get(locked.place.audience, self.decision)
            if not (row and decision):
                return
            if row.message_ids:
                link = locked.platforms.link(locked.place, row.message_ids[0])
                for each in filter(None, [decision, await decisions.shared_copy(decision.id)]):
                    await decisions.update(replace(each, link=link))
            elif row.state in ("new", "sending"):
                await link_to_card(locked, decision, self.card)


async def link_to_card(locked: LockedConversation, decision: Decision, card: int) -> None:
    has_links = bool(locked.platforms.link(locked.place, "0"))
    if has_links and not decision.link:
        await schedule(locked, f"link:{decision.id}", LinkToCard(decision.id, card), locked.now + _SECONDS_TO_POST)
