"""The bot's process, and the moments at which it is killed."""

import asyncio
import os
import signal
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from tests.stage.process import clean_environment

# A post is stored or an edit applied, with no answer yet; Claude is asked, is in mid-answer, or has just finished.
MOMENTS = ("post", "post", "post", "edit", "call", "stream", "stream", "answer", "any", "start")
_PROJECT = Path(__file__).parents[2]
_LONGEST_AMBUSH = 4  # seconds; then any moment of work will do


class Victim:
    def __init__(self):
        self.kills = []  # when
        self.moments = Counter()
        self._pid = None
        self._wanted = ()
        self._killed = asyncio.Event()

    async def prepare(self, folder, settings, without):
        with (folder / "greenroom.log").open("wb") as log:
            self._launcher = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "benchmarks.chaos.launcher", *filter(None, [without])),
                env=clean_environment(**settings, PYTHONPATH=str(_PROJECT)),
                cwd=folder,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
            )

    async def close(self):
        self._launcher.stdin.close()
        await self._launcher.wait()

    async def start(self):
        self._launcher.stdin.write(b"\n")
        self._pid = int(await self._launcher.stdout.readline())
        self._killed.clear()
        self.ended = asyncio.create_task(self._exit_status())

    def at(self, moment):
        """The servers call this before they go on, so the process never learns what came next."""
        if moment in self._wanted and self._pid:
            os.kill(self._pid, signal.SIGKILL)
            self._wanted = ()
            self.kills.append(time.monotonic())
            self.moments[moment] += 1
            self._killed.set()

    async def kill_at(self, moment):
        self._wanted = (moment,)
        if moment in ("any", "start"):
            self.at(moment)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._killed.wait(), _LONGEST_AMBUSH)
        if self._wanted:
            self._wanted = MOMENTS
            with suppress(TimeoutError):
                await asyncio.wait_for(self._killed.wait(), _LONGEST_AMBUSH)
            self.at("any")
        if (status := await self.ended) != -signal.SIGKILL:
            raise RuntimeError(f"The bot ended by itself, with status {status}. Run with --keep to read its log.")

    async def _exit_status(self):
        status = int(await self._launcher.stdout.readline() or 0)
        self._pid = None
        return status
