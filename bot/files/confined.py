"""Runs a parser in a process of its own: a small file can cost a parser any amount of time and memory.

This file is also that process's program.
"""

import asyncio
import json
import math
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

# What Python needs in order to start. The parser has no use for our tokens.
_INHERITED = ("PATH", "HOME", "APPDATA", "SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH")


class TooCostlyError(Exception):
    """The parser ran out of time or memory, or crashed."""


async def run_confined(
    parser: Callable[..., Any], data: bytes, seconds: float, memory_bytes: int, **options: Any
) -> Any:
    """`parser(data, **options)`, for a function at the top of a module. The options and the result pass as JSON.

    Raises `OSError` if no process could be started.
    """
    order = json.dumps([parser.__module__, parser.__name__, seconds, memory_bytes, options])
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", __file__, order),  # -P: the names of the modules beside it must not shadow Python's
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,  # warnings quote the document
        env={name: os.environ[name] for name in _INHERITED if name in os.environ},
    )
    try:
        async with asyncio.timeout(seconds):
            output, _ = await process.communicate(data)
    except TimeoutError:
        raise TooCostlyError from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()
    if process.returncode:
        raise TooCostlyError
    return await asyncio.to_thread(json.loads, output)


def _confine(seconds: float, memory_bytes: int) -> None:
    """The cap on processor time also ends a parser whose parent was killed."""
    if sys.platform != "win32":
        import resource

        caps = {resource.RLIMIT_AS: memory_bytes, resource.RLIMIT_CPU: math.ceil(seconds), resource.RLIMIT_CORE: 0}
        for kind, cap in caps.items():
            with suppress(ValueError, OSError):  # macOS refuses a cap on memory
                resource.setrlimit(kind, (cap, cap))


def _main(order: str) -> None:
    module, name, seconds, memory_bytes, options = json.loads(order)
    _confine(seconds, memory_bytes)
    sys.path.insert(0, str(Path(__file__).parents[2]))
    result = getattr(import_module(module), name)(sys.stdin.buffer.read(), **options)
    # A broken font can give half of a surrogate pair, which nothing downstream could encode.
    sys.stdout.buffer.write(json.dumps(result, ensure_ascii=False).encode(errors="replace"))


if __name__ == "__main__":
    _main(sys.argv[1])
