"""What a large database costs: panels that wait, and messages from the past."""

import asyncio
import signal
import time
from statistics import median

from benchmarks.speed.answers import END_OF_CLOSING, END_OF_PAUSE
from benchmarks.speed.chat import MENTIONS, median_replies
from benchmarks.speed.copies import copy_conversation, count
from benchmarks.speed.panel import REPLY
from benchmarks.speed.report import Figure, mb, ms
from benchmarks.speed.rig import Rig
from tests.platforms.driver import Room
from tests.stage.script import QUESTION

PAUSED_PANELS = 10_000
FEW_MESSAGES, MANY_MESSAGES = 1000, 1_000_000
_CHANNELS_WITH_PANELS = 100
_MESSAGES_IN_A_CHANNEL = 100
_IDLE_SECONDS = 5
_TICK = 0.01  # the smallest CPU time that the kernel reports


async def paused_panels(folder, scaled):
    panels = scaled(PAUSED_PANELS)
    async with Rig(folder / "ours") as rig:
        # Discord holds the same threads for both runs. Only the database differs.
        channels = [await rig.driver.channel(f"team-{number}") for number in range(_CHANNELS_WITH_PANELS)]
        parents = [channels[number % len(channels)] for number in range(panels - 1)]
        threads = [Room(p.channel, rig.discord.add_thread(rig.driver.stored(p), "A panel").id) for p in parents]
        none_ready, _, none_cpu, none_memory = await _restarted(rig, scaled(3))

        await rig.timed(rig.driver.command(rig.room, "Ana", "voices", QUESTION), END_OF_PAUSE)
        await rig.quiet()
        await rig.stop(signal.SIGTERM)
        copy_conversation(_database(rig), rig.panel_room(), threads)
        assert count(_database(rig), "panels WHERE phase = 'paused'") == panels
        ready, catching_up, cpu, memory = await _restarted(rig, scaled(3))
        woken = await rig.timed(rig.driver.say([rig.panel_room(), *threads][-1], "Bo", REPLY), END_OF_CLOSING)

    name, more, later = f"{panels:,} paused panels", memory - none_memory, ready - none_ready
    return [
        Figure(
            f"{name}, CPU in {_IDLE_SECONDS} idle seconds",
            *(f"{cpu:.2f} s", f"{none_cpu:.2f} s, with none", "", f"none (one {_TICK} s tick at most)"),
            round(cpu / _TICK) <= 1,
        ),
        Figure(
            f"{name}, memory",
            *(mb(memory), f"{mb(none_memory)}, with none", f"{mb(more)} more", "under 5 MB more", more < 5e6),
        ),
        Figure(
            f"{name}, start to the first answer",
            *(ms(ready), f"{ms(none_ready)}, with none", f"{ms(later)} later", "under 1 s later", later < 1),
        ),
        Figure(f"{name}, reading back what was missed", f"{catching_up:.1f} s"),
        Figure(f"{name}, a reply in one to its closing, instant model", ms(woken)),
    ]


async def _restarted(rig, repeats):
    """Seconds to the first answer and to having caught up, then idle CPU time and memory."""
    ready = []
    for _ in range(repeats):
        await rig.stop(signal.SIGTERM)
        room = await rig.driver.channel("talk")
        began = time.monotonic()
        await rig.start()
        await rig.mention(room)
        ready.append(time.monotonic() - began)
    await rig.quiet(1)
    assert not count(_database(rig), "conversations WHERE behind_since IS NOT NULL")
    caught_up, cpu = rig.exchanges[-1].at - began, rig.cpu_seconds()
    await asyncio.sleep(_IDLE_SECONDS)
    return median(ready), caught_up, rig.cpu_seconds() - cpu, rig.memory()


async def many_messages(folder, scaled):
    async with Rig(folder / "many") as large, Rig(folder / "few") as small:
        many, few = await _fill(large, scaled(MANY_MESSAGES)), await _fill(small, FEW_MESSAGES)
        ours, baseline = await median_replies([await large.start(), await small.start()], scaled(MENTIONS))
        name = f"Mention to final text with {many:,} stored messages ({mb(_database(large).stat().st_size)})"
    ratio = ours / baseline
    return [Figure(name, ms(ours), f"{ms(baseline)}, with {few:,}", f"{ratio:.2f} ×", "at most 1.2 ×", ratio <= 1.2)]


async def _fill(rig, messages):
    await rig.start()
    for _ in range(_MESSAGES_IN_A_CHANNEL // 2):
        await rig.mention()
    await rig.stop(signal.SIGTERM)
    others = [Room(rig.discord.new_id()) for _ in range(messages // _MESSAGES_IN_A_CHANNEL - 1)]
    copy_conversation(_database(rig), rig.room, others)
    return count(_database(rig), "session_lines")


def _database(rig):
    return rig.home / "greenroom.db"
