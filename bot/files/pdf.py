"""A PDF's text, read in a process of its own: a small file can cost a parser any amount of time and memory.

This file is also that process's program, so it imports nothing else of ours.
"""

import asyncio
import io
import json
import math
import os
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Literal

# What Python needs in order to start. The parser has no use for our tokens.
_INHERITED = ("PATH", "HOME", "APPDATA", "SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH")


@dataclass(frozen=True)
class PdfLimits:
    pages: int
    characters: int
    seconds: float
    memory_bytes: int


@dataclass(frozen=True)
class Pdf:
    outcome: Literal["read", "encrypted", "too many pages", "too long", "too costly", "damaged"]
    text: str = ""
    pages: int = 0
    scanned_pages: list[int] = field(default_factory=list)  # those with a picture and no text


async def read_pdf(data: bytes, limits: PdfLimits) -> Pdf:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", __file__, json.dumps(asdict(limits))),  # -P: our module names must not shadow Python's
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,  # warnings quote the document
        env={name: os.environ[name] for name in _INHERITED if name in os.environ},
    )
    try:
        async with asyncio.timeout(limits.seconds):
            output, _ = await process.communicate(data)
    except TimeoutError:
        return Pdf("too costly")
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()
    return Pdf(**json.loads(output)) if process.returncode == 0 else Pdf("too costly")


def _confine(limits: PdfLimits) -> None:
    """The cap on processor time also ends a parser whose parent was killed."""
    if sys.platform != "win32":
        import resource

        for kind, cap in ((resource.RLIMIT_AS, limits.memory_bytes), (resource.RLIMIT_CPU, math.ceil(limits.seconds))):
            with suppress(ValueError, OSError):  # macOS refuses a cap on memory
                resource.setrlimit(kind, (cap, cap))


def _extract(data: bytes, limits: PdfLimits) -> Pdf:
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError, LimitReachedError

    try:
        reader = PdfReader(io.BytesIO(data))
        pages = len(reader.pages)
        if pages > limits.pages:
            return Pdf("too many pages", pages=pages)
        texts, scanned, length = [], [], 0
        for number, page in enumerate(reader.pages, 1):
            if text := page.extract_text().strip():
                texts.append(f"[page {number}]\n{text}")
                length += len(text)
            elif page.images:
                scanned.append(number)
            if length > limits.characters:
                return Pdf("too long")
        # A broken font can give half of a surrogate pair, which nothing downstream could encode.
        text = "\n\n".join(texts).replace("\0", "").encode(errors="replace").decode()
        return Pdf("read", text, pages, scanned)
    except (FileNotDecryptedError, DependencyError):  # AES needs a library that we do not ship
        return Pdf("encrypted")
    except (MemoryError, RecursionError, LimitReachedError):
        return Pdf("too costly")
    except Exception:  # pypdf meets a damaged file with errors of every kind
        return Pdf("damaged")


if __name__ == "__main__":
    _limits = PdfLimits(**json.loads(sys.argv[1]))
    _confine(_limits)
    json.dump(asdict(_extract(sys.stdin.buffer.read(), _limits)), sys.stdout)
