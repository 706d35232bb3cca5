"""Each case fails when an upgrade of discord.py takes away something that adapters/discord/internals.py uses."""

import re
from pathlib import Path

import discord
import pytest

from adapters.discord import internals
from bot.ports.posts import Post
from tests.adapters.discord.support import DMITRI

PRIVATE = re.compile(r"(?<!self)\._[a-z]|\bdiscord\.(?:http|gateway|state|webhook)\b|client\.http\b")


def test_no_other_file_reaches_inside_the_sdk():
    folder = Path(internals.__file__).parent
    reaching = [
        path.name
        for path in folder.glob("*.py")
        if PRIVATE.search(path.read_text("utf-8").replace("adapters.discord", ""))
    ]
    assert reaching == ["internals.py"]


async def test_the_sdk_goes_to_the_addresses_that_it_is_given(bot, server):
    assert internals.Route("GET", "/users/@me").url == f"{server.api_url}/users/@me"
    assert len(server.gateway.identifies) == 1


def test_the_voice_warnings_still_have_their_switches():
    source = Path(discord.client.__file__).read_text("utf-8")
    assert all(f"VoiceClient.{switch}" in source for switch in ("warn_nacl", "warn_dave"))


def test_a_rate_limit_goes_by_route_and_channel():
    def key(method, channel_id, message_id):
        path = "/channels/{channel_id}/messages/{message_id}"
        return internals.rate_limit_key(internals.Route(method, path, channel_id=channel_id, message_id=message_id))

    assert key("GET", "1", "1") == key("GET", "1", "2")
    assert len({key("GET", "1", "1"), key("GET", "2", "1"), key("PATCH", "1", "1")}) == 3


@pytest.mark.parametrize("speaker", [None, DMITRI], ids=["as the bot", "with a token"])
async def test_a_request_gives_back_its_json(worker, server, room, speaker):
    [sent] = await worker.post(room, Post("Hello", speaker))
    assert ("webhook_id" in server.messages[sent.id].extra) is bool(speaker)


async def test_each_parser_that_we_replace_exists_and_is_put_back(worker):
    gateway, seen = worker.chat.gateway(worker.host), []

    def record(sdk):
        seen.append(dict(sdk))
        return gateway._parsers(sdk)

    for _ in range(2):
        with internals.parsing_events(worker.chat.rest.client, record):
            pass
    assert seen[0] == seen[1]
    assert gateway._parsers(seen[0]).keys() <= seen[0].keys()


async def test_permissions_follow_from_the_roles_in_a_message(bot, driver, server, room):
    assert [(await bot.hears(room, who, "Hi")).author.manager for who in ("Maya", "Ana")] == [True, False]
    assert not server.sent("GET", "/members/{user_id}")


async def test_idle_buckets_are_dropped(worker, room):
    await worker.chat.typing(worker.place(room))
    client = worker.chat.rest.client
    assert internals.count_buckets(client) > 0
    internals.drop_idle_buckets(client)
    assert internals.count_buckets(client) == 0
