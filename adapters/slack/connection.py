"""Socket Mode: keeps one connection open and hands its envelopes to Bolt."""

import asyncio
import logging
import time

from aiohttp import WSMsgType
from slack_bolt.adapter.socket_mode.async_internals import run_async_bolt_app, send_async_response
from slack_bolt.async_app import AsyncApp
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from adapters.slack.api import PLATFORM, SDK_LOG, Api, Json
from adapters.slack.faults import SlackError, unreachable
from adapters.slack.tokens import socket_url
from bot.config.errors import SetupError
from bot.ports.chat import Host

log = logging.getLogger(__name__)

HELLO_WAIT = 10
HEARTBEAT = 15
ACK_WAIT = 3
STEADY_AFTER = 10  # a connection that lasted this long resets the back-off
FIRST_DELAY, LONGEST_DELAY = 0.05, 30


class Connection(SocketModeClient):
    """The SDK's client, for one connection only.

    Left to reconnect, it retries a spent URL or a revoked token for ever, and takes seconds to notice a drop.
    """

    def __init__(self, api: Api, app_token: str) -> None:
        super().__init__(app_token, SDK_LOG, api.client, auto_reconnect_enabled=False, ping_interval=HEARTBEAT)
        self._api = api
        self._greeted = asyncio.Event()
        self._handling: set[asyncio.Task[object]] = set()
        self.hello: Json = {}
        self.ended = asyncio.Event()
        self.reason = ""

    async def start(self) -> None:
        self.wss_uri = await socket_url(self._api, self.app_token)
        try:
            async with asyncio.timeout(HELLO_WAIT):
                await self.connect()  # type: ignore[no-untyped-call]
                await self._greeted.wait()
        except TimeoutError:
            raise unreachable() from None
        self.require_enabled()
        if not self.hello:
            raise unreachable()

    def require_enabled(self) -> None:
        if self.reason == "link_disabled":
            raise SetupError("Socket Mode is switched off for the Slack app. Turn it on under Settings > Socket Mode.")

    async def monitor_current_session(self) -> None:
        """aiohttp's heartbeat closes a silent socket, which ends `receive_messages`."""

    async def receive_messages(self) -> None:
        socket = self.current_session
        assert socket is not None
        try:
            async for frame in socket:
                if frame.type is WSMsgType.TEXT:
                    await self.enqueue_message(frame.data)
                elif frame.type is WSMsgType.PING:
                    await socket.pong(frame.data)
        except OSError:
            pass
        # Behind what is already queued, so that Slack's own reason is read first.
        await self.enqueue_message('{"type": "disconnect"}')

    async def run_message_listeners(self, message: Json, raw_message: str) -> None:
        if message.get("type") == "hello":
            self.hello = message
            self._greeted.set()
        elif message.get("type") == "disconnect":
            self.reason = self.reason or message.get("reason", "")
            self._greeted.set()
            self.ended.set()
        elif not self.closed and (task := asyncio.current_task()):
            self._handling.add(task)
            task.add_done_callback(self._handling.discard)
            await super().run_message_listeners(message, raw_message)

    async def drain(self) -> None:
        if self._handling:
            await asyncio.wait(self._handling, timeout=ACK_WAIT)

    async def close(self) -> None:
        self.closed = True
        for task in self._handling:
            task.cancel()
        await asyncio.gather(*self._handling, return_exceptions=True)
        await super().close()  # type: ignore[no-untyped-call]


async def stay_connected(api: Api, app_token: str, app: AsyncApp, host: Host) -> None:
    """Runs until cancelled, or until Slack refuses the token."""
    opened: list[Connection] = []
    gap_noted = asyncio.Event()  # a new connection's events must not overtake what was missed before it

    async def dispatch(client: AsyncBaseSocketModeClient, request: SocketModeRequest) -> None:
        started = time.time()
        if client is opened[-1]:
            await gap_noted.wait()
        await send_async_response(client, request, await run_async_bolt_app(app, request), started)

    delay = 0.0
    try:
        while True:
            connection = Connection(api, app_token)
            connection.socket_mode_request_listeners.append(dispatch)
            opened.append(connection)
            gap_noted.clear()
            try:
                await connection.start()
            except SlackError as error:
                log.warning("Could not connect to Slack, and will try again: %s", error)
                await connection.close()
                opened.remove(connection)
                gap_noted.set()
                delay = max(_longer(delay), error.retry_after)
            else:
                began = time.monotonic()
                await host.connected(PLATFORM)
                gap_noted.set()
                # After a warning the old connection still works, so it is only let go now.
                while len(opened) > 1:
                    await opened[0].drain()
                    await opened[0].close()
                    del opened[0]
                await connection.ended.wait()
                host.hearing(PLATFORM, False)
                connection.require_enabled()
                delay = 0 if time.monotonic() - began > STEADY_AFTER else _longer(delay)
            await asyncio.sleep(delay)
    finally:
        await asyncio.gather(*(connection.close() for connection in opened))


def _longer(delay: float) -> float:
    return min(LONGEST_DELAY, max(FIRST_DELAY, delay * 2))
