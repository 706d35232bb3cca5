"""Putting a decision on record, and changing what the record says."""

from dataclasses import replace

from bot.config.errors import CommandError
from bot.conversation import questions
from bot.conversation.envelopes import wake
from bot.conversation.locked import LockedConversation
from bot.decisions import wording
from bot.decisions.card import show_card
from bot.decisions.details import Details
from bot.decisions.reviews import schedule_review
from bot.decisions.watch import keep_watching, watch_citations
from bot.panel.stored import StoredPanel, load_panel, panel_meant
from bot.ports.events import Command, Request
from panel_agents.panel import Phase
from panel_agents.pause import holds_the_floor, is_fresh
from panel_agents.transcript import plain_name
from storage.subjects.decisions import Decision
from storage.subjects.fulltext import words_in


async def panel_here(locked: LockedConversation) -> int:
    """The panel that a decision made here belongs to, or 0."""
    try:
        return (await panel_meant(locked)).id
    except CommandError:
        return 0


async def record(
    locked: LockedConversation,
    request: Request,
    details: Details,
    panel: int,
    message_id: str = "",
    *,
    answers_panel: bool = False,
) -> None:
    """Always records. A detail that cannot be used is reported in the answer.

    `message_id` is where it was said. It `answers_panel` if it came by one of the panel's buttons.
    """
    tx, place = locked.tx, locked.place
    said_in = message_id or (request.message_id if isinstance(request, Command) else "")
    decision = Decision(
        "", details.text, locked.now, plain_name(request.author.name), locked.platforms.link(place, said_in)
    )
    decision = replace(
        decision,
        channel=place.channel_key,
        audience=place.audience,
        conversation=locked.key,
        author_id=request.author.id,
    )
    row, closing = await tx.panels.get(panel), await tx.records.closing_of(panel)
    stored = await load_panel(locked, row) if row else None
    if row and stored:
        link, conversation = decision.link or locked.link_to(row), row.conversation or locked.key
        decision = replace(decision, panel=panel, question=stored.panel.question, link=link, conversation=conversation)
    elif closing:  # retention has taken the panel, and left its closing
        decision = replace(decision, panel=panel, question=closing.question, link=decision.link or closing.link)
    elif earlier := await tx.decisions.get(place.audience, details.supersedes):
        decision = replace(decision, question=earlier.question)
    if closing and words_in(closing.text.lower()) == words_in(details.text.lower()):  # the advice, typed out
        decision = replace(decision, why=closing.why, dissent=closing.dissent, reopen=closing.reopen)
    decision = replace(decision, id=await tx.decisions.add(decision))
    if stored:
        await watch_citations(locked, decision, stored.panel)
    if answers_panel or (stored and _is_the_subject(locked, stored)):
        for reopened in await tx.decisions.reopened_by(decision.panel):
            await supersede(locked, reopened, decision)
    decision = await amend(locked, decision, details)
    await refresh_opening(locked, decision.panel)
    where = f", on the panel{wording.subject(decision)}" if decision.panel else ". It stands alone, with no panel"
    await show_card(locked, request, decision, f"Recorded as decision {decision.id}{where}:", details.problems)


def _is_the_subject(locked: LockedConversation, stored: StoredPanel) -> bool:
    """Whether what is decided here is about this panel. A thread keeps to it, but a channel or a DM moves on."""
    panel = stored.panel
    if stored.row.conversation != locked.key or panel.phase is Phase.STOPPED:
        return False
    return bool(locked.place.thread) or holds_the_floor(panel, locked.now) or is_fresh(panel, locked.now)


async def amend(locked: LockedConversation, decision: Decision, details: Details) -> Decision:
    """Leaves as it is whatever was not said. What cannot be done is added to the details' problems."""
    decision = replace(
        decision,
        why=details.why or decision.why,
        dissent=details.dissent or decision.dissent,
        reopen=details.reopen or decision.reopen,
    )
    if details.owner:
        decision = replace(decision, owner=plain_name(details.owner.name), owner_id=details.owner.id)
    if details.review_at is not None:
        decision = replace(decision, review_at=details.review_at, outcome="" if details.review_at else decision.outcome)
        await schedule_review(locked, decision)
    await locked.tx.decisions.update(decision)
    if details.supersedes:
        earlier = await locked.tx.decisions.get(decision.audience, details.supersedes)
        if not earlier or earlier.id >= decision.id:
            details.problems.append(f"There is no earlier decision {details.supersedes} here. `decisions` lists them.")
        elif earlier.superseded_by not in (0, decision.id):
            details.problems.append(f"Decision {earlier.id} is already superseded, by {earlier.superseded_by}.")
        else:
            # A person has said so, and `detach` takes back only what a second look did.
            await locked.tx.decisions.update(replace(earlier, second_look=0))
            await supersede(locked, earlier, decision)
    return decision


async def supersede(locked: LockedConversation, earlier: Decision, later: Decision) -> None:
    await locked.tx.decisions.supersede(earlier.id, later.id)
    await refresh_opening(locked, earlier.panel)


async def undo(locked: LockedConversation, decision: Decision) -> list[Decision]:
    """Returns those that stand again."""
    replaced = await locked.tx.decisions.superseded_by(decision.id)
    await locked.tx.decisions.remove(decision)
    restored = [] if decision.superseded_by else replaced
    for each in restored:
        await _stand_again(locked, each)
    await refresh_opening(locked, decision.panel)
    return restored


async def detach(locked: LockedConversation, decision: Decision) -> Decision:
    """It keeps nothing of the panel: neither its question, nor its citations, nor a link that leads there."""
    tx = locked.tx
    row = await tx.panels.get(decision.panel)
    link = "" if row and decision.link == locked.link_to(row) else decision.link
    alone = replace(decision, panel=0, question="", link=link, conversation=locked.key)
    await tx.decisions.update(alone)
    await tx.watches.remove(decision.id)
    for earlier in await tx.decisions.superseded_by(decision.id):
        if earlier.second_look == decision.panel:
            await _stand_again(locked, earlier)
    if copy := await tx.decisions.shared_copy(decision.id):
        await tx.decisions.update(replace(copy, question="", link=link))
    await schedule_review(locked, alone)
    await refresh_opening(locked, decision.panel)
    return alone


async def follow_up_in_channel(locked: LockedConversation, decisions: list[Decision]) -> None:
    """Moves their reviews and notices out of a thread that is gone."""
    for decision in decisions:
        await _resume(locked, replace(decision, conversation=locked.place.channel_key))


async def ask_in_channel(locked: LockedConversation, question: int) -> None:
    """For a review or a notice that found its thread gone. Not every platform says when a thread is deleted."""
    place, post = locked.place, await locked.outgoing(questions.post_name(question))
    if not place.thread or place.private:
        return
    await wake(locked.tx, place.parent, locked.now)
    await follow_up_in_channel(locked, await locked.tx.decisions.followed_in(place.audience, locked.key))
    if post and not post.asked_by:  # a card answered someone in the thread, and is of no use elsewhere
        await questions.move(locked, question, place.channel_key)


async def _stand_again(locked: LockedConversation, decision: Decision) -> None:
    if decision.outcome == wording.CHANGED:  # into the decision that is being taken back
        was_asked = 0 < decision.review_at <= decision.outcome_at
        decision = replace(decision, outcome=wording.ASKED if was_asked else "")
    await locked.tx.decisions.supersede(decision.id, 0)
    await _resume(locked, replace(decision, superseded_by=0))
    await refresh_opening(locked, decision.panel)


async def _resume(locked: LockedConversation, decision: Decision) -> None:
    await locked.tx.decisions.update(decision)
    await schedule_review(locked, decision)
    await keep_watching(locked, decision)


async def refresh_opening(locked: LockedConversation, panel: int) -> None:
    if row := await locked.tx.panels.get(panel):
        await (await load_panel(locked, row)).refresh_opening()
