"""What `doctor --live` needs of a platform beyond `Chat`: to find a channel, read what was kept, and remove it.

An adapter falls back to a label or a plainer layout without raising, so only the kept message shows what worked.
Each `..._fault` is a cause and its fix, or empty.
"""

from collections.abc import Iterable
from typing import Any, Protocol

from bot.ports.chat import Chat
from bot.ports.events import Place
from bot.ports.posts import Post, Speaker

Kept = dict[str, Any]  # a message as the platform returns it

REPORT = "Update Greenroom, and report this line if it stays."


class Scratch(Protocol):
    @property
    def chat(self) -> Chat: ...

    reserved_name: str  # one that the platform refuses unless it is rewritten, or empty
    where_ids_are: str
    unread_fault: str  # for a post that history leaves out
    unfound_fault: str  # for a post that history holds and `find` misses
    stays: str  # what a persona's post sets up for good, or empty

    def id_in(self, wanted: str) -> str:
        """The channel's id, if `wanted` is one of this platform's ids or links."""

    async def channel(self, channel_id: str) -> tuple[Place, str]:
        """With its name for people. Raises `SetupError` for one that will not do."""

    async def ids_named(self, name: str) -> list[str]: ...

    async def marked(self, place: Place, mark: str) -> dict[str, Kept]:
        """Our latest messages that hold `mark` in their words or a file's name, by id."""

    def layout_fault(self, part: Post, kept: Kept) -> str: ...

    async def name_fault(self, place: Place, speaker: Speaker, kept: Kept) -> str: ...

    async def avatar_fault(self, speaker: Speaker, kept: Kept) -> str: ...

    def file_fault(self, kept: Iterable[Kept]) -> str:
        """Why a file was refused, going by what was posted in its place."""

    async def remove(self, place: Place, message_id: str, kept: Kept) -> None:
        """`kept` is empty for a message that could not be read back."""

    async def remove_thread(self, thread: Place) -> str:
        """For a thread that has been emptied. Returns what to say if the bot is not meant to have that right."""
