"""Turns attached files into something a model can read. Whatever is left out is named to the person."""

import asyncio
import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.files import images
from bot.files.pdf import PdfLimits, read_pdf
from bot.ports.chat import Chat, ChatError, ChatFault
from bot.ports.events import Attachment
from souls.prompt import Image
from souls.textfile import decode

MB = 1024 * 1024
MAX_FILES = 10
MAX_FILE_BYTES = 10 * MB
MAX_CHARACTERS = 200_000  # of all files together
MAX_PDF_PAGES = 200
MAX_PDF_SECONDS = 30
MAX_PDF_MEMORY_BYTES = 1024 * MB
# Claude takes 5 MB an image and 32 MB a request, both after base64 has added a third.
MAX_IMAGE_BYTES = 5 * MB * 3 // 4
MAX_ALL_IMAGES_BYTES = 20 * MB
MAX_IMAGE_SIDE = 8000
MAX_DOWNLOAD_SECONDS = 60
DOWNLOAD_ATTEMPTS = 3
RETRY_SECONDS = 0.5

_OUR_TAG = re.compile(r"<(?=[\s/]*attachment(?![\w-]))", re.IGNORECASE)
_PDF_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?[\s\0]{0,1024}%PDF-\d")


@dataclass(frozen=True)
class Material:
    text: str = ""  # one `<attachment>` block for each text, code or PDF file
    images: tuple[Image, ...] = ()
    problems: tuple[str, ...] = ()  # one line each, for the person


class _Unreadable(Exception):
    """The message goes on from the file's name: the cause, then the fix."""


async def read_attachments(chat: Chat, attachments: Sequence[Attachment], *, sees_images: bool) -> Material:
    """One file's problem does not stop the others. Files are read in turn, so that only one is ever being parsed."""
    reading = _Reading(sees_images)
    for attachment in attachments[:MAX_FILES]:
        try:
            await reading.add(attachment.name, await _download(chat, attachment))
        except _Unreadable as problem:
            reading.problems.append(f"{_shown(attachment.name)} {problem}")
    if extra := attachments[MAX_FILES:]:
        names = _listed([_shown(attachment.name) for attachment in extra])
        reading.problems.append(f"I read at most {MAX_FILES} files at a time. Send {names} in another message.")
    return Material("\n\n".join(reading.blocks), tuple(reading.images), tuple(reading.problems))


class _Reading:
    def __init__(self, sees_images: bool) -> None:
        self.sees_images = sees_images
        self.room = MAX_CHARACTERS
        self.blocks: list[str] = []
        self.images: list[Image] = []
        self.problems: list[str] = []

    async def add(self, name: str, data: bytes) -> None:
        if media_type := images.media_type(data):
            self._add_image(Image(media_type, data))
        elif _PDF_HEADER.match(data):
            await self._add_pdf(name, data)
        else:
            try:
                text = await asyncio.to_thread(decode, data)
            except ValueError:
                raise _Unreadable(
                    "is not a kind of file that I can read. Send text, code, a PDF, or a PNG, JPEG, GIF or WebP image."
                ) from None
            self._add_text(name, text)

    def _add_text(self, name: str, text: str) -> None:
        if not text.strip():
            raise _Unreadable("is empty. Check the file and send it again.")
        if len(text) > self.room:
            raise _too_long()
        self.room -= len(text)
        content = _OUR_TAG.sub("&lt;", text).removesuffix("\n")
        self.blocks.append(f'<attachment name="{html.escape(_one_line(name))}">\n{content}\n</attachment>')

    async def _add_pdf(self, name: str, data: bytes) -> None:
        try:
            pdf = await read_pdf(data, PdfLimits(MAX_PDF_PAGES, self.room, MAX_PDF_SECONDS, MAX_PDF_MEMORY_BYTES))
        except OSError:
            raise _Unreadable("was not read, because the PDF reader could not start. Paste its text instead.") from None
        match pdf.outcome:
            case "encrypted":
                raise _Unreadable("is encrypted. Send a copy without a password, or print it to a new PDF.")
            case "too many pages":
                raise _Unreadable(f"has {pdf.pages:,} pages, and I read up to {MAX_PDF_PAGES}. Send the relevant ones.")
            case "too long":
                raise _too_long()
            case "too costly":
                raise _Unreadable(
                    f"is too complex to read in {MAX_PDF_SECONDS} seconds and {_size(MAX_PDF_MEMORY_BYTES)} of memory. "
                    "Send fewer pages, or paste the text."
                )
            case "damaged":
                raise _Unreadable("is a damaged PDF. Export it again, or paste the text.")
        fix = "Paste the text" + (", or send those pages as images." if self.sees_images else " instead.")
        if not pdf.text:
            raise _Unreadable(f"has no text, so it may be a scan. {fix}")
        self._add_text(name, pdf.text)
        if pdf.scanned_pages:
            pages = _listed([f"page {number}" for number in pdf.scanned_pages])
            self.problems.append(f"I read {_shown(name)} except for {pages}, where it has only pictures. {fix}")

    def _add_image(self, image: Image) -> None:
        if not self.sees_images:
            raise _Unreadable("is an image, and this model cannot see images. Describe it, or paste its text.")
        sides = images.dimensions(image.data)
        if not sides or not all(sides):
            raise _Unreadable("is a damaged image. Save it again.")
        if max(sides) > MAX_IMAGE_SIDE:
            raise _Unreadable(
                f"is {sides[0]:,} by {sides[1]:,} pixels, and the limit is {MAX_IMAGE_SIDE:,} a side. "
                "Crop it or scale it down."
            )
        if len(image.data) > MAX_IMAGE_BYTES:
            raise _Unreadable(f"is over the limit of {_size(MAX_IMAGE_BYTES)} for an image. Send a smaller copy.")
        if sum(len(each.data) for each in [*self.images, image]) > MAX_ALL_IMAGES_BYTES:
            raise _Unreadable(f"takes the images past {_size(MAX_ALL_IMAGES_BYTES)} in all. Send it on its own.")
        self.images.append(image)


async def _download(chat: Chat, attachment: Attachment) -> bytes:
    too_large = _Unreadable(f"is over the limit of {_size(MAX_FILE_BYTES)} for a file. Send the part that matters.")
    if attachment.size > MAX_FILE_BYTES:
        raise too_large
    try:
        async with asyncio.timeout(MAX_DOWNLOAD_SECONDS):
            return await _download_with_retries(chat, attachment)
    except TimeoutError:
        raise _Unreadable(f"did not download within {MAX_DOWNLOAD_SECONDS} seconds. Send it again.") from None
    except ChatError as error:
        if error.fault is ChatFault.REJECTED:
            raise too_large from None
        raise _Unreadable(f"could not be downloaded. {' '.join(str(error).split())}") from None


async def _download_with_retries(chat: Chat, attachment: Attachment) -> bytes:
    for _ in range(DOWNLOAD_ATTEMPTS - 1):
        try:
            return await chat.download(attachment, MAX_FILE_BYTES)
        except ChatError as error:
            passing = error.fault in (ChatFault.UNSURE, ChatFault.RATE_LIMITED)
            if not passing or error.retry_after >= MAX_DOWNLOAD_SECONDS:
                raise
            await asyncio.sleep(max(error.retry_after, RETRY_SECONDS))
    return await chat.download(attachment, MAX_FILE_BYTES)


def _too_long() -> _Unreadable:
    return _Unreadable(
        f"was left out, because I read up to {MAX_CHARACTERS:,} characters of files at a time. "
        "Send the part that matters."
    )


def _one_line(name: str) -> str:
    line = " ".join("".join(character if character.isprintable() else " " for character in name).split())
    return f"{line[:80]}…{line[-19:]}" if len(line) > 100 else line or "unnamed"


def _shown(name: str) -> str:
    """As inline code, so that a name is never taken for Markdown."""
    return "`" + _one_line(name).replace("`", "'") + "`"


def _listed(items: list[str], most: int = 10) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def _size(size: int) -> str:
    return f"{size / MB:,g} MB"
