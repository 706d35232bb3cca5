"""What a spreadsheet shows besides its stored values, which are all that the converter reads.

A sheet can be far too large to hold as a tree, so it is only scanned, with patterns that stop at the next tag.
"""

import html
import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_SHAPES = re.compile(r"xl/drawings/[^/]+\.xml")
_MARGIN = re.compile(rb"<(?:\w+:)?(?:odd|even|first)(Header|Footer)\b[^<>]*>([^<]+)<")
_MARGIN_STYLE = re.compile(r'&(?:(&)|"[^"&]*"|K[\w+-]{6}|\d+|[A-Z])')
_OPEN_DRAWING = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"


def text_outside_cells(archive: zipfile.ZipFile) -> Iterator[str]:
    for name in archive.namelist():
        if _SHAPES.fullmatch(name):
            yield from _text_boxes(archive.read(name), "{")
        elif _SHEET.fullmatch(name):
            for kind, coded in _MARGIN.findall(archive.read(name)):
                text = _MARGIN_STYLE.sub(lambda code: code[1] or " ", html.unescape(coded.decode(errors="replace")))
                if words := " ".join(text.split()):
                    yield f"[{kind.decode().lower()}] {words}"
        elif _is_open_sheet(archive, name) and b"<draw:" in (content := archive.read(name)):
            yield from _text_boxes(content, _OPEN_DRAWING)


def _is_open_sheet(archive: zipfile.ZipFile, name: str) -> bool:
    return name == "content.xml" and "mimetype" in archive.namelist() and b".spreadsheet" in archive.read("mimetype")


def _text_boxes(xml: bytes, shape: str) -> Iterator[str]:
    """The paragraphs inside any element whose tag starts with `shape`."""
    depth = 0
    for event, element in ElementTree.iterparse(io.BytesIO(xml), ("start", "end")):
        if element.tag.startswith(shape):
            depth += 1 if event == "start" else -1
        if event == "start":
            continue
        is_paragraph = element.tag.endswith("}p")
        if element.tag.endswith(("}br", "}line-break", "}tab", "}s")):
            element.text = " "
        if depth and is_paragraph and (words := "".join(element.itertext()).strip()):
            yield f"[text box] {words}"
        if is_paragraph or not depth:
            element.clear()
