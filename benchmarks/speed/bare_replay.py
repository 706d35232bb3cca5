"""The baseline for panels at once: each command sets off the calls and posts that Greenroom made for one like it.

It builds no prompt, stores nothing and hears no message. Posts go out in order, behind the calls, holding up none.
"""

import asyncio
import gc
import json
import os
import secrets
import sys
from pathlib import Path

import aiohttp
import anthropic
import discord
from discord.http import Route
from discord.webhook.async_ import async_context

from benchmarks.speed.bare_bot import clients


class Replay:
    def __init__(self, bot, session, claude, recording, interaction):
        self._bot, self._session, self._claude, self._recording = bot, session, claude, recording
        # What each recorded id or token is called this time.
        self._names = {old: interaction[field] for field, old in recording["interaction"].items()}

    async def run(self):
        await self._post(self._recording["first"])
        posting = None
        for wave in self._recording["waves"]:
            await asyncio.gather(*map(self._call, wave["calls"]))
            posting = asyncio.create_task(self._post(wave["then"], after=posting))
        if posting:
            await posting

    async def _call(self, body):
        # Raw events, as Greenroom reads them: the SDK's typed ones would slow the baseline down.
        stream = await self._claude.post(
            "/v1/messages", body=body, cast_to=object, stream=True, stream_cls=anthropic.AsyncStream[object]
        )
        async with stream:
            return [json.loads(event.data) async for event in stream.raw_events(stream.response)]

    async def _post(self, requests, after=None):
        if after:
            await after
        for request in requests:
            answer = await self._send(request)
            self._names |= {old: answer[field] for field, old in request["made"].items()}

    async def _send(self, request):
        ids, query, body = self._renamed(request["ids"]), self._renamed(request["query"]), request["body"]
        if token := ids.get("interaction_token") or ids.get("webhook_token"):
            # As the SDK sends these itself: each token has its own queue.
            route = Route(request["method"], request["route"], **ids | {"webhook_token": token})
            return await async_context.get().request(route, self._session, payload=body, params=query)
        if body and "nonce" in body:
            body = body | {"nonce": secrets.token_hex(8)}
        route = Route(request["method"], request["route"], **ids)
        return await self._bot.http.request(route, params=query, **({"json": body} if body else {}))

    def _renamed(self, values):
        return {key: self._names.get(value, value) for key, value in values.items()}


async def main(recordings):
    bot, claude = clients(discord.Intents.none())
    bot.http._try_clear_expired_ratelimits = lambda: None  # a scan of every bucket, which Greenroom avoids too
    gc.freeze()  # as Greenroom does
    async with aiohttp.ClientSession() as session, asyncio.TaskGroup() as replays:
        bot._connection.parsers["INTERACTION_CREATE"] = lambda interaction: replays.create_task(
            Replay(bot, session, claude, recordings[interaction["data"]["name"]], interaction).run()
        )
        await bot.start(os.environ["DISCORD_TOKEN"])


if __name__ == "__main__":
    asyncio.run(main(json.loads(Path(sys.argv[1]).read_text())))
