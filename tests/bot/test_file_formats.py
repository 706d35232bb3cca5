"""Files as people send them."""

import base64
import io
import json
import random
import tarfile
import wave
import zipfile

import PIL.Image
import pillow_heif
import pytest
from pypdf import PdfWriter
from pypdf.annotations import Text

from bot.files.documents import UnreadableError, read_document
from bot.files.formats import read_plain
from bot.files.images import LONGEST_SIDE, MOST_BYTES
from tests.bot.test_attachments import pdf, png, saved

OOXML = "http://schemas.openxmlformats.org"
WORD = f'xmlns:w="{OOXML}/wordprocessingml/2006/main"'
ROWS = (("Tier", "Price"), ("Basic", "12"))
TABLE = "| Basic | 12 |"


def zipped(parts):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return output.getvalue()


def table(row, cell):
    return "".join(row.format("".join(map(cell.format, cells))) for cells in ROWS)


def relation(kind, target):
    return (
        f'<Relationships xmlns="{OOXML}/package/2006/relationships"><Relationship Id="r1" '
        f'Type="{OOXML}/officeDocument/2006/relationships/{kind}" Target="{target}"/></Relationships>'
    )


def docx(text="Plan", **parts):
    rows = table("<w:tr>{}</w:tr>", "<w:tc><w:p><w:r><w:t>{}</w:t></w:r></w:p></w:tc>")
    body = (
        f"<w:document {WORD}><w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p><w:tbl>{rows}</w:tbl></w:body></w:document>"
    )
    return zipped({"_rels/.rels": relation("officeDocument", "word/document.xml"), "word/document.xml": body} | parts)


def xlsx(cells="", after="", settings="", **parts):
    spaces = f'xmlns="{OOXML}/spreadsheetml/2006/main" xmlns:r="{OOXML}/officeDocument/2006/relationships"'
    rows = table("<row>{}</row>", '<c t="inlineStr"><is><t>{}</t></is></c>') + f"<row>{cells}</row>"
    sheets = '<sheets><sheet name="A" r:id="r1"/></sheets>'
    return zipped(
        {
            "_rels/.rels": relation("officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f"<workbook {spaces}>{sheets}{settings}</workbook>",
            "xl/_rels/workbook.xml.rels": relation("worksheet", "worksheets/sheet1.xml"),
            "xl/worksheets/sheet1.xml": f"<worksheet {spaces}><sheetData>{rows}</sheetData>{after}</worksheet>",
        }
        | parts
    )


def open_document(kind, cells=""):
    names = ("office", "table", "text")
    spaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in names)
    rows = table("<table:table-row>{}</table:table-row>", "<table:table-cell><text:p>{}</text:p></table:table-cell>")
    rows += f"<table:table-row>{cells}</table:table-row>"
    body = f"<office:body><office:{kind}><table:table>{rows}</table:table></office:{kind}></office:body>"
    content = f"<office:document-content {spaces}>{body}</office:document-content>"
    return zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content})


def shown(document):
    return [PIL.Image.open(io.BytesIO(image.data)) for image in document.images]


@pytest.mark.parametrize("make", [docx, xlsx, lambda: open_document("text"), lambda: open_document("spreadsheet")])
async def test_an_office_document_is_read_with_its_tables(make):
    document = await read_document(make())
    assert TABLE in document.text
    assert document.notes == ()


async def test_comments_are_read_and_charts_are_named():
    comments = f"<w:comments {WORD}><w:comment><w:p><w:r><w:t>Too dear</w:t></w:r></w:p></w:comment></w:comments>"
    document = await read_document(docx(**{"word/comments.xml": comments, "word/charts/chart1.xml": "<chart/>"}))
    assert "[comment] Too dear" in document.text
    assert "has charts" in document.notes[0]


async def test_a_spreadsheets_text_boxes_and_headers_are_read():
    box = "<row>7</row><sp><p><r><t>No </t></r><r><t>VAT</t></r><br/><r><t>here</t></r></p></sp>"
    header = '<headerFooter><oddHeader>&amp;C&amp;"Arial,Bold"&amp;12R&amp;&amp;D draft</oddHeader></headerFooter>'
    book = xlsx(after=header, **{"xl/drawings/drawing1.xml": f'<wsDr xmlns="{OOXML}/drawingml/2006/main">{box}</wsDr>'})
    assert (await read_document(book)).text.endswith("\n[header] R&D draft\n[text box] No VAT here")

    drawing = 'xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"'
    box = f"<draw:custom-shape {drawing}><text:p>No <text:span>VAT</text:span></text:p></draw:custom-shape>"
    text = (await read_document(open_document("spreadsheet", f"<table:table-cell>{box}</table:table-cell>"))).text
    assert (text.endswith("\n[text box] No VAT"), text.count("[text box]")) == (True, 1)


@pytest.mark.parametrize(
    ("book", "row"),
    [
        (xlsx('<c r="B3"><f>SUM(B1:B2)</f><v></v></c>'), "|  | =SUM(B1:B2) |"),
        (xlsx('<c t="str"><f>B1&amp;B2</f></c><c><f t="shared" si="0"/><v/></c>'), "| =B1&B2 | =(filled from"),
        (
            xlsx("<c><f>B2</f><v>0</v></c><c><f>B2</f><v>12</v></c>", settings='<calcPr fullCalcOnLoad="1"/>'),
            "| =B2 | 12 |",
        ),
        (open_document("spreadsheet", '<table:table-cell table:formula="of:=1+1"/>'), "| =1+1 |"),
    ],
    ids=["empty", "absent or shared", "placeholder", "OpenDocument"],
)
async def test_a_formula_with_no_stored_result_is_shown_in_its_cell(book, row):
    document = await read_document(book)
    assert f"{TABLE}\n{row}" in document.text
    assert "no stored result" in document.notes[0]


async def test_a_stored_result_may_be_zero_or_empty():
    document = await read_document(xlsx('<c><f>B2-12</f><v>0</v></c><c t="str"><f>""</f><v></v></c>'))
    assert ("| 0 |  |" in document.text, document.notes) == (True, ())


async def test_a_small_document_that_swells_is_refused():
    with pytest.raises(UnreadableError, match="once it is unpacked"):
        await read_document(docx("word " * 2_200_000))


async def test_a_large_photo_is_turned_upright_and_scaled():
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    noise = PIL.Image.frombytes("L", (2800, 2100), random.Random(1).randbytes(2800 * 2100))
    photo = saved(noise, "JPEG", quality=92, exif=exif)
    assert len(photo) > MOST_BYTES
    document = await read_document(photo, pictures=1)
    assert [image.size for image in shown(document)] == [(1500, LONGEST_SIDE)]
    assert len(document.images[0].data) <= MOST_BYTES


async def test_heic_becomes_a_format_that_models_take():
    photo = io.BytesIO()
    pillow_heif.from_pillow(PIL.Image.new("RGB", (64, 48), "red")).save(photo)
    (image,) = shown(await read_document(photo.getvalue(), pictures=1))
    assert (image.format, image.size) == ("PNG", (64, 48))
    assert image.getpixel((5, 5))[0] > 240


async def test_a_tall_screenshot_is_cut_into_strips_at_full_size():
    page = PIL.Image.new("RGB", (400, 9000), "white")
    page.putpixel((0, 8999), (255, 0, 0))
    whole, cut = [await read_document(saved(page, "PNG"), pictures=most) for most in (20, 2)]
    assert {image.width for image in shown(whole)} == {400}
    assert sum(image.height for image in shown(whole)) >= 9000
    for last in (shown(whole)[-1], shown(cut)[-1]):
        assert last.getpixel((0, last.height - 1)) == (255, 0, 0)
    assert (whole.notes, "only 2 of its 7 parts" in cut.notes[0]) == ((), True)


async def test_a_notebook_gives_its_cells_and_output_and_no_base64():
    plot = {"data": {"image/png": base64.b64encode(png(200, 200)).decode(), "text/plain": ["<Figure>"]}}
    error = {"ename": "KeyError", "evalue": "'p99'", "traceback": ["\x1b[31mline 2\x1b[0m"]}
    cells = [{"cell_type": "code", "source": ["a = 1\n", "show(a)"], "outputs": [{"text": ["42\n"]}, plot, error]}]
    data = json.dumps({"cells": cells, "nbformat": 4}).encode()
    blind, sighted = await read_document(data), await read_document(data, pictures=5)
    outputs = "[output]\n42\n\n[output]\n<Figure>\n\n[output]\nline 2\nKeyError: 'p99'"
    assert blind.text == sighted.text == f"[cell 1, code]\na = 1\nshow(a)\n\n{outputs}"
    assert (blind.notes, len(sighted.images)) == (("has 1 picture that I did not see.",), 1)


STYLED = (
    "<style>td {color: red}</style>\n<table><tr>\n<th>Tier</th>\n<th>P&amp;L</th></tr><tr><td><td><b>1</b>2</table>"
)


@pytest.mark.parametrize(
    ("bundle", "text", "is_named"),
    [
        ({"text/plain": ["<Styler at 0x7f>"], "text/html": [STYLED]}, "| Tier | P&L\n| | 12", False),
        ({"text/plain": "Tier 12", "text/html": STYLED}, "Tier 12", False),
        ({"text/plain": "<Table>", "text/html": "<![b]<td>1 < 2</td><script>'<p>'</script>"}, "<![b] | 1 < 2", False),
        ({"text/plain": "<Math object>", "text/latex": "$x^2$"}, "$x^2$", False),
        ({"text/plain": "<JSON object>", "application/json": {"a": 1}}, '{"a": 1}', False),
        ({"text/plain": "alt.Chart(...)", "text/html": "<div></div><script>draw()</script>"}, "alt.Chart(...)", True),
        ({"text/plain": "Figure()", "application/vnd.plotly.v1+json": {}}, "Figure()", True),
    ],
)
async def test_a_notebooks_rich_output_is_read_or_named(bundle, text, is_named):
    cell = {"cell_type": "code", "source": "x", "outputs": [{"data": bundle}]}
    document = await read_document(json.dumps({"cells": [cell], "nbformat": 4}).encode())
    assert (document.text.partition("[output]\n")[2], bool(document.notes)) == (text, is_named)


async def test_a_pdfs_comments_are_read():
    writer, output = PdfWriter(io.BytesIO(pdf("Terms"))), io.BytesIO()
    writer.add_annotation(0, Text(rect=(0, 0, 9, 9), text="Not agreed"))
    writer.write(output)
    assert (await read_document(output.getvalue())).text == "[page 1]\nTerms\n[comment] Not agreed"


@pytest.mark.parametrize(
    ("damage", "left"), [(b"\xff", "\ufffd"), (b"\0", ""), (b"\0" * 4096, ""), (b"\x81\0\0", "\ufffd")]
)
def test_only_a_logs_bad_bytes_are_lost(damage, left):
    parsed = read_plain("login by José\n".encode() + damage + b"\nlogout\n")
    assert (parsed.text, parsed.notes) == (f"login by José\n{left}\nlogout\n", [])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("imię;miasto\nMichał;Łódź\nŻaneta;Gdańsk\n", "cp1250"),
        ("ad;şehir\nAyşe;İstanbul\nÇağrı;Muğla\n", "cp1254"),
        ("jméno;město\nJiří;Plzeň\n", "cp1250"),
        ("prénom;ville\nHélène;Besançon à 5 €\n", "cp1252"),
        ("你是团队的助手。\n", "utf-16-le"),
    ],
)
def test_a_table_is_read_in_its_own_code_page(text, encoding):
    parsed = read_plain(text.encode(encoding))
    assert (parsed.text, parsed.notes) == (text, [])


@pytest.mark.parametrize(("text", "encoding"), [("ad\nAyşe\n", "cp1254"), ("city\nGdańsk\n", "cp1250")])
def test_where_two_code_pages_fit_the_doubt_is_named(text, encoding):
    assert "is a guess" in read_plain(text.encode(encoding)).notes[0]


def test_audio_and_archives_are_not_taken_for_text():
    sound, archive = io.BytesIO(), io.BytesIO()
    with wave.open(sound, "wb") as silence:
        silence.setparams((1, 2, 8000, 0, "NONE", ""))
        silence.writeframes(bytes(16_000))
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.add(__file__, "a.py")
    for data in (sound.getvalue(), archive.getvalue(), zipped({"a.txt": "text"})):
        with pytest.raises(UnreadableError, match="no audio, video or archives"):
            read_plain(data)
