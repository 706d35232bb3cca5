"""A decision as one message, with the buttons that apply to it."""

from collections.abc import Sequence

from bot.conversation import questions
from bot.conversation.locked import LockedConversation
from bot.conversation.small_print import linked, quote
from bot.decisions import buttons, wording
from bot.decisions.dates import spelt_out
from bot.decisions.linking import link_to_card
from bot.ports.events import Request
from bot.ports.posts import Button, Post
from panel_agents.memory import day_of
from panel_agents.transcript import clipped, listed, one_line
from storage.subjects.decisions import Decision

_DETAIL_CHARS = 400


async def show_card(
    locked: LockedConversation, request: Request, decision: Decision, heading: str, problems: Sequence[str] = ()
) -> None:
    tx = locked.tx
    is_shared = await tx.decisions.shared_copy(decision.id) is not None
    replaced = await tx.decisions.superseded_by(decision.id)
    grounds = wording.grounds(decision).items()
    lines = [f"**{label}:** {clipped(one_line(text), _DETAIL_CHARS)}" for label, text in grounds]
    if decision.owner:
        lines.append(f"**Owner:** {decision.owner}")
    if decision.outcome or decision.review_at:
        lines.append(f"**Review:** {wording.outcome(decision) or spelt_out(decision.review_at)}")
    if replaced:
        lines.append(f"**Supersedes** decision {listed([str(each.id) for each in replaced])}")
    if decision.superseded_by:
        lines.append(f"**Superseded** by decision {decision.superseded_by}")
    choices = [buttons.UNDO]
    if decision.panel and not locked.place.thread:
        choices.append(buttons.DETACH)
    if not decision.superseded_by:
        if not replaced and (earlier := await _may_supersede(locked, decision)):
            lines.append(f"Decision {earlier.id} still stands: “{clipped(one_line(earlier.text), 150)}”")
            choices.append(Button(f"This replaces {earlier.id}", f"{buttons.SUPERSEDES}{earlier.id}"))
        if locked.traits.has_forms:
            choices.append(buttons.ADD_DETAILS)
        if is_shared or (locked.place.workspace and not locked.place.direct):
            choices.append(buttons.UNSHARE if is_shared else buttons.SHARE)
    small_print = [
        linked(f"Decided by {decision.author}, {day_of(decision.at)}", "open", decision.link),
        await _watching(locked, decision),
        "Shared" if is_shared else "",
    ]
    text = "\n\n".join(filter(None, [f"{heading}\n{quote(decision.text)}", "\n".join(lines), *problems]))
    post = Post(text, footer=" · ".join(filter(None, small_print)), may_be_quoted=True)
    id, post = await questions.attach(locked, buttons.DecisionQuestion(decision.id), post, tuple(choices))
    await locked.answer(request, post, name=questions.post_name(id))
    await link_to_card(locked, decision, id)


async def _may_supersede(locked: LockedConversation, decision: Decision) -> Decision | None:
    """An earlier one on the same matter. Two can stand side by side, so only a person may say that one is over."""
    records = locked.tx.records
    candidates = [
        *await locked.tx.decisions.reopened_by(decision.panel),
        *reversed(await records.of_panel(decision.panel)),
        *await records.decided_before(decision.audience, 0, decision.question or decision.text, decision.id),
    ]
    id = next((each.id for each in candidates if each.author and not each.superseded_by and each.id < decision.id), 0)
    return await locked.tx.decisions.get(decision.audience, id)


async def _watching(locked: LockedConversation, decision: Decision) -> str:
    watches = await locked.tx.watches.of_decision(decision.id)
    if not watches or decision.superseded_by or not locked.settings.watch_seconds:
        return ""
    if not any(watch.is_on for watch in watches):
        return "Not watched"
    changed = sum(bool(watch.change) for watch in watches)
    lost = sum(not watch.change and watch.anchor != watch.seen for watch in watches)
    counts = {"watched": len(watches) - changed - lost, "changed": changed, "lost from sight": lost}
    return "Cited code: " + ", ".join(f"{count} {state}" for state, count in counts.items() if count)
