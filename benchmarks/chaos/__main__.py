"""python -m benchmarks.chaos [--kills 200] [--seed N]"""

import argparse
import asyncio
import sys
import tempfile
from pathlib import Path

from benchmarks.chaos.launcher import SABOTAGE
from benchmarks.chaos.run import MOST_KILLS, run


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description="Kills the bot, and counts harm.")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--without", choices=SABOTAGE, help="remove a safeguard, to see the run fail")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the database and the log in a new folder")
    options = parser.parse_args()
    if not 0 <= options.kills <= MOST_KILLS:
        parser.error(f"--kills runs from 0 to {MOST_KILLS}, past which the login guard slows every start")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists; name a new folder")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        report = asyncio.run(run(folder, options.kills, options.seed, options.without))
    print(report)
    return 0 if report.is_clean else 1


sys.exit(main())
