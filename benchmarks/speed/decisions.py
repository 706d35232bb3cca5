"""What a long record costs: searching it, and watching the code behind it."""

import asyncio
import itertools
import os
import random
import shutil
import signal
import sqlite3
import time
from contextlib import closing
from statistics import median

from benchmarks.speed.report import Figure, ms
from benchmarks.speed.rig import PATIENCE, Rig
from tests.stage.repository import ORDERS, commit, git, shop

DECISIONS, FEW_DECISIONS, WATCHED = 100_000, 100, 10_000
_SEARCHES = 20
_REPOSITORIES = ("shop", "till")
_CHANNELS = 1000
_QUIET_ROUNDS = 3
_OLDEST = "run the backfill on Friday, 不用缓存"


async def search(folder, scaled):
    count = scaled(DECISIONS)
    ours, baseline = (
        await _searched(folder / "many", count, scaled),
        await _searched(folder / "few", FEW_DECISIONS, scaled),
    )
    return [
        Figure(
            f"`decisions {words}` among {count:,} in one channel, {what}",
            *(ms(ours[words]), f"{ms(baseline[words])}, among {FEW_DECISIONS}", "", "under 100 ms", ours[words] < 0.1),
        )
        for words, what in (("backfills", "finding the oldest"), ("缓存", "likewise"), ("service", "a word in all"))
    ]


async def _searched(home, count, scaled):
    async with Rig(home) as rig:
        await _decide_once(rig)
        chance, vocabulary = random.Random(1), [f"word{number}" for number in range(5000)]
        texts = (f"One service for {' '.join(chance.choices(vocabulary, k=20))}" for _ in range(count - 1))
        with closing(sqlite3.connect(rig.home / "greenroom.db")) as database, database:
            database.executemany(
                "INSERT INTO records (channel, audience, panel, question, text, author, link, at)"
                " SELECT channel, audience, 0, '', ?, author, link, at FROM records WHERE id = 1",
                ((text,) for text in texts),
            )
        await rig.start()
        times = {}
        for words, expected in (("backfills", "on Friday"), ("缓存", "on Friday"), ("service", "One service")):
            times[words] = median(
                [
                    await rig.timed(rig.driver.say(rig.room, "Ana", f"decisions {words}", mention=True), expected)
                    for _ in range(scaled(_SEARCHES))
                ]
            )
            await rig.quiet()
        return times


async def watch(folder, scaled):
    """Git's calls are counted by a script that stands before it on the PATH."""
    count, calls, sources = scaled(WATCHED), folder / "calls", {}
    for name in _REPOSITORIES:
        (folder / name).mkdir()
        sources[name] = shop(folder / name)
    (folder / "git").write_text(f'#!/bin/sh\necho "$*" >> "{calls}"\nexec "{shutil.which("git")}" "$@"\n')
    (folder / "git").chmod(0o755)
    async with Rig(folder / "home") as rig:
        await _decide_once(rig)
        path = rig.home / "greenroom.db"
        _add_watched(path, count, {name: git(source, "rev-parse", "HEAD") for name, source in sources.items()})
        rig.settings |= {
            "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
            "GREENROOM_REPOS": ",".join(f"{name}={source}" for name, source in sources.items()),
            "GREENROOM_WATCH_SECONDS": "1",
        }
        await rig.start()
        await rig.timed(rig.driver.say(rig.room, "Ana", "decisions 1 watch", mention=True), "I am watching")

        async def between_rounds():
            """Returns the git calls and the CPU time so far, as soon as the next round has ended."""
            query, deadline = "SELECT id FROM errands WHERE name = 'round'", time.monotonic() + PATIENCE
            present = _read(path, query)
            while _read(path, query) == present:
                assert time.monotonic() < deadline, rig.log.read_text()[-2000:]
                await asyncio.sleep(0.01)
            return len(calls.read_text().splitlines()) if calls.exists() else 0, rig.cpu_seconds()

        marks = [await between_rounds() for _ in range(_QUIET_ROUNDS + 2)][1:]
        commit(sources["shop"], {"api/orders.py": f"import os\n{ORDERS}"})
        while _read(path, "SELECT 1 FROM watches WHERE repository = 'shop' AND first_line = 10 LIMIT 1"):
            busy = await between_rounds()
    quiet = max(after[0] - before[0] for before, after in itertools.pairwise(marks))
    name = f"{count:,} watched decisions in {len(sources)} repositories"
    return [
        Figure(
            f"{name}, a round while nothing has changed",
            f"{quiet} git calls, {ms((marks[-1][1] - marks[0][1]) / _QUIET_ROUNDS)} of CPU",
            *(f"{len(sources)} repositories", "", "one git call for each repository", quiet == len(sources)),
        ),
        Figure(
            f"{name}, after a commit that moves the lines of half",
            f"{busy[0] - marks[-1][0]} git calls, {ms(busy[1] - marks[-1][1])} of CPU",
        ),
    ]


async def _decide_once(rig):
    await rig.start()
    await rig.timed(rig.driver.say(rig.room, "Ana", f"decided: {_OLDEST}", mention=True), "Recorded")
    await rig.quiet()
    await rig.stop(signal.SIGTERM)


def _add_watched(path, count, heads):
    with closing(sqlite3.connect(path)) as database, database:
        database.executemany(
            "INSERT INTO records (channel, audience, panel, question, text, author, link, at)"
            " VALUES (?1, ?1, 0, '', 'Keep it', 'Ana', '', 0)",
            ((f"discord/1/{number % _CHANNELS}",) for number in range(count - 1)),
        )
        database.executemany(
            "INSERT INTO watches (decision, repository, cited, url, claim, anchor, seen, path, first_line, last_line)"
            " VALUES (?1, ?2, '', '', '', ?3, ?3, 'api/orders.py', 10, 20)",
            ((id, *source) for id, source in zip(range(1, count + 1), itertools.cycle(heads.items()), strict=False)),
        )


def _read(path, query):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(query).fetchall()
