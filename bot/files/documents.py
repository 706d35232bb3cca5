"""Any file's bytes as text and pictures. Nothing leaves this machine, and nothing is parsed on the event loop."""

import asyncio
import base64
import re
from dataclasses import dataclass

from bot.files import formats
from bot.files.confined import TooCostlyError, run_confined
from bot.files.parsed import Parsed
from bot.files.parsed import UnreadableError as UnreadableError
from bot.files.pdf import PdfLimits, read_pdf
from souls.prompt import Image

MB = 1024 * 1024
MOST_CHARACTERS = 10 * MB  # of one file, once it is unpacked
_QUICK_BYTES = 256 * 1024  # plain text up to this size is not worth a process
_PDF_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?[\s\0]{0,1024}%PDF-\d")


@dataclass(frozen=True)
class Limits:
    pages: int = 200  # of a PDF
    seconds: float = 30
    memory_bytes: int = 1024 * MB


@dataclass(frozen=True)
class Document:
    text: str  # all of it; `abridged` makes it fit
    images: tuple[Image, ...] = ()
    notes: tuple[str, ...] = ()  # what was not read; each goes on from the file's name


async def read_document(data: bytes, *, pictures: int = 0, limits: Limits | None = None) -> Document:
    """With up to `pictures` images. Raises `UnreadableError`, whose message goes on from the file's name."""
    limits = limits or Limits()
    try:
        if _PDF_HEADER.match(data):
            parsed = await _read_pdf(data, pictures, limits)
        elif _is_plain(data):
            parsed = await asyncio.to_thread(formats.read_plain, data)
        else:
            options = {"characters": MOST_CHARACTERS, "pictures": pictures}
            parsed = Parsed(**await run_confined(formats.parse, data, limits.seconds, limits.memory_bytes, **options))
    except TooCostlyError:
        raise UnreadableError(
            f"is too complex to read in {limits.seconds} seconds and {limits.memory_bytes / MB:,g} MB of memory. "
            "Send a part of it, or paste the text."
        ) from None
    except OSError:
        raise UnreadableError("was not read, because its reader could not start. Paste its text instead.") from None
    if parsed.refusal or not (parsed.text.strip() or parsed.pictures):
        raise UnreadableError(parsed.refusal or " ".join(parsed.notes) or "is empty. Check the file and send it again.")
    images = tuple(Image(media_type, base64.b64decode(encoded)) for media_type, encoded in parsed.pictures)
    return Document(parsed.text, images, tuple(parsed.notes))


def abridged(text: str, room: int, advice: str = "") -> str:
    """Its start and its end in about `room` characters, with the gap named. A log's error is on its last line."""
    if len(text) <= room:
        return text
    half = max(room - 100 - len(advice), 0) // 2
    start, end = half, len(text) - half
    if (line_end := text.rfind("\n", half * 3 // 4, start)) >= 0:
        start = line_end + 1
    if (line_end := text.find("\n", end, end + half // 4)) >= 0:
        end = line_end + 1
    first, last = text.count("\n", 0, start) + 1, text.count("\n", 0, end - 1) + 1
    gap = f"{end - start:,} characters are left out here, from line {first:,} to line {last:,}. {advice}".strip()
    return "\n".join([text[:start].removesuffix("\n"), f"[{gap}]", text[end:]])


def some_of(items: list[str], most: int = 10) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def _is_plain(data: bytes) -> bool:
    if len(data) > _QUICK_BYTES or b"\0" in data or b'"nbformat"' in data or data.startswith(b"{\\rtf"):
        return False
    return "\ufffd" not in data.decode(errors="replace")


async def _read_pdf(data: bytes, pictures: int, limits: Limits) -> Parsed:
    pdf = await read_pdf(data, PdfLimits(limits.pages, MOST_CHARACTERS, limits.seconds, limits.memory_bytes, pictures))
    match pdf.outcome:
        case "encrypted":
            raise UnreadableError("is encrypted. Send a copy without a password, or print it to a new PDF.")
        case "too many pages":
            raise UnreadableError(f"has {pdf.pages:,} pages, and I read up to {limits.pages}. Send the relevant ones.")
        case "too long":
            raise UnreadableError(formats.TOO_LARGE)
        case "too costly":
            raise TooCostlyError
        case "damaged":
            raise UnreadableError("is a damaged PDF. Export it again, or paste the text.")
    fix = "Send those pages on their own." if pictures else "Paste the text instead."
    if not pdf.text and pdf.scanned_pages:
        raise UnreadableError(f"has no text, so it may be a scan, and I cannot see images here. {fix}")
    parsed = Parsed(pdf.text, pdf.pictures)
    if scanned := [f"page {number}" for number in pdf.scanned_pages]:
        parsed.notes.append(f"was read except for {some_of(scanned)}, where it has only pictures. {fix}")
    if illustrated := [f"page {number}" for number in pdf.illustrated_pages]:
        parsed.notes.append(f"has pictures that I did not see, on {some_of(illustrated)}.")
    return parsed
