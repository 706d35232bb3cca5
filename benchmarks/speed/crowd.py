"""Many panels started in the same instant, each in its own channel, while other commands keep arriving."""

import asyncio
import json
import math
import time
from dataclasses import dataclass
from unittest.mock import patch

from benchmarks.speed.answers import END_OF_PAUSE
from benchmarks.speed.recording import record
from benchmarks.speed.report import Figure, mb, ms
from benchmarks.speed.rig import PATIENCE, BareRig, Rig
from tests.stage.script import QUESTION

PANELS = 200
_PROBE_EVERY = 0.1


@dataclass(frozen=True)
class Outcome:
    seconds: float
    cpu_seconds: float
    memory: int
    calls: int
    requests: int
    starts: list[float]  # how long each `/voices` took to be acknowledged
    probes: list[float]  # and each command that came while the panels ran


async def panels_at_once(folder, scaled):
    count, recordings = scaled(PANELS), folder / "recordings.json"
    async with Rig(folder / "ours", latency=1) as rig, BareRig(folder / "bare", latency=1) as bare_rig:
        await rig.start()
        recorded = {
            "voices": await record(rig, rig.room, "voices", QUESTION, until=END_OF_PAUSE),
            "greenroom": await record(rig, await rig.driver.channel("aside"), "greenroom", "status", until=""),
        }
        recordings.write_text(json.dumps(recorded))
        ours = await _load(rig, count)
        await rig.stop()

        bare_rig.discord.commands = rig.discord.commands
        # Ids that belong to no conversation are replayed as they were recorded.
        bare_rig.discord.application_id = rig.discord.application_id
        await bare_rig.start("bare_replay", str(recordings))
        await bare_rig.timed(bare_rig.driver.command(bare_rig.room, "Ana", "greenroom", "status"), "")
        bare = await _load(bare_rig, count)
    return _figures(count, ours, bare)


# Discord would refuse a late acknowledgement. Here it is let through, and shows in the figure.
@patch("tests.servers.discord.webhooks.ACKNOWLEDGE_SECONDS", PATIENCE)
@patch("tests.platforms.discord.ACKNOWLEDGE_SECONDS", PATIENCE)
async def _load(rig, count):
    rooms = [await rig.driver.channel(f"team-{number}") for number in range(count)]
    aside = await rig.driver.channel("aside")
    await rig.quiet()
    since, calls, cpu, began = len(rig.exchanges), len(rig.calls()), rig.cpu_seconds(), time.monotonic()
    starts = [asyncio.create_task(_acknowledged(rig, room, "voices", QUESTION)) for room in rooms]
    paused, probes = asyncio.create_task(rig.seen(END_OF_PAUSE, since, count)), []
    while not (await asyncio.wait([paused], timeout=_PROBE_EVERY))[0] and len(probes) < PATIENCE / _PROBE_EVERY:
        probes.append(asyncio.create_task(_acknowledged(rig, aside, "greenroom", "status")))
    seconds = await paused - began
    await rig.quiet()
    return Outcome(
        *(
            seconds,
            rig.cpu_seconds() - cpu,
            rig.memory(peak=True),
            len(rig.calls()) - calls,
            len(rig.exchanges) - since,
        ),
        await asyncio.gather(*starts),
        await asyncio.gather(*probes),
    )


async def _acknowledged(rig, room, name, text):
    return (await rig.driver.command(room, "Ana", name, text)).acknowledged_after


def _figures(count, ours, bare):
    name, ratio = f"{count} panels at once", ours.seconds / bare.seconds
    return [
        Figure(
            f"{name}, until all have paused, 1 s per call",
            f"{ours.seconds:.2f} s",
            f"{bare.seconds:.2f} s, bare replay",
            f"{ratio:.2f} ×",
            "at most 1.25 ×",
            ratio <= 1.25,
        ),
        Figure(
            f"{name}, peak memory",
            mb(ours.memory),
            f"{mb(bare.memory)}, bare replay",
            goal="under 250 MB",
            met=ours.memory < 250e6,
        ),
        Figure(
            f"{name}, work done, with the other commands",
            *(
                f"{run.calls:,} calls, {run.requests:,} requests, {run.cpu_seconds:.1f} s of CPU"
                for run in (ours, bare)
            ),
            f"{ms(ours.cpu_seconds / count)} of CPU a panel",
        ),
        _acknowledgements(f"{len(ours.probes)} sent while those panels ran", ours.probes, bare.probes),
        _acknowledgements(f"the {count} `/voices` that came in one instant", ours.starts, bare.starts),
    ]


def _acknowledgements(which, ours, bare):
    ours, bare = (sorted(times)[math.ceil(0.99 * len(times)) - 1] for times in (ours, bare))
    name = f"Slash command acknowledged, p99 of {which}"
    return Figure(name, ms(ours), f"{ms(bare)}, bare replay", goal="under 250 ms", met=ours < 0.25)
