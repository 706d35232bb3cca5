"""The people's side of a chat platform. A new adapter plugs into the contract suite by implementing `Driver`."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from enum import Enum, auto


@dataclass(frozen=True)
class Room:
    channel: str
    thread: str = ""


@dataclass
class Seen:
    """A message as it stands on people's screens now."""

    id: str
    room: Room
    text: str  # without the small print, and without the escapes and invisible characters that rendering added
    ours: bool = False
    author: str = ""  # a person's name; for us, the persona's (`Dmitri`), or empty when the bot speaks as itself
    role: str = ""  # the persona's (`Staff Backend Engineer`)
    footer: str = ""
    buttons: list[str] = field(default_factory=list)  # labels
    choices: list[str] = field(default_factory=list)  # the labels in its list
    files: dict[str, bytes] = field(default_factory=dict)
    private_to: str = ""  # a person's name
    pinged: list[str] = field(default_factory=list)  # all that it ever pinged: names, `everyone`, `here`, role ids
    versions: list[str] = field(default_factory=list)  # every text it has had, oldest first


class Trouble(Enum):
    """What can happen to one of the bot's posts."""

    RATE_LIMITED = auto()
    SERVER_ERROR = auto()  # not stored
    STORED_THEN_ERROR = auto()
    STORED_THEN_DROPPED = auto()  # the connection closes with no answer
    BLOCKED = auto()  # by moderation


class Driver(ABC):
    """People are named by first name and exist once they are used. `Maya` manages every channel, and is an admin.

    In what people type, `@Name` of a known person becomes the platform's real mention.
    """

    platform: str
    has_rooms = True  # more than one, and people who are not managers
    has_server = False  # it is a `ServerDriver`
    has_threads = True
    has_replies = True
    has_private_posts = True
    has_files = True
    has_forms = True

    def __init__(self, clock=time.time):
        self.clock = clock  # stamps every message, so that a test can move time

    @abstractmethod
    async def start(self): ...

    @abstractmethod
    async def stop(self):
        """Fails if the bot broke one of the platform's documented rules."""

    @abstractmethod
    def env(self) -> dict[str, str]:
        """The settings that point a real process at this platform."""

    @abstractmethod
    def adapter(self):
        """A new `Chat` for a bot in this process. Messages outlive it, as they would a restart."""

    @abstractmethod
    async def online(self):
        """Waits until a bot is connected and will get what people say."""

    @abstractmethod
    def person_id(self, name: str) -> str: ...

    @abstractmethod
    async def channel(self, name: str) -> Room:
        """Made on first use, with the bot in it."""

    @abstractmethod
    async def dm(self, who: str) -> Room: ...

    @abstractmethod
    async def thread(self, on: Seen) -> Room:
        """A person opens a thread on a message."""

    @abstractmethod
    def thread_on(self, message: Seen) -> Room | None:
        """The thread that hangs off a message, if there is one."""

    @abstractmethod
    async def say(self, room, who, text, *, mention=False, reply_to=None, files=None, bot=False) -> Seen:
        """`reply_to` is a `Seen`; `files` maps names to bytes; `bot` makes `who` another app.

        Returns without waiting for the bot. While none is connected, the message only enters history.
        """

    @abstractmethod
    async def command(self, room, who, name, text="", **options):
        """Runs a command the way a person would there, and returns once it is acknowledged.

        `text` is the main argument. Options are `mode="decide"`, `with_="dmitri,kai"`, `inline=True`, `wait="24h"`.
        """

    @abstractmethod
    async def press(self, message: Seen, label: str, who: str):
        """Also works for a button that has since been removed, as on a stale screen."""

    @abstractmethod
    async def choose(self, message: Seen, label: str, who: str):
        """Picks from a post's list."""

    @abstractmethod
    def messages(self, room) -> list[Seen]:
        """Everyone's, oldest first, private ones included. A thread's list leaves out the message it hangs off."""


class ServerDriver(Driver):
    """A platform behind a network, where things go wrong."""

    has_server = True

    @abstractmethod
    def trouble(self, kind: Trouble, *, times=1, wait=0.05):
        """Befalls the bot's next public posts. `wait` is a rate limit's."""

    @abstractmethod
    def forbid(self, room, forbidden=True):
        """Takes away, or gives back, the bot's right to post in a room."""

    @abstractmethod
    def forbid_personas(self):
        """Takes away the right to post under other names."""

    @abstractmethod
    async def delete(self, room): ...

    @abstractmethod
    async def disconnect(self):
        """Drops the bot's connection so that it cannot resume. What is said until it is back only enters history."""

    @abstractmethod
    async def fill_in(self, message: Seen, label: str, who: str, **answers):
        """Presses a button, and submits the form that opens. `answers` are by field name; a pick is its label.

        Returns all the words that the form showed.
        """

    @abstractmethod
    async def ask_panel_about(self, message: Seen, who: str):
        """Chooses our action from a message's menu."""

    @abstractmethod
    async def edit(self, message: Seen, text: str, *, mention=False):
        """Its author edits a message."""

    @abstractmethod
    async def delete_messages(self, *messages: Seen):
        """Several go as one bulk deletion, where the platform has those."""

    @abstractmethod
    async def say_raw(self, room, who, fields: dict, *, mention=False, bot=False) -> Seen:
        """A message with these fields of the platform's own schema, such as `embeds` or `blocks`."""

    @abstractmethod
    def admit_outsiders(self, room):
        """Opens a channel to another organisation."""

    @abstractmethod
    async def add_bot(self) -> Room:
        """Adds the bot to a new server or channel."""
