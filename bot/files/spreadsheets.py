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
_FORMULA_CELL = re.compile(
    rb"<(?P<prefix>(?:\w+:)?)c\b(?P<attributes>[^<>]*)>\s*+"
    rb"<(?P=prefix)f\b[^<>]*?(?:/>|(?<!/)>(?P<formula>[^<]*)</(?P=prefix)f>)"
    rb"\s*+(?P<stored><(?P=prefix)v\s*/>|<(?P=prefix)v>(?P<zero>0)?</(?P=prefix)v>)?\s*+</(?P=prefix)c>"
)
_CELL_ADDRESS = re.compile(rb' r="\w+"')
_TO_BE_CALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
_OPEN_EMPTY_CELL = re.compile(rb"<table:table-cell\b([^<>]*?)(?:/>|></table:table-cell>)")
_OPEN_FORMULA = re.compile(rb'table:formula="(?:\w+:)?([^"]*)"')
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


def with_formulas_shown(archive: zipfile.ZipFile) -> bytes | None:
    """A copy in which each formula without a result is its cell's text, or None if there is no such formula."""
    names = dict.fromkeys(archive.namelist())
    # A library that cannot calculate may store 0, and ask Excel to calculate when it opens the file.
    doubts_zero = "xl/workbook.xml" in names and bool(_TO_BE_CALCULATED.search(archive.read("xl/workbook.xml")))
    changed = {}
    for name in names:
        if _SHEET.fullmatch(name):
            new = _FORMULA_CELL.sub(lambda cell: _excel_cell(cell, doubts_zero), old := archive.read(name))
        elif _is_open_sheet(archive, name):
            new = _OPEN_EMPTY_CELL.sub(_open_cell, old := archive.read(name))
        else:
            continue
        if new != old:
            changed[name] = new
    if not changed:
        return None
    with zipfile.ZipFile(output := io.BytesIO(), "w") as copy:
        for name in names:
            copy.writestr(name, changed.get(name) or archive.read(name))
    return output.getvalue()


def _excel_cell(cell: re.Match[bytes], doubts_zero: bool) -> bytes:
    is_empty_text = cell["stored"] and not cell["zero"] and b't="str"' in cell["attributes"]
    if is_empty_text or (cell["zero"] and not doubts_zero):
        return cell[0]
    address = _CELL_ADDRESS.search(cell["attributes"])
    return b'<%(p)sc%(r)s t="inlineStr"><%(p)sis><%(p)st>=%(f)s</%(p)st></%(p)sis></%(p)sc>' % {
        b"p": cell["prefix"],
        b"r": address[0] if address else b"",
        b"f": cell["formula"] or b"(filled from an earlier cell)",
    }


def _open_cell(cell: re.Match[bytes]) -> bytes:
    formula = _OPEN_FORMULA.search(cell[1])
    if not formula or b"value" in _OPEN_FORMULA.sub(b"", cell[1]):
        return cell[0]
    return b"<table:table-cell%s><text:p>%s</text:p></table:table-cell>" % (cell[1], formula[1])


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
