"""The Bolt app. An envelope is acknowledged when this returns, so whatever it holds is stored first."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult

from adapters.common.locks import Locks
from adapters.slack.api import SDK_LOG, Api, Json
from adapters.slack.directory import Directory
from adapters.slack.faults import SlackError
from adapters.slack.private import send_privately
from adapters.slack.reader import Reader, is_spoken
from adapters.slack.render import render
from bot.ports.chat import Host
from bot.ports.events import Added, Command, Event, Place, Press
from bot.ports.posts import Post

log = logging.getLogger(__name__)
T = TypeVar("T")
E = TypeVar("E", bound=Event)

COMMANDS = ("/agent-soul", "/voices", "/greenroom")
# Slack waits 3 s for an acknowledgement. These count from arrival; the rest is for storing.
NAMES_WAIT = 1.2
REQUEST_WAIT = 2.0


class Inbound:
    def __init__(self, api: Api, reader: Reader, directory: Directory, host: Host) -> None:
        self._api = api
        self._reader = reader
        self._directory = directory
        self._host = host
        self._lines = Locks()
        self._joined: set[str] = set()

    def bolt_app(self) -> AsyncApp:
        me = self._reader.me

        async def authorize() -> AuthorizeResult:
            # Bolt's own would ask Slack again, and let later events overtake the first.
            return AuthorizeResult(enterprise_id=None, team_id=me.workspace_id, bot_user_id=me.user_id)

        app = AsyncApp(
            name="greenroom",
            client=self._api.client,
            authorize=authorize,
            logger=SDK_LOG,
            ignoring_self_events_enabled=False,
            request_verification_enabled=False,  # envelopes are not signed; the socket is authenticated
        )
        # Middleware, because Bolt acknowledges an event before its listener runs, and never if it has none.
        app.use(self._handle)
        return app

    async def _handle(self, body: Json) -> BoltResponse:
        answer: Json | str = ""
        try:
            if handle := EVENTS.get(body.get("event", {}).get("type")):
                await handle(self, body["event"])
            elif body.get("command") in COMMANDS:
                answer = await self._on_command(body)
            elif body.get("type") == "block_actions" and "channel" in body and "value" in body["actions"][0]:
                await self._on_press(body)
        except Exception as error:
            log.error("A Slack event was not stored (%s), so it was not acknowledged.", type(error).__name__)
            return BoltResponse(status=500)
        return BoltResponse(status=200, body=answer)

    async def on_message(self, event: Json) -> None:
        if is_spoken(event) and "edited" not in event and not self._reader.is_ours(event):
            reading = self._reader.message(event["channel"], event, time.monotonic() + NAMES_WAIT)
            await self._in_order(self._reader.place_of(event["channel"], event), reading, self._host.receive)

    async def on_member_joined(self, event: Json) -> None:
        if event["user"] != self._reader.me.user_id:
            return
        channel = event["channel"]
        self._directory.channels.forget(channel)
        if channel in self._joined and not event.get("inviter"):
            self._joined.discard(channel)  # we came in to answer a command, which needs no introduction
        else:
            await self._host.receive(Added(self._reader.place(channel), float(event["event_ts"])))

    async def _on_command(self, body: Json) -> Json | str:
        arrived = time.monotonic()

        async def accept(command: Command) -> str | None:
            refusal = self._host.refusal(command) or await self._enter(command.place, arrived + REQUEST_WAIT)
            if not refusal:
                await self._host.receive(command)
            return refusal

        reading = self._reader.command(body, arrived + NAMES_WAIT)
        refusal = await self._in_order(self._reader.place(body["channel_id"]), reading, accept)
        return {"response_type": "ephemeral", **render(Post(refusal))} if refusal else ""

    async def _on_press(self, body: Json) -> None:
        arrived = time.monotonic()
        place = self._reader.place_of_press(body)

        async def accept(press: Press) -> Post | None:
            if refusal := self._host.refusal(press):
                return Post(refusal, private_to=press.author.id, token=press.token)
            await self._host.receive(press)
            return None

        if refusal := await self._in_order(place, self._reader.press(body, arrived + NAMES_WAIT), accept):
            # A press's acknowledgement cannot carry text.
            with suppress(SlackError, TimeoutError):
                async with asyncio.timeout(arrived + REQUEST_WAIT - time.monotonic()):
                    await send_privately(self._api, place, refusal, render(refusal, place.thread))

    async def _in_order(self, place: Place, reading: Awaitable[E], accept: Callable[[E], Awaitable[T]]) -> T:
        """Looks names up at once, but accepts events in the order they came. Nothing may suspend before this."""
        read = asyncio.ensure_future(reading)
        try:
            async with self._lines[place.key]:
                return await accept(await read)
        finally:
            read.cancel()

    async def _enter(self, place: Place, deadline: float) -> str | None:
        """Joins the channel if need be. Returns what to tell the person when we cannot post there."""
        channel = await self._directory.channels.get(place.channel, deadline=0)
        hidden = channel.get("error") == "channel_not_found"
        if not hidden and channel.get("is_member", True):
            return None
        if place.direct:
            return "I can't post in other people's direct messages. Use a channel, or message me directly."
        invite = f"Type `/invite @{self._reader.me.bot_name}` here, then run the command again."
        if hidden or channel.get("is_private"):
            return f"I'm not in this conversation. {invite}"
        self._joined.add(place.channel)
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                await self._api.call("conversations.join", channel=place.channel)
        except (SlackError, TimeoutError):
            return f"I couldn't join this channel. {invite}"
        return None


EVENTS = {
    "app_mention": Inbound.on_message,
    "member_joined_channel": Inbound.on_member_joined,
    "message": Inbound.on_message,
}
