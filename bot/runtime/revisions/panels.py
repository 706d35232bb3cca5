"""A panel's log, posts and exports, when its question, a reply or its context has changed.

Entries refer to each other by position, so they are rewritten in place. Turns that were posted stay.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast

from bot.config.errors import CommandError
from bot.conversation.envelopes import OUTGOING, ThreadRequest, wake
from bot.conversation.history import LONGEST_MESSAGE, said_of, shared_files
from bot.conversation.locked import LockedConversation
from bot.conversation.small_print import quote
from bot.files.attachments import blocks_in
from bot.files.documents import abridged
from bot.panel import wording
from bot.panel.mode import withdraw_mode_question
from bot.panel.opening import FILES, tell_asker
from bot.panel.request import LONGEST_QUESTION, read_request
from bot.panel.stored import StoredPanel, load_panel
from bot.ports.events import Command, Message, Person
from bot.ports.posts import Post
from bot.runtime.revisions.rewriting import DELETED, Revision, Rewriting
from bot.runtime.revisions.waiting import retyped
from panel_agents.log import (
    Asked,
    BallotOpened,
    Entry,
    FilesRead,
    Framed,
    Heard,
    Held,
    OpeningDrafted,
    Researched,
    Revised,
    Routed,
    Spoke,
    StancesShared,
    Understood,
    Weighed,
)
from panel_agents.panel import OPEN_PHASES, Panel, Phase
from panel_agents.pause import CHATTER, DAY

_EXPORT_WITHDRAWN = "A message changed before this file could be posted. Ask for it again."
_TO_THE_PANEL = "(to the panel)"  # begins an opening's draft
_POINT_WITHDRAWN = "The reply that this was about has since been changed or deleted."


async def revise_panels(rewriting: Rewriting, revision: Revision) -> list[Revision]:
    """Returns the openings that now read differently, since others may have overheard the question there."""
    tx, since, openings = rewriting.tx, revision.stored_since, []
    untraced = await tx.excerpts.untraced_panels(rewriting.channel, since) if revision.sent_at else []
    for id in dict.fromkeys([*await tx.revisions.panels_naming(rewriting.channel, revision.id, since), *untraced]):
        locked, stored = await _open(rewriting, id)
        log, asked = list(stored.panel.log), stored.panel.asked
        is_question = asked.message_id == revision.id or (id in untraced and asked.sent_at == revision.sent_at)
        if is_question:
            _revise_question(log, _question_in(locked, asked, revision.message), revision.message)
        if id in untraced:
            _revise_untraced_context(log, revision, is_question, is_in_thread=stored.row.origin != rewriting.channel)
        for read in stored.panel.all(FilesRead):
            is_by_an_app = revision.message is not None and revision.message.author.is_bot
            if read.message_id == revision.id and not is_by_an_app:  # it quotes that message
                _take_back(log, read.reply, is_deleted=False)
        must_void = log != stored.panel.log
        for position, reply in stored.panel.positions(Heard).items():
            if reply.message_id == revision.id:
                must_void |= _revise_reply(log, position, reply, revision.message)
        is_ended = not revision.message and (is_question or stored.row.opening == revision.id)
        await _store(rewriting, stored, log, must_void)
        if stored.row.opening and (now_asked := Panel(log).asked).question != asked.question:
            openings.append(Revision(stored.row.opening, _as_overheard(stored, now_asked), None))
            if await tx.tasks.waiting(stored.row.origin):
                await rewriting.void_calls(stored.row.origin)
        if is_ended:
            what = "question" if is_question else "opening"
            await _stop(rewriting, id, f"The panel is stopped, because its {what} was deleted.")
    return openings


async def revise_context(rewriting: Rewriting, id: int, change: Callable[[str], str], must_void: bool) -> None:
    _, stored = await _open(rewriting, id)
    log = [replace(e, context=change(e.context)) if isinstance(e, Framed) else e for e in stored.panel.log]
    await _store(rewriting, stored, log, must_void)


async def end_in_deleted_place(rewriting: Rewriting, id: int) -> None:
    locked, stored = await _open(rewriting, id)
    if stored.panel.phase in OPEN_PHASES:
        await tell_asker(locked, stored, "The panel has stopped. Its thread was deleted.")
    await _store(rewriting, stored, [_without_replies(entry) for entry in stored.panel.log], must_void=True)
    await _stop(rewriting, id)


def _as_overheard(stored: StoredPanel, asked: Asked) -> Message:
    """In history, an opening stands for its asker's words."""
    asker = Person(asked.asker.id, asked.asker.name)
    return Message(stored.row.opening, stored.place, asker, asked.sent_at, f"{_TO_THE_PANEL} {asked.question}")


def _without_replies(entry: Entry) -> Entry:
    if isinstance(entry, Heard):
        return replace(entry, text=DELETED, shown="", files="", mentioned=())
    if isinstance(entry, Weighed):
        return replace(entry, point=_POINT_WITHDRAWN)
    return Revised(at=entry.at) if _made_from(entry) else entry


def _made_from(entry: Entry) -> tuple[int, ...]:
    """The replies that an entry only restates or acts on."""
    if isinstance(entry, Routed):
        return ()
    return (entry.reply,) if hasattr(entry, "reply") else getattr(entry, "replies", ())


def _question_in(locked: LockedConversation, asked: Asked, message: Message | None) -> str:
    if not message:
        return DELETED
    question = message.whole_text.strip()
    if asked.about_at:
        has_preview = question.startswith(asked.question) and asked.question.startswith(message.text.strip())
        if has_preview or message.author.is_bot:  # an app may update its message for ever
            return asked.question
    else:
        command = retyped(locked, message)
        if not command or command.name != "voices":  # it answered "What should the panel discuss?"
            command = Command(message.id, message.place, message.author, message.at, "voices", message.text)
        with suppress(CommandError):  # its flags no longer matter, and its words must still replace the old ones
            question = read_request(command, locked.characters.cast.members()).question
    return abridged(question, LONGEST_QUESTION) or DELETED


def _revise_question(log: list[Entry], question: str, message: Message | None) -> None:
    """The new words stand in for the sharpened question too. Until someone has spoken, research starts over."""
    panel = Panel(list(log))
    is_changed, has_begun = question != panel.asked.question, panel.last(Spoke) is not None
    for position, entry in enumerate(log):
        if isinstance(entry, Asked):
            log[position] = replace(entry, question=question, files=_files_left(entry.files, message))
        elif is_changed and isinstance(entry, Framed):
            log[position] = replace(entry, question=question)
            if not has_begun and not panel.last(BallotOpened):  # they were framed for the old words
                log[position] = replace(entry, question=question, options=(), underdog="")
        elif is_changed and not has_begun and isinstance(entry, Researched | OpeningDrafted):
            log[position] = Revised(at=entry.at)


def _files_left(files: str, message: Message | None) -> str:
    names = {file.name for file in message.attachments} if message else set()
    left = tuple(file for file in FILES.load(files) if file.name in names) if files else ()
    return FILES.dump(left) if left else ""


def _revise_reply(log: list[Entry], position: int, old: Heard, message: Message | None) -> bool:
    """Whether anything was taken back."""
    text = message.text + shared_files(message) if message else DELETED
    shown, files = abridged(message.embedded, LONGEST_MESSAGE) if message else "", _files_left(old.files, message)
    stored = cast(Heard, log[position])  # `old` has the text of its files too
    log[position] = replace(stored, text=text, shown=shown, files=files, mentioned=old.mentioned if message else ())
    if (
        message
        and (message.text, files) == (old.text.partition("\n[shared the file ")[0], old.files)
        and stored.shown in shown
    ):
        return False  # a link has gained its preview
    _take_back(log, position, is_deleted=not message)
    return True


def _take_back(log: list[Entry], position: int, *, is_deleted: bool) -> None:
    """Removes what was made from a reply. A round that nobody has begun to answer is then planned again."""
    answered = {entry.round for entry in log if isinstance(entry, Spoke | StancesShared)}
    rounds = {at: entry for at, entry in enumerate(log) if isinstance(entry, Routed) and position in entry.replies}
    answered |= {at for at, routed in rounds.items() if routed.unrelated or routed.elsewhere or routed.work}  # by chat
    undone = {at for at, routed in rounds.items() if at not in answered and (routed.calls or routed.closes)}
    for at, entry in enumerate(log):
        is_outdated = position in _made_from(entry) and (is_deleted or not isinstance(entry, Held))
        if is_outdated and isinstance(entry, Understood) and entry.intent in CHATTER and rounds.keys() - undone:
            log[at] = replace(entry, point=None)  # chatter that was put aside must not come to count as a reply
        elif is_outdated or at in undone or getattr(entry, "round", None) in undone:
            log[at] = Revised(at=entry.at)
        elif isinstance(entry, Weighed) and entry.round in rounds and entry.point:
            log[at] = replace(entry, point=_POINT_WITHDRAWN)
    if is_deleted and rounds.keys() <= undone:
        log[position] = Revised(at=log[position].at)


def _revise_untraced_context(log: list[Entry], revision: Revision, is_question: bool, *, is_in_thread: bool) -> None:
    """Format 1 kept neither ids nor times in a context, so whatever could be the message goes."""
    message, asked = revision.message, Panel(log).asked
    age = asked.sent_at - (revision.sent_at or 0)
    for position, entry in enumerate(log):
        if not isinstance(entry, Framed):
            continue
        files = blocks_in(entry.context)
        talk = entry.context.partition(files[0][1])[0].removesuffix("\n\n") if files else entry.context
        if is_question:
            files = [
                (name, block) for name, block in files if message and name in (f.name for f in message.attachments)
            ]
        elif age > 0 and (age < DAY or is_in_thread):
            talk = _without(talk, said_of(message).block) if message else ""
        log[position] = replace(entry, context="\n\n".join(filter(None, [talk, *(block for _, block in files)])))


def _without(talk: str, edited: str) -> str:
    """The talk with an edited message in place of all that its author said."""
    label = edited.partition("\n")[0]
    blocks = [edited if block.startswith(label) else block for block in talk.split("\n\n")]
    return talk if edited in talk else "\n\n".join(dict.fromkeys(blocks))


async def _open(rewriting: Rewriting, id: int) -> tuple[LockedConversation, StoredPanel]:
    row = await rewriting.tx.panels.get(id)
    if row is None:
        raise LookupError(f"No panel {id}")
    locked = await rewriting.lock(row.conversation or row.origin)
    return locked, await load_panel(locked, row)


async def _store(rewriting: Rewriting, before: StoredPanel, log: Sequence[Entry], must_void: bool) -> None:
    pairs = enumerate(zip(before.panel.log, log, strict=True))
    changed = {position: (old, new) for position, (old, new) in pairs if new != old}
    if not changed:
        return
    rewriting.has_erased = True
    for position, (_, new) in changed.items():
        await rewriting.tx.revisions.rewrite_entry(before.id, position, new)
    locked, stored = await _open(rewriting, before.id)
    await stored.append(Revised())
    if any(isinstance(old, Asked | Heard) for old, _ in changed.values()):
        await _revise_posts(rewriting, stored, [pair for each in changed.values() for pair in _quotations(*each)])
    if wording.opening(stored.panel, ()) != wording.opening(before.panel, ()):
        await stored.refresh_opening()
    if must_void and (not before.row.finished or await rewriting.tx.tasks.waiting(locked.key)):
        await rewriting.void_calls(locked.key)
    elif not before.row.finished:
        await wake(rewriting.tx, locked.place, rewriting.now)


def _quotations(old: Entry, new: Entry) -> list[tuple[str, str]]:
    """How our own posts quote an entry's words, before and after."""
    if isinstance(old, Heard):
        return [(quote(old.text), quote(new.text if isinstance(new, Heard) else DELETED))]
    if isinstance(old, Asked) and isinstance(new, Asked):
        return [(quote(old.question), quote(new.question))]
    if isinstance(old, Framed) and isinstance(new, Framed):
        return [(f"** {old.question}", f"** {new.question}")]
    return []


async def _revise_posts(rewriting: Rewriting, stored: StoredPanel, quotations: list[tuple[str, str]]) -> None:
    outbox, quotations = rewriting.tx.outbox, [(old, new) for old, new in quotations if old and old != new]
    for key in dict.fromkeys([stored.row.origin, stored.place.key]):
        for row in await outbox.of_panel_or_with_files(key, stored.id):
            post = OUTGOING.load(row.payload)
            if isinstance(post, ThreadRequest):
                title = " ".join(stored.panel.asked.question.split())[: len(post.title)]
                await outbox.rewrite(row.id, OUTGOING.dump(replace(post, title=title)), "")
            elif post.files:
                emptied = replace(post, files=(), text=post.text if row.is_sent else _EXPORT_WITHDRAWN)
                await outbox.rewrite(row.id, OUTGOING.dump(emptied), row.draft)
            elif not post.speaker:
                text, draft = post.text, row.draft
                for old, new in quotations:
                    text = f"{text}\n\n".replace(f"{old}\n\n", f"{new}\n\n", 1).removesuffix("\n\n")
                if row.draft and row.draft.partition("\n")[2].startswith(f"> {_TO_THE_PANEL}"):
                    draft = said_of(_as_overheard(stored, stored.panel.asked)).block
                if (text, draft) != (post.text, row.draft):
                    shown_at = rewriting.now if text != post.text else None
                    await outbox.rewrite(row.id, OUTGOING.dump(replace(post, text=text)), draft, shown_at)


async def _stop(rewriting: Rewriting, id: int, notice: str = "") -> None:
    locked, stored = await _open(rewriting, id)
    if (phase := stored.panel.phase) is Phase.STOPPED:
        return
    await locked.tx.outbox.drop_unsent(locked.key, id)
    await stored.stop()
    if phase is Phase.ASKING:
        await withdraw_mode_question(locked)
    if notice and phase in OPEN_PHASES and stored.row.conversation:
        await locked.post(Post(notice))
    await rewriting.void_calls(locked.key)
