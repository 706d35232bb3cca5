"""The door: decides whether an event is any of our business, and stores it if so."""

import logging
import re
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

log = logging.getLogger(__name__)

_SLASH_COMMAND = re.compile(r"\s*/(?:agent.?soul|voices|greenroom)\b", re.I)  # sent as an ordinary message


class Intake:
    def __init__(self, services: Services, engine: Engine) -> None:
        self._services = services
        self._engine = engine
        self._rate_limit = access.RateLimit(services.settings.requests_per_minute)

    def refusal(self, event: Event) -> str | None:
        refusal = self._shut_out(event)
        if refusal or isinstance(event, Added | Message) or is_stop(event):
            return refusal
        return self._rate_limit.refusal(event.place, event.author, self._services.clock())

    async def receive(self, event: Event) -> None:
        if isinstance(event, Message) and (event.ours or event.author.is_bot):
            return
        if refusal := self._shut_out(event):
            await self._turn_away(event, refusal)
            return
        async with self._services.database.transaction(event.place.key, urgent=True) as tx:
            if isinstance(event, Message) and not await self._admits(tx, event):
                return
            await file_event(tx, event.place, event, self._services.clock())
        if is_urgent(event):
            await self._engine.take_in(event.place.key)

    def _shut_out(self, event: Event) -> str | None:
        """A refused request is logged with the ids that the operator would have to list."""
        person = None if isinstance(event, Added) else event.author
        refusal = access.shut_out(self._services.settings, event.place, person)
        if refusal and (not isinstance(event, Message) or event.mentions_bot or event.place.direct):
            who = person.id if person else "an invitation"
            log.info("Turned away %s: %s", who, refusal, extra={"conversation": event.place.key})
        return refusal

    async def _admits(self, tx: Transaction, message: Message) -> bool:
        place = message.place
        if not (message.mentions_bot or place.direct or await tx.posted.get(place.key, message.reply_to)):
            known = await tx.conversations.get(place.key)
            # Talk in a place where the bot has never been used is not stored, even for a moment.
            if not (known or await tx.posted.get(place.channel_key, place.thread) or sentinel(message.text)):
                return False
            is_follow_up = known is not None and known.partner == message.author.id
            if not (is_follow_up or _SLASH_COMMAND.match(message.text)):
                return True
        if await tx.inbox.consumers(place.key, [message.id]):
            return False
        return is_stop(message) or await self._is_within_rate(tx, message)

    async def _is_within_rate(self, tx: Transaction, message: Message) -> bool:
        place, now = message.place, self._services.clock()
        refusal = self._rate_limit.refusal(place, message.author, now)
        if not refusal:
            return True
        # They are told to send it again, so neither a repeat of the event nor reading back may bring it in later.
        await wake(tx, place, now)
        await tx.inbox.dismiss(place.key, message.id, message.at)
        if self._rate_limit.should_warn(place, message.author, now):
            notice = Post(refusal, private_to=message.author.id, reply_to=message.id)
            await tx.outbox.add(place.key, OUTGOING.dump(notice), now)
        return False

    async def _turn_away(self, event: Event, refusal: str) -> None:
        """Only in a DM, where silence would look like a fault. Nothing of it is stored."""
        if not (isinstance(event, Message) and event.place.direct):
            return
        if self._rate_limit.should_warn(event.place, event.author, self._services.clock()):
            with suppress(ChatError):
                chat = self._services.chats[event.place.platform]
                await chat.send(event.place, Post(refusal), f"no-{event.id.replace('.', '')}"[:25])
