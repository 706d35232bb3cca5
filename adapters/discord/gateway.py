"""One spell of listening: the SDK's shards, and the events they pass to the host."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import discord
import yarl
from discord.gateway import DiscordWebSocket

from adapters.common.locks import Locks
from adapters.discord.directory import Directory
from adapters.discord.errors import BAD_TOKEN, INTENT_OFF, Refused, unsure
from adapters.discord.interactions import Interactions
from adapters.discord.parse import Parser
from adapters.discord.payloads import PLATFORM, Json, is_spoken
from adapters.discord.rest import Rest
from bot.config.errors import SetupError
from bot.ports.chat import ChatError, Host
from bot.ports.events import Added, Message, Place

log = logging.getLogger(__name__)

_LOOKUP_WAITS = (0.2, 1, 5)
_IDENTIFY_GAP = 5.0  # between shards that share one of Discord's login slots
_BAD_SHARDS = "Discord does not accept these shard settings. Raise the shard count, or leave both unset."
_FATAL_CLOSES = {4004: BAD_TOKEN, 4010: _BAD_SHARDS, 4011: _BAD_SHARDS}


class Gateway:
    def __init__(
        self, host: Host, rest: Rest, directory: Directory, parser: Parser, interactions: Interactions
    ) -> None:
        self._host = host
        self._rest = rest
        self._client = rest.client
        self._directory = directory
        self._parser = parser
        self._interactions = interactions
        self._in_order = Locks()
        self._tasks: set[asyncio.Task[None]] = set()
        self._noting_gaps: set[asyncio.Task[None]] = set()
        self._shards_down: set[int] = set()
        self._failure: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()
        self._login_slots = 1
        self._last_login: dict[int, tuple[int, float]] = {}

    async def run(self, url: str | None, shard_ids: Sequence[int], shard_count: int | None) -> None:
        """Never returns. An event that could not be stored ends it too, so that the next start reads it back."""
        advice = await self._rest.call("GET", "/gateway/bot")
        self._login_slots = advice["session_start_limit"]["max_concurrency"]
        DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(url or advice["url"])  # the SDK has no setting for this
        self._client.shard_count = shard_count or advice["shards"]
        self._client.shard_ids = list(shard_ids) or None
        self._client.before_identify_hook = self._before_identify  # type: ignore[method-assign]
        for change, is_up in {"connect": True, "resumed": True, "disconnect": False}.items():
            setattr(self._client, f"on_shard_{change}", partial(self._shard_changed, is_up))
        await self._host.connecting(PLATFORM)  # the long wait of a crash loop belongs before the socket is open
        try:
            with self.attached():
                self._spawn(self._connect())
                raise await self._failure
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            if not self._client.is_closed():  # REST stays open, for posts that are still to go out
                await asyncio.gather(*(shard.disconnect() for shard in self._client.shards.values()))

    @contextmanager
    def attached(self) -> Iterator[None]:
        """Takes events as raw JSON, the form that history has too. The SDK keeps servers, channels and roles only."""
        parsers: dict[str, Callable[[Any], object]] = self._client._connection.parsers  # type: ignore[assignment]
        sdk = dict(parsers)

        def ready(data: Json) -> None:
            sdk["READY"](data)
            self._noting_gaps.add(noting := self._spawn(self._host.connected(PLATFORM)))
            noting.add_done_callback(self._noting_gaps.discard)

        def guild_created(data: Json) -> None:
            for thread in data.pop("threads", ()):
                self._directory.note_thread(thread, data["id"])
            sdk["GUILD_CREATE"](data)
            if "unavailable" not in data:  # a server that we were already in says `false`
                self._spawn(self._added(int(data["id"])))

        def thread_seen(data: Json) -> None:
            self._directory.note_thread(data, data["guild_id"])

        ours: dict[str, Callable[[Any], object]] = {
            "READY": ready,
            "GUILD_CREATE": guild_created,
            "THREAD_CREATE": thread_seen,
            "THREAD_UPDATE": thread_seen,
            "THREAD_LIST_SYNC": lambda _: None,
            "MESSAGE_UPDATE": lambda _: None,
            "MESSAGE_CREATE": lambda data: self._spawn(self._message(data)),
            "INTERACTION_CREATE": lambda data: self._spawn(self._interaction(data)),
        }
        parsers.update(ours)
        self._directory.live = True
        try:
            yield
        finally:
            self._directory.live = False
            parsers.update(sdk)

    async def _connect(self) -> None:
        try:
            await self._client.connect()
        except discord.PrivilegedIntentsRequired:
            raise SetupError(INTENT_OFF) from None
        except discord.ConnectionClosed as error:
            if error.code in _FATAL_CLOSES:
                raise SetupError(_FATAL_CLOSES[error.code]) from None
        raise unsure("The connection to Discord was closed.")

    async def _before_identify(self, shard_id: int | None, *, initial: bool = False) -> None:
        if not initial:
            await self._host.connecting(PLATFORM)
        shard = shard_id or 0
        slot = shard % self._login_slots
        last_shard, last_time = self._last_login.get(slot, (shard, 0))
        if last_shard != shard:
            await asyncio.sleep(last_time + _IDENTIFY_GAP - time.monotonic())
        self._last_login[slot] = shard, time.monotonic()

    async def _message(self, data: Json) -> None:
        if not is_spoken(data):
            return
        async with self._in_order[data["channel_id"]]:
            message = None
            with _skipping_unreadable():
                message = await self._read(data)
            if self._noting_gaps:  # it must not overtake what was missed before this session
                await asyncio.wait(self._noting_gaps)
            if message:
                await self._host.receive(message)

    async def _read(self, data: Json) -> Message:
        """Discord sends a message once, so a failed look-up of its place or people is worth waiting out."""
        waits = iter(_LOOKUP_WAITS)
        while True:
            try:
                place = await self._directory.place(data.get("guild_id", ""), data["channel_id"])
                return await self._parser.message(data, place)
            except ChatError as error:
                if isinstance(error, Refused) or (wait := next(waits, None)) is None:
                    raise
                await asyncio.sleep(max(wait, error.retry_after))

    async def _added(self, guild_id: int) -> None:
        guild = self._client.get_guild(guild_id)
        if guild is None or guild.me is None:
            return
        for channel in (guild.system_channel, *guild.text_channels):
            if channel and channel.permissions_for(guild.me).send_messages:
                joined = guild.me.joined_at or discord.utils.utcnow()
                await self._host.receive(Added(Place(PLATFORM, str(guild.id), str(channel.id)), joined.timestamp()))
                return

    async def _interaction(self, data: Json) -> None:
        with _skipping_unreadable():
            await self._interactions.handle(self._host, data)

    async def _shard_changed(self, is_up: bool, shard: int) -> None:
        (self._shards_down.discard if is_up else self._shards_down.add)(shard)
        self._host.hearing(PLATFORM, not self._shards_down)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not self._failure.done():
            self._failure.set_result(error)


@contextmanager
def _skipping_unreadable() -> Iterator[None]:
    """A new login would not make the event readable, and would cost everyone else their connection."""
    try:
        yield
    except Refused:
        pass  # its place was deleted or hidden from us since
    except ChatError:
        raise
    except Exception:
        log.exception("A Discord event could not be read, and is skipped")
