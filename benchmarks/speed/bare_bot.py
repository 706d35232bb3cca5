"""The baseline for chat: stream in, post out. It stores nothing and reads no history."""

import asyncio
import os

import anthropic
import discord
import yarl


def clients(intents):
    discord.http.Route.BASE = os.environ["DISCORD_API_URL"]
    discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(os.environ["DISCORD_GATEWAY_URL"])
    bot = discord.Client(intents=intents, max_messages=None, guild_ready_timeout=0)
    return bot, anthropic.AsyncAnthropic(http_client=anthropic.DefaultAioHttpClient())


async def main():
    bot, claude = clients(discord.Intents(guilds=True, guild_messages=True, message_content=True))

    @bot.event
    async def on_message(message):
        if bot.user in message.mentions and not message.author.bot:
            turns = [{"role": "user", "content": message.content}]
            stream = await claude.messages.create(
                model="claude-sonnet-5-6", max_tokens=1000, messages=turns, stream=True
            )
            deltas = [event.delta async for event in stream if event.type == "content_block_delta"]
            await message.channel.send("".join(delta.text for delta in deltas if delta.type == "text_delta"))

    await bot.start(os.environ["DISCORD_TOKEN"])


if __name__ == "__main__":
    asyncio.run(main())
