"""Figures, and the machine that they were measured on, as Markdown."""

import os
import platform
import re
import sqlite3
import time
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import median


@dataclass(frozen=True)
class Figure:
    name: str
    ours: str
    baseline: str = ""
    result: str = ""  # in the goal's terms
    goal: str = ""
    met: bool | None = None


def ms(seconds):
    return f"{seconds * 1000:.1f} ms" if abs(seconds) < 0.1 else f"{seconds * 1000:,.0f} ms"


def mb(size):
    return f"{size / 1e6:,.1f} MB"


def table(figures):
    verdicts = {True: "yes", False: "**no**", None: ""}
    rows = [
        ("Figure", "Greenroom", "Baseline", "Result", "Goal", "Met"),
        ("---",) * 6,
        *((f.name, f.ours, f.baseline, f.result, f.goal, verdicts[f.met]) for f in figures),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def conditions(folder, scale):
    named = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (
        f"Hardware: {len(os.sched_getaffinity(0))} cores of {named[1] if named else platform.machine()},"
        f" {memory / 2**30:.0f} GiB, {ms(_sync_time(folder))} to sync a write to disk;"
        f" load average {os.getloadavg()[0]:.1f} at the start.\n"
        f"Software: Linux, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version},"
        f" discord.py {version('discord.py')}, anthropic {version('anthropic')}."
        + ("" if scale == 1 else f"\nScaled by {scale:g}; the goals are set for the full size.")
    )


def _sync_time(folder):
    times = []
    with (folder / "synced").open("wb", buffering=0) as file:
        for _ in range(50):
            began = time.perf_counter()
            file.write(bytes(4096))
            os.fdatasync(file.fileno())
            times.append(time.perf_counter() - began)
    return median(times)
