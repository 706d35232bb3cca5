"""A PDF's text, and pictures of the pages that text does not cover."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from bot.files.confined import TooCostlyError, run_confined
from bot.files.images import encoded

DRAWN = ", shown as a picture"  # follows the number of such a page
_PAGE_PIXELS = 1600
_ICON, _LOGO = 0.01, 0.05  # the most of a page's area that each takes


@dataclass(frozen=True)
class PdfLimits:
    pages: int
    characters: int
    seconds: float
    memory_bytes: int
    pictures: int = 0  # how many pages may be drawn


@dataclass(frozen=True)
class Pdf:
    outcome: Literal["read", "encrypted", "too many pages", "too long", "too costly", "damaged"]
    text: str = ""
    pages: int = 0
    scanned_pages: list[int] = field(default_factory=list)  # those with a picture and no text, unless they were drawn
    illustrated_pages: list[int] = field(default_factory=list)  # those with a picture and text, unless they were drawn
    pictures: list[tuple[str, str]] = field(default_factory=list)


async def read_pdf(data: bytes, limits: PdfLimits) -> Pdf:
    try:
        return Pdf(**await run_confined(_parse, data, limits.seconds, limits.memory_bytes, limits=asdict(limits)))
    except TooCostlyError:
        return Pdf("too costly")


def _parse(data: bytes, limits: dict[str, Any]) -> dict[str, Any]:
    import pypdfium2  # type: ignore[import-untyped]

    try:
        return asdict(_extract(pypdfium2.PdfDocument(data), PdfLimits(**limits)))
    except pypdfium2.PdfiumError as error:
        locked = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        return asdict(Pdf("encrypted" if error.err_code in locked else "damaged"))


def _extract(document: Any, limits: PdfLimits) -> Pdf:
    if len(document) > limits.pages:
        return Pdf("too many pages", pages=len(document))
    texts, scanned, illustrated, length = {}, [], [], 0
    places: set[tuple[float, ...]] = set()
    for number, page in enumerate(document, 1):
        text = page.get_textpage().get_text_range().replace("\r\n", "\n").replace("\0", "").replace("\ufffe", "-")
        if text := "\n".join(filter(None, [text.strip(), *_comments_and_fields(page)])):
            texts[number] = text
            illustrated += [number] if _has_picture(page, places) else []
        elif any(True for _ in page.get_objects()):
            scanned.append(number)
        length += len(text)
        if length > limits.characters:
            return Pdf("too long")
        page.close()
    drawn = sorted([*scanned, *illustrated][: limits.pictures])
    blocks = [
        f"[page {number}{DRAWN if number in drawn else ''}]\n{texts.get(number, '')}".strip()
        for number in sorted({*texts, *drawn})
    ]
    pages = (document[number - 1] for number in drawn)
    return Pdf(
        "read",
        "\n\n".join(blocks),
        len(document),
        [number for number in scanned if number not in drawn],
        [number for number in illustrated if number not in drawn],
        [encoded(page.render(scale=_PAGE_PIXELS / max(page.get_size())).to_pil()) for page in pages],
    )


def _has_picture(page: Any, places: set[tuple[float, ...]]) -> bool:
    """A small one in the same place as on an earlier page is a logo."""
    from pypdfium2 import raw

    whole, found = page.get_width() * page.get_height(), False
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = place = picture.get_bounds()
        found |= (right - left) * (top - bottom) > whole * (_LOGO if place in places else _ICON)
        places.add(place)
    return found


def _comments_and_fields(page: Any) -> list[str]:
    """A reader shows them on the page, but they are no part of its text."""
    import ctypes

    from pypdfium2 import raw

    def value(annotation: Any, key: bytes) -> str:
        buffer = ctypes.create_string_buffer(raw.FPDFAnnot_GetStringValue(annotation, key, None, 0))
        raw.FPDFAnnot_GetStringValue(annotation, key, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
        return buffer.raw.decode("utf-16-le", "replace").strip("\0")

    lines = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        label, key = ("field", b"V") if kind == raw.FPDF_ANNOT_WIDGET else ("comment", b"Contents")
        if kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP) and (text := value(annotation, key)):
            lines.append(f"[{label} {value(annotation, b'T')}".strip() + f"] {text}")
        raw.FPDFPage_CloseAnnot(annotation)
    return lines
