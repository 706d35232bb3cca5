"""The way into the store: a transaction, holding one small class per subject. None may span a network call."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from storage.channels import Channels
from storage.conversations import Conversations
from storage.erasure import Erasure
from storage.errands import Errands
from storage.identities import Identities
from storage.inbox import Inbox
from storage.logins import Logins
from storage.memos import Memos
from storage.outbox import Outbox
from storage.panels import Panels
from storage.posted import Posted
from storage.questions import Questions
from storage.records import Records
from storage.replies import Replies
from storage.sessions import Sessions
from storage.spending import Spending
from storage.sql import Signals, Sql


class Transaction:
    def __init__(self, sql: Sql, signals: Signals) -> None:
        self.channels = Channels(sql, signals)
        self.conversations = Conversations(sql, signals)
        self.erasure = Erasure(sql, signals)
        self.errands = Errands(sql, signals)
        self.identities = Identities(sql, signals)
        self.inbox = Inbox(sql, signals)
        self.logins = Logins(sql, signals)
        self.memos = Memos(sql, signals)
        self.outbox = Outbox(sql, signals)
        self.panels = Panels(sql, signals)
        self.posted = Posted(sql, signals)
        self.questions = Questions(sql, signals)
        self.records = Records(sql, signals)
        self.replies = Replies(sql, signals)
        self.sessions = Sessions(sql, signals)
        self.spending = Spending(sql, signals)


class Database(ABC):
    def __init__(self) -> None:
        self.listeners: list[Callable[[Signals], None]] = []

    @abstractmethod
    def connection(self, signals: Signals | None) -> AbstractAsyncContextManager[Sql]:
        """A transaction that commits on a clean exit, or without `signals` a connection to read from."""

    @abstractmethod
    async def close(self) -> None: ...

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Transaction]:
        signals = Signals()
        try:
            async with self.connection(signals) as sql:
                yield Transaction(sql, signals)
        finally:
            # A task can be cancelled while its commit goes through, and a needless signal is harmless.
            for listener in self.listeners:
                listener(signals)

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[Transaction]:
        async with self.connection(None) as sql:
            yield Transaction(sql, Signals())
