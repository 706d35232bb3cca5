import contextvars
import json
import logging
import sys

import pytest

from bot.config import logs

SECRET = "xoxb-1234-abcd"


def formatted(name, message, *arguments, as_json=False, exc_info=None):
    def format():
        logs.conversation.set("slack/T1/C1")
        record = logging.LogRecord(name, logging.ERROR, "", 0, message, arguments, exc_info)
        return logs.Formatter(as_json, [SECRET, ""]).format(record)

    return contextvars.copy_context().run(format)


def failure(words):
    try:
        raise ValueError(words)
    except ValueError:
        return sys.exc_info()


@pytest.mark.parametrize(
    ("name", "message", "arguments"),
    [
        ("discord.gateway", "Received %s", ("canary",)),
        ("slack_bolt", "Unhandled request ({'text': 'canary'})", ()),
        ("slack_bolt", "Failed to run listener function (error: canary)", ()),
        ("asyncio", "Task exception was never retrieved\nfuture: <Task exception=ValueError('canary')>", ()),
        ("botocore", "Sent %s", ("canary",)),
        ("bot.app", "Could not fetch %s", ("https://ana:canary@example.com/app.git",)),
    ],
)
def test_what_was_being_handled_stays_out(name, message, arguments):
    line = formatted(name, message, *arguments)
    assert message[:4] in line
    assert "canary" not in line


@pytest.mark.parametrize("name", ["bot.app", "aiohttp"])
def test_a_secret_is_replaced(name):
    assert "xoxb" not in formatted(name, f"{'x' * 190} {SECRET} was refused")


def test_a_traceback_names_the_conversation_on_each_line_and_quotes_no_value():
    words = "canary"
    lines = formatted("bot.runtime.engine", "It failed\x1b[2J", exc_info=failure(words)).splitlines()

    assert lines[0].endswith("error slack/T1/C1 It failed [2J [ValueError]")
    assert len(lines) > 1
    assert all("slack/T1/C1" in line and words not in line for line in lines)


def test_json_is_one_object_on_one_line():
    (line,) = formatted("bot.runtime.engine", "It failed", as_json=True, exc_info=failure("")).splitlines()
    assert list(json.loads(line)) == ["time", "level", "conversation", "message"]
