"""Runs mistralrs in a child process, one job at a time.

A thread would not do: the engine holds the interpreter lock for as long as it loads, and running out of memory
would take the bot down with it.
"""

import asyncio
import hashlib
import importlib.metadata
import json
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adapters.embedded.weights import require_extra
from bot.config.errors import SetupError
from bot.ports.model import ModelError, ModelFault

_WORKER = Path(__file__).with_name("worker.py")
_SILENCE_SECONDS = 900  # reading a long prompt on a busy CPU takes minutes
_QUANTISING_MEMORY = 4  # times the size of the weights; it was measured at 3
# The engine's threads wait for each other by spinning. Left alone, that is ten times slower once a core is busy.
_BRIEF_SPINNING = {"CANDLE_BARRIER_POOL_SPIN_LIMIT": "200"}


@dataclass(frozen=True)
class Generation:
    text: str
    is_whole: bool  # it did not run into the token limit
    input_tokens: int
    output_tokens: int


class Engine:
    def __init__(self, folder: Path, cache: Path) -> None:
        self._folder = folder.absolute()
        self._cache = cache.absolute()
        self._turn = asyncio.Lock()
        self._process: asyncio.subprocess.Process | None = None
        self._job = 0

    async def load(self) -> None:
        async with self._turn:
            await self._running()

    async def generate(self, request: dict[str, Any], on_text: Callable[[str], None] | None) -> Generation:
        async with self._turn:
            process = await self._running()
            self._job += 1
            _send(process, {"id": self._job, "request": request})
            try:
                return await self._collect(process, on_text)
            finally:
                _send(process, {})  # cancels the job, if it is still going

    async def close(self) -> None:
        process, self._process = self._process, None
        if process:
            await _end(process)

    async def _collect(self, process: asyncio.subprocess.Process, on_text: Callable[[str], None] | None) -> Generation:
        pieces: list[str] = []
        while event := await _receive(process):
            if event["id"] != self._job:
                continue
            if "finish" in event:
                return Generation("".join(pieces), event["finish"] == "stop", *event["tokens"])
            if "error" in event:
                raise _failure(event["error"])
            pieces.append(event["text"])
            if on_text and event["text"]:
                on_text(event["text"])
        await self.close()
        raise ModelError(ModelFault.TRANSIENT, "The local model stopped. The machine may be short of memory.")

    async def _running(self) -> asyncio.subprocess.Process:
        if self._process and self._process.returncode is None:
            return self._process
        require_extra()
        if not quantising_pays():
            return await self._serve("serve-whole")
        if quantised := await self._quantised():
            try:
                return await self._serve("serve", quantised)
            except SetupError:
                shutil.rmtree(quantised, ignore_errors=True)  # damaged; the original weights will do
        return await self._serve("serve")

    async def _serve(self, verb: str, *quantised: Path) -> asyncio.subprocess.Process:
        process = self._process = await _spawn(verb, self._folder, *quantised)
        try:
            event = await _receive(process)
            if "ready" not in event:
                cause = " ".join(event.get("error", "the machine may be short of memory").split())
                raise SetupError(f"The local model did not load ({cause}). Set GREENROOM_LOCAL_MODEL to another one.")
        except BaseException:
            await self.close()
            raise
        return process

    async def _quantised(self) -> Path | None:
        """Saved weights load in a quarter of the time, but saving them needs twice the memory of running them."""
        try:
            files = [(str(file.resolve()), file.stat()) for file in sorted(self._folder.glob("*.safetensors"))]
            identity = [importlib.metadata.version("mistralrs"), *((n, s.st_size, s.st_mtime) for n, s in files)]
            target = self._cache / f"quantised-{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}"
            if target.is_dir():
                return target
            self._cache.mkdir(parents=True, exist_ok=True)
            size = sum(stat.st_size for _, stat in files)
            if not size or _memory() < _QUANTISING_MEMORY * size or shutil.disk_usage(self._cache).free < 2 * size:
                return None
            with tempfile.TemporaryDirectory(dir=self._cache, ignore_cleanup_errors=True) as partial:
                process = await _spawn("quantise", self._folder, Path(partial))
                try:
                    succeeded = await process.wait() == 0
                finally:
                    await _end(process)
                return await asyncio.to_thread(Path(partial).rename, target) if succeeded else None
        except OSError:
            return None


def quantising_pays() -> bool:
    """On an x86 processor without AVX-512, the engine read prompts three times slower at 8 bits than at 16."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return True
    try:
        return "avx512" in Path("/proc/cpuinfo").read_text()
    except OSError:
        return False


async def _spawn(verb: str, *paths: Path) -> asyncio.subprocess.Process:
    return await asyncio.create_subprocess_exec(
        sys.executable,
        *map(str, ("-P", _WORKER, verb, *paths)),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL if verb == "quantise" else asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env={**_BRIEF_SPINNING, **os.environ, "RUST_LOG": "off", "HF_HUB_OFFLINE": "1"},
    )


async def _end(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
    await process.communicate()


def _send(process: asyncio.subprocess.Process, job: dict[str, Any]) -> None:
    if process.stdin and not process.stdin.is_closing():
        process.stdin.write(json.dumps(job).encode() + b"\n")


async def _receive(process: asyncio.subprocess.Process) -> dict[str, Any]:
    """Empty if the worker has died or hangs."""
    assert process.stdout
    try:
        async with asyncio.timeout(_SILENCE_SECONDS):
            line = await process.stdout.readline()
    except TimeoutError:
        return {}
    return dict(json.loads(line)) if line.endswith(b"\n") else {}


def _failure(said: str) -> ModelError:
    if "sequence length" in said:
        return ModelError(ModelFault.TOO_LONG, "That is too long for the local model. Start a new thread, or say less.")
    return ModelError(ModelFault.CUT_OFF, "The local model could not finish its answer.")


def _memory() -> int:
    """Bytes that this machine or container has, or 0 if it does not say."""
    try:
        physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (AttributeError, ValueError):
        return 0
    with suppress(OSError, ValueError):
        return min(physical, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return physical
