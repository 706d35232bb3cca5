"""What people can do to a decision, by a button or by typing `decisions 12 undo`."""

from dataclasses import replace

from bot.config.errors import CommandError
from bot.conversation import questions
from bot.conversation.locked import LockedConversation
from bot.conversation.small_print import quote
from bot.decisions import buttons, recording, wording
from bot.decisions.adopting import OwnChoice
from bot.decisions.card import show_card
from bot.decisions.details import Details, read_details, read_form
from bot.decisions.second_look import look_again
from bot.decisions.sharing import share
from bot.decisions.watch import keep_watching
from bot.ports.events import Command, Press, Request
from bot.ports.posts import Post
from panel_agents.transcript import listed, plain_name
from storage.subjects.decisions import Decision

WORDS = ("undo", "detach", "share", "unshare", "watch", "unwatch", "held", "changed", "again")
_WHILE_SUPERSEDED = ("undo", "detach", "unshare", "unwatch")
_USAGE = (
    f"After a decision's number, say one of: {', '.join(WORDS)}. Or add a detail: `why: …`, `dissent: …`, "
    "`reopen if …`, `revisit in March`, `revisit never`, `owner @Bo` or `supersedes 3`."
)


async def find_decision(locked: LockedConversation, number: int) -> Decision:
    decision = await locked.tx.decisions.get(locked.place.audience, number)
    if not decision:
        raise CommandError(f"There is no decision {number} here. It may have been undone; `decisions` lists them.")
    return decision


async def take_press(locked: LockedConversation, press: Press, question: int, number: int, choice: str) -> None:
    locked.access.require_panel_user(locked.place, press.author)
    decision = await find_decision(locked, number)
    if choice == buttons.ADD_DETAILS.value:
        await _amend(locked, press, decision, read_form(press.fields or {}, press.author, locked.now))
    elif choice.startswith(buttons.SUPERSEDES):
        await _amend(locked, press, decision, read_details(choice.replace("-", " "), press.author, (), locked.now))
    elif choice != buttons.EXPECTED.value:
        await _act(locked, press, decision, choice.removesuffix(questions.OPENS_FORM), question)
    if choice != buttons.WAS_CHANGED.value:  # which stays open until the new decision is in
        is_expected = choice == buttons.EXPECTED.value
        note = f"Expected, says {plain_name(press.author.name)}" if is_expected else questions.answered_by(press)
        await questions.settle(locked, question, note)


async def take_words(locked: LockedConversation, command: Command, number: int, words: str) -> None:
    decision = await find_decision(locked, number)
    if not words:
        await show_card(locked, command, decision, f"Decision {decision.id}{wording.subject(decision)}:")
        return
    locked.access.require_panel_user(locked.place, command.author)
    if (word := words.lower().rstrip(".!")) in WORDS:
        await _act(locked, command, decision, word)
        return
    details = read_details(words, command.author, command.mentioned, locked.now)
    if details.text:
        raise CommandError(" ".join(details.problems) or _USAGE)
    await _amend(locked, command, decision, details)


async def _amend(locked: LockedConversation, request: Request, decision: Decision, details: Details) -> None:
    if not decision.conversation:  # one that was recorded before reviews existed, and whose panel is gone
        decision = replace(decision, conversation=locked.key)
    decision = await recording.amend(locked, decision, details)
    await show_card(locked, request, decision, f"Decision {decision.id} now reads:", details.problems)


async def _act(locked: LockedConversation, request: Request, decision: Decision, word: str, question: int = 0) -> None:
    name, who = f"decision {decision.id}", plain_name(request.author.name)
    if decision.superseded_by and word not in _WHILE_SUPERSEDED:
        raise CommandError(f"Decision {decision.id} no longer stands: {decision.superseded_by} superseded it.")
    match word:
        case "undo":
            restored = [str(each.id) for each in await recording.undo(locked, decision)]
            again = f"\n\nDecision {listed(restored)} stands again." if restored else ""
            await locked.answer(request, Post(f"{who} took {name} off the record:\n{quote(decision.text)}{again}"))
        case "detach" if decision.panel:
            await show_card(locked, request, await recording.detach(locked, decision), f"Now {name} stands alone:")
        case "detach":
            raise CommandError(f"Decision {decision.id} already stands alone.")
        case "share":
            await share(locked, decision)
            heading = (
                f"{who} shared {name}. Other channels can find its question, choice, author and date, and no more:"
            )
            await show_card(locked, request, decision, heading)
        case "unshare":
            await locked.tx.decisions.unshare(decision.id)
            await show_card(locked, request, decision, f"Other channels no longer find {name}:")
        case "watch" | "unwatch":
            await locked.answer(request, Post(await _switch_watch(locked, decision, word == "watch")))
        case "held":
            held = replace(decision, outcome=wording.HELD, outcome_at=locked.now, second_look=0)
            await locked.tx.decisions.update(held)
            again = f"For another review, say `/greenroom decisions {decision.id} revisit in 6 months`."
            await locked.answer(request, Post(f"{who} says that {name} held up.", footer=again))
        case "changed":
            await OwnChoice(request.author.id, question, supersedes=decision.id).take(locked, request)
        case "again":
            await look_again(locked, request, decision)
        case _:
            raise CommandError(questions.TOO_LATE)


async def _switch_watch(locked: LockedConversation, decision: Decision, is_on: bool) -> str:
    if not await locked.tx.watches.of_decision(decision.id):
        raise CommandError(f"Decision {decision.id} has no cited code to watch.")
    if is_on and not locked.settings.watch_seconds:
        raise CommandError("Watching is off for this bot. Whoever runs it can set GREENROOM_WATCH_SECONDS.")
    await locked.tx.watches.switch(decision.id, is_on)
    if is_on:
        await keep_watching(locked, decision)
        return f"I am watching the code that decision {decision.id} rests on."
    return f"I have stopped watching decision {decision.id}. `/greenroom decisions {decision.id} watch` starts again."
