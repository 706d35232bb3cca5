"""Sharing a decision with the workspace. What other channels search is a copy that holds only what may travel."""

from contextlib import suppress

from bot.config.errors import CommandError
from bot.conversation.jobs import Job
from bot.conversation.locked import LockedConversation
from bot.ports.chat import Chat, ChatError
from bot.ports.events import Place
from panel_agents.transcript import plain_name
from storage.subjects.decisions import Decision

MOST_SHARED_FOUND = 5


async def share(locked: LockedConversation, decision: Decision) -> None:
    if not locked.place.workspace:
        raise CommandError("This conversation belongs to no server or workspace, so there is nobody to share with.")
    if not await locked.tx.decisions.shared_copy(decision.id):
        await locked.tx.decisions.add(
            Decision(
                *(decision.question, decision.text, decision.at, decision.author, decision.link),
                channel=decision.channel,
                audience=locked.place.workspace_key,
                conversation=decision.audience,
                copy_of=decision.id,
            )
        )


def from_elsewhere(place: Place, copies: list[Decision]) -> list[Decision]:
    return [copy for copy in copies if copy.conversation != place.audience][:MOST_SHARED_FOUND]


async def showable(job: Job, copies: list[Decision]) -> list[tuple[Decision, str]]:
    """Each with its channel's name. None is shown unless the platform says that no other organisation is here."""
    if not copies or await job.platforms.may_have_outsiders(job.place):
        return []
    chat = await job.platforms.chat(job.place)
    names = {channel: await _name(chat, channel) for channel in {copy.channel for copy in copies}}
    return [(copy, names[copy.channel]) for copy in copies]


async def _name(chat: Chat, channel: str) -> str:
    platform, workspace, id = channel.split("/", 2)
    with suppress(ChatError):
        if hasattr(chat, "name_of") and (name := await chat.name_of(Place(platform, workspace, id))):
            return f"#{plain_name(name)}"
    return "another conversation"
