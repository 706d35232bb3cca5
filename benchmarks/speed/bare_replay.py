"""The baseline for panels at once: each command sets off the calls and posts that Greenroom made for one like it.

It builds no prompt, stores nothing and hears no message. Posts go out in order, behind the calls, holding up none.
"""

import asyncio
import json
import os
import secrets
import sys
from pathlib import Path

import anthropic
import discord

from benchmarks.speed.bare_bot import clients


class Replay:
    def __init__(self, bot, claude, recording, interaction):
        self._bot, self._claude, self._recording = bot, claude, recording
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
            route = discord.http.Route(request["method"], request["route"], **self._renamed(request["ids"]))
            options = {"params": self._renamed(request["query"])}
            if body := request["body"]:
                options["json"] = body | {"nonce": secrets.token_hex(8)} if "nonce" in body else body
            answer = await self._bot.http.request(route, **options)
            self._names |= {old: answer[field] for field, old in request["made"].items()}

    def _renamed(self, values):
        return {key: self._names.get(value, value) for key, value in values.items()}


async def main(recordings):
    bot, claude = clients(discord.Intents.none())
    async with asyncio.TaskGroup() as replays:
        bot._connection.parsers["INTERACTION_CREATE"] = lambda interaction: replays.create_task(
            Replay(bot, claude, recordings[interaction["data"]["name"]], interaction).run()
        )
        await bot.start(os.environ["DISCORD_TOKEN"])


if __name__ == "__main__":
    asyncio.run(main(json.loads(Path(sys.argv[1]).read_text())))
