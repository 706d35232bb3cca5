"""The door: decides whether an event is any of our business, and stores it if so."""

from contextlib import suppress

from bot import access
from bot.commands.parsing import is_stop, is_urgent
from bot.engine import Engine
from bot.events import Added, Event, Message
from bot.mail import OUTGOING, file_event, wake
from bot.ports.chat import ChatError
from bot.posts import Post
from bot.services import Services
from souls.sentinels import sentinel
from storage.database import Transaction


class Intake:
    def __init__(self, services: Services, engine: Engine) -> None:
        self._services = services
        self._engine = engine
        self._rate_limit = access.RateLimit(services.settings.requests_per_minute)

    def refusal(self, event: Event) -> str | None:
        if isinstance(event, Added):
            return access.shut_out(self._services.settings, event.place, None)
        refusal = access.shut_out(self._services.settings, event.place, event.author)
        if refusal or isinstance(event, Message) or is_stop(event):
            return refusal
        return self._rate_limit.refusal(event.place, event.author, self._services.clock())

    async def receive(self, event: Event) -> None:
        if isinstance(event, Message) and (event.ours or event.author.is_bot):
            return
        person = None if isinstance(event, Added) else event.author
        if refusal := access.shut_out(self._services.settings, event.place, person):
            await self._turn_away(event, refusal)
            return
        async with self._services.database.transaction() as tx:
            if isinstance(event, Message) and not await self._admits(tx, event):
                return
            await file_event(tx, event.place, event, self._services.clock())
        if is_urgent(event):
            await self._engine.take_in(event.place.key)

    async def _admits(self, tx: Transaction, message: Message) -> bool:
        place, now = message.place, self._services.clock()
        if not (message.mentions_bot or place.direct or await tx.posted.get(place.key, message.reply_to)):
            # Talk in a place where the bot has never been used is not stored, even for a moment.
            is_known = await tx.conversations.get(place.key) or await tx.posted.get(place.channel_key, place.thread)
            return bool(is_known or sentinel(message.text))
        if await tx.inbox.consumers(place.key, [message.id]):
            return False
        refusal = None if is_stop(message) else self._rate_limit.refusal(place, message.author, now)
        if refusal and self._rate_limit.should_warn(place, message.author, now):
            await wake(tx, place, now)
            notice = Post(refusal, private_to=message.author.id, reply_to=message.id)
            await tx.outbox.add(place.key, OUTGOING.dump(notice), now)
        return refusal is None

    async def _turn_away(self, event: Event, refusal: str) -> None:
        """Only in a DM, where silence would look like a fault. Nothing of it is stored."""
        if not (isinstance(event, Message) and event.place.direct):
            return
        if self._rate_limit.should_warn(event.place, event.author, self._services.clock()):
            with suppress(ChatError):
                chat = self._services.chats[event.place.platform]
                await chat.send(event.place, Post(refusal), f"no-{event.id.replace('.', '')}"[:25])
