"""Messages that are still held whole: in the inbox, in a queued task, or behind a question that the bot asked."""

from dataclasses import fields, replace
from typing import Any

from bot.config.errors import CommandError
from bot.conversation import questions
from bot.conversation.address import Address
from bot.conversation.envelopes import INCOMING, Consumer
from bot.conversation.history import version_of
from bot.conversation.locked import LockedConversation
from bot.panel.request import PanelRequest, read_request
from bot.ports.events import Command, Message
from bot.runtime.revisions.rewriting import Revision, Rewriting


async def revise_waiting(rewriting: Rewriting, revision: Revision) -> None:
    tx = rewriting.tx
    for table in ("inbox", "errands", "questions"):
        for id, key, payload in await tx.revisions.waiting(table, rewriting.channel, revision.id):
            locked = await rewriting.lock(key)
            codec: Any = {"inbox": INCOMING, "errands": locked.registry.tasks}.get(table, locked.registry.questions)
            old = codec.load(payload)
            new = _revised(locked, old, revision)
            if new == old:
                continue
            rewriting.has_erased = True
            may_be_running = table == "errands" and id not in dict((await tx.tasks.waiting(key))[1:])
            if new:
                await tx.revisions.rewrite_waiting(table, id, codec.dump(new))
            elif table == "inbox":
                await tx.inbox.consume(id, Consumer.REFUSED)
            elif table == "errands":
                await old.stop(locked, id)
            else:
                await questions.settle(locked, id, "Withdrawn")
            if may_be_running and not (new and _gained_only_a_preview(old, new)):
                await rewriting.void_calls(key)


def retyped(locked: LockedConversation, message: Message) -> Command | None:
    """The command that an edited message now makes."""
    return locked.registry.commands.typed_in(message, Address(to_us=True), locked.repositories.names)


def _revised(locked: LockedConversation, value: Any, revision: Revision) -> Any:
    """An event, task or question as it should now be. None if it cannot go on without the message."""
    if isinstance(value, Message):
        # A reply that was passed to a panel's thread keeps the place where it was said.
        return value if value.id != revision.id else revision.message and replace(revision.message, place=value.place)
    if isinstance(value, Command) and value.message_id == revision.id:
        command = revision.message and retyped(locked, revision.message)
        if not command or command.name != value.name:
            return None
        return replace(value, text=command.text, mentioned=command.mentioned, attachments=command.attachments)
    held = {field.name: getattr(value, field.name) for field in fields(value)}
    changes = {
        name: new
        for name, old in held.items()
        if isinstance(old, Message | Command) and (new := _revised(locked, old, revision)) != old
    }
    if None in changes.values():
        return None
    if (command := changes.get("command")) and isinstance(held.get("request"), PanelRequest):
        try:
            changes["request"] = read_request(command, locked.characters.cast.members())
        except CommandError:
            return None
    return replace(value, **changes) if changes else value


def _gained_only_a_preview(old: Any, new: Any) -> bool:
    before, after = getattr(old, "message", None), getattr(new, "message", None)
    if not (isinstance(before, Message) and isinstance(after, Message)):
        return False
    return version_of(before) == version_of(after) and before.embedded in after.embedded
