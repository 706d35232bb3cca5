"""Runs `greenroom run` in a new process for each line of input, and prints its id and then its exit status.

The modules are imported once, before the forks, or the imports would be most of the run.
"""

import importlib
import os
import signal
import sys
import threading
from contextlib import suppress

_HEAVY = ("cli.app", "cli.serve", "claude.model", "discord.chat", "slack.chat")


async def _nothing(*_):
    return None


def _never_look():
    from adapters.discord.chat import Discord
    from adapters.slack.chat import Slack

    Discord.find = Slack.find = _nothing


def _keep_no_replies():
    from storage.subjects.replies import Replies

    Replies.get = _nothing


def _never_catch_up():
    from storage.subjects.conversations import Conversations

    Conversations.fall_behind = _nothing


SABOTAGE = {"looking": _never_look, "kept-replies": _keep_no_replies, "catching-up": _never_catch_up}


def _live():
    from adapters.cli import main

    threading.Thread(target=_die_with_the_run, daemon=True).start()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.argv = ["greenroom", "run"]
    main()


def _die_with_the_run():
    """No line is sent while a process lives, so this read returns only when the run has gone."""
    with suppress(OSError):
        os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGKILL)


def launch(without):
    for module in _HEAVY:
        importlib.import_module(f"adapters.{module}")
    for safeguard in without:
        SABOTAGE[safeguard]()
    while sys.stdin.readline():
        if not (child := os.fork()):
            return _live()
        print(child, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    return None


if __name__ == "__main__":
    launch(sys.argv[1:])
