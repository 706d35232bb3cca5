"""Fails when an upgrade of slack_sdk takes away something that `adapters/slack/internals.py` relies on."""

import inspect
import re
from pathlib import Path

import pytest
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from adapters.slack import internals


@pytest.mark.parametrize(
    ("name", "arguments", "used_in"),
    [
        ("monitor_current_session", [], "connect"),
        ("receive_messages", [], "connect"),
        ("run_message_listeners", ["message", "raw_message"], "process_message"),
        ("enqueue_message", ["message"], "receive_messages"),
    ],
)
def test_the_sdk_still_calls_the_methods_that_we_replace_or_call(name, arguments, used_in):
    assert list(inspect.signature(getattr(SocketModeClient, name)).parameters)[1:] == arguments
    assert f"self.{name}(" in inspect.getsource(getattr(SocketModeClient, used_in))


@pytest.mark.parametrize("name", ["wss_uri", "current_session", "closed", "proxy", "logger.exception"])
def test_the_sdk_still_connects_through_the_attributes_that_we_use(name):
    assert f"self.{name}" in inspect.getsource(SocketModeClient.connect)


def test_no_file_imports_the_sdks_internal_modules():
    source = "".join(path.read_text("utf-8") for path in Path(internals.__file__).parent.glob("*.py"))
    assert re.findall(r"from slack_\S*(?:internal|\._)\S*", source) == []
