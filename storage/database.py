"""The way into the store: a transaction, holding one small class per subject. None may span a network call."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from contextvars import Context

from storage.sql import Signals, Sql
from storage.subjects.channels import Channels
from storage.subjects.characters import MadeCharacters
from storage.subjects.conversations import Conversations
from storage.subjects.decisions import Decisions
from storage.subjects.erasure import Erasure
from storage.subjects.identities import Identities
from storage.subjects.inbox import Inbox
from storage.subjects.logins import Logins
from storage.subjects.memos import Memos
from storage.subjects.notes import Notes
from storage.subjects.outbox import Outbox
from storage.subjects.panels import Panels
from storage.subjects.posted import Posted
from storage.subjects.questions import Questions
from storage.subjects.records import Records
from storage.subjects.replies import Replies
from storage.subjects.sessions import Sessions
from storage.subjects.spending import Spending
from storage.subjects.tasks import QueuedTasks
from storage.subjects.watches import Watches

_PROBE, _PROBE_BYTES = "probe", 2**16


class Transaction:
    def __init__(self, sql: Sql, signals: Signals) -> None:
        self.channels = Channels(sql, signals)
        self.characters = MadeCharacters(sql, signals)
        self.conversations = Conversations(sql, signals)
        self.decisions = Decisions(sql, signals)
        self.erasure = Erasure(sql, signals)
        self.identities = Identities(sql, signals)
        self.inbox = Inbox(sql, signals)
        self.logins = Logins(sql, signals)
        self.memos = Memos(sql, signals)
        self.notes = Notes(sql, signals)
        self.outbox = Outbox(sql, signals)
        self.panels = Panels(sql, signals)
        self.posted = Posted(sql, signals)
        self.questions = Questions(sql, signals)
        self.records = Records(sql, signals)
        self.replies = Replies(sql, signals)
        self.sessions = Sessions(sql, signals)
        self.spending = Spending(sql, signals)
        self.tasks = self.errands = QueuedTasks(sql, signals)  # `errands` is its name in release 93b2aec
        self.watches = Watches(sql, signals)


class Database(ABC):
    beyond_scrubbing = ""  # tells users where deleted text stays although `scrub` has succeeded

    def __init__(self) -> None:
        self.listeners: list[Callable[[Signals], None]] = []

    @abstractmethod
    def connection(self, signals: Signals | None) -> AbstractAsyncContextManager[Sql]:
        """A transaction that commits on a clean exit, or without `signals` a connection to read from."""

    @abstractmethod
    async def close(self) -> None: ...

    @asynccontextmanager
    async def transaction(self, conversation: str = "", *, urgent: bool = False) -> AsyncIterator[Transaction]:
        """Runs as if it were the only writer.

        Naming a conversation (or one of its lanes) is a promise to touch only that channel, its threads and the
        spending, which lets a cluster write to other channels meanwhile.
        """
        signals = Signals(urgent=urgent)
        try:
            async with self.writing(signals, conversation) as sql:
                yield Transaction(sql, signals)
        except Exception:
            signals.woken.clear()  # the conversation's own row may have been rolled back
            raise
        finally:
            # A task can be cancelled while its commit goes through, and a needless signal is harmless.
            self.tell_listeners(signals)

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[Transaction]:
        async with self.connection(None) as sql:
            yield Transaction(sql, Signals())

    async def scrub(self) -> bool:
        """Clears out of the files what was deleted under `scrub_soon`. False if that must be tried again later."""
        return True

    async def check_writable(self) -> None:
        """Writes more than any event takes, since a full disk may still have room for a page or two."""
        async with self.writing(Signals(urgent=True), _PROBE) as sql:
            await sql(
                "INSERT INTO replies (conversation, job, request, payload) VALUES (?, '', '', ?)",
                _PROBE,
                secrets.token_hex(_PROBE_BYTES // 2),
            )
            await sql("DELETE FROM replies WHERE conversation = ?", _PROBE)

    def tell_listeners(self, signals: Signals) -> None:
        for listener in self.listeners:
            Context().run(listener, signals)  # a task that it starts is no part of the job that committed

    def writing(self, signals: Signals, conversation: str) -> AbstractAsyncContextManager[Sql]:
        return self.connection(signals)
