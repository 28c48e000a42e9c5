"""Reading PDFs that another program drew."""

import json
import random
import zlib

import pypdf
import pytest
from pdfs import ruled_tables, squeezed
from PIL import Image
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate, Table

ROWS = [
    ["Item", "Units", "Price"],
    ["Green tea", "12", "1,200.50"],
    ["Rice", "", "-3.00"],
    ["=Total", "12", "7"],
]


def draw(file, paint):
    canvas = Canvas(str(file))
    paint(canvas)
    canvas.save()


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_columns_are_read_one_after_the_other_however_they_were_drawn(docs, tmp_path, rotation):
    lines = [f"This is line {number} of the running text" for number in range(24)]
    placed = [
        (72 + 240 * (index // 12), 700 - 14 * (index % 12), line)
        for index, line in enumerate(lines)
    ]
    random.Random(4).shuffle(placed)

    def paint(canvas):
        for x, y, line in placed:
            canvas.drawString(x, y, line)
        canvas.setFont("Helvetica", 22)
        canvas.drawString(150, 730, "A title across both columns")

    draw(tmp_path / "upright.pdf", paint)
    writer = pypdf.PdfWriter(clone_from=tmp_path / "upright.pdf")
    writer.pages[0].rotate(rotation)
    writer.write(tmp_path / "turned.pdf")
    found = [line for line in docs("read", "turned.pdf").splitlines() if line]
    assert found == ["<!-- page 1 of 1 -->", "# A title across both columns", *lines]


def test_spaced_letters_and_faked_bold_are_plain_words(docs, tmp_path):
    def paint(canvas):
        for shift in (0, 0.3, 0.6):
            canvas.drawString(72 + shift, 700, "Official staff")
        canvas.drawString(72, 686, "WIDE TITLE", charSpace=6)
        canvas.drawString(72, 672, "# not *markup*", charSpace=0)

    draw(tmp_path / "words.pdf", paint)
    assert docs("read", "words.pdf").endswith("Official staff\nWIDE TITLE\n\\# not \\*markup\\*\n")


@pytest.mark.parametrize("lines", ["GRID", "LINEBELOW", None])
def test_tables_are_found_with_and_without_a_grid(docs, tmp_path, lines):
    style = [("ALIGN", (1, 0), (-1, -1), "RIGHT")] + [
        (lines, (0, 0), (-1, -1), 0.5, "black")
    ] * bool(lines)
    SimpleDocTemplate(str(tmp_path / "table.pdf")).build([Table(ROWS, style=style)])
    tables = json.loads(docs("pdf", "tables", "table.pdf", "--format", "json"))
    assert tables == [{"page": 1, "ruled": lines == "GRID", "rows": ROWS}]
    assert "| Rice | | -3.00 |\n" in docs("read", "table.pdf")
    assert docs("pdf", "tables", "table.pdf", "--format", "csv").endswith(
        "Rice,,-3.00\n'=Total,12,7\n"
    )


def test_numbered_lines_are_no_table(docs, tmp_path):
    def paint(canvas):
        for number in range(1, 9):
            canvas.drawString(72, 700 - 24 * number, str(number))
            canvas.drawString(120, 700 - 24 * number, "THE WITNESS:" + "      Yes." * (number % 2))

    draw(tmp_path / "transcript.pdf", paint)
    assert "1 THE WITNESS: Yes.\n2 THE WITNESS:\n" in docs("read", "transcript.pdf").replace(
        "\n\n", "\n"
    )


def test_spanning_and_stacked_cells(docs, tmp_path):
    rows = [["Both", "", "Sum"], ["North\nSouth", "1\n2", "3\n4"]]
    style = [("GRID", (0, 0), (-1, -1), 0.5, "black"), ("SPAN", (0, 0), (1, 0))]
    SimpleDocTemplate(str(tmp_path / "table.pdf")).build([Table(rows, style=style)])
    [table] = json.loads(docs("pdf", "tables", "table.pdf", "--format", "json"))
    assert table["rows"] == rows
    assert [squeezed(rows)] == ruled_tables(tmp_path / "table.pdf")
    assert (
        docs("pdf", "tables", "table.pdf", "--split-rows", "--format", "csv")
        == "Both,,Sum\nNorth,1,3\nSouth,2,4\n"
    )


def test_a_scan_is_reported_and_its_picture_can_be_had(docs, tmp_path):
    Image.new("RGB", (300, 400), "gray").save(tmp_path / "scan.jpg")
    Image.new("RGBA", (8, 4), (255, 0, 0, 128)).save(tmp_path / "logo.png")

    def paint(canvas):
        canvas.drawImage(tmp_path / "scan.jpg", 0, 0, 595, 842)
        canvas.showPage()
        canvas.drawImage(tmp_path / "logo.png", 72, 720, mask="auto")
        canvas.drawString(72, 700, "Typed text")

    draw(tmp_path / "scan.pdf", paint)
    first, second = docs("read", "scan.pdf").split("<!-- page 2")
    assert "scanned image" in first
    assert "scanned" not in second
    scan, logo = (
        Image.open(tmp_path / path)
        for path in docs("pdf", "images", "scan.pdf", "-o", "out").split()
    )
    assert (scan.size, logo.size, logo.getpixel((0, 0))) == ((300, 400), (8, 4), (255, 0, 0, 128))


def test_render_draws_the_pages_that_are_asked_for(docs, tmp_path):
    docs("pdf", "create", "-", "-o", "three.pdf", stdin="a\n\n<!-- pagebreak -->\n\n" * 2 + "c")
    paths = docs("render", "three.pdf", "-o", "out", "--pages", "2-9", "--dpi", "72").split()
    assert paths == ["out/page-2.png", "out/page-3.png"]
    assert Image.open(tmp_path / paths[0]).size == (595, 841)
    assert "no page 4" in docs.refused("render", "three.pdf", "-o", "out", "--pages", "4")


def test_a_page_that_unpacks_without_end_is_refused(docs, tmp_path):
    writer, content = pypdf.PdfWriter(), pypdf.generic.EncodedStreamObject()
    content._data = zlib.compress(b" " * (300 << 20), 1)
    content[pypdf.generic.NameObject("/Filter")] = pypdf.generic.NameObject("/FlateDecode")
    writer.add_blank_page(100, 100)[pypdf.generic.NameObject("/Contents")] = writer._add_object(
        content
    )
    writer.write(tmp_path / "huge.pdf")
    assert "unpacks to more than 256 MiB" in docs.refused("read", "huge.pdf")


def test_damaged_files_end_in_an_error_and_never_in_a_panic(docs, tmp_path):
    SimpleDocTemplate(str(tmp_path / "whole.pdf"), pageCompression=0).build([Table(ROWS)])
    whole, chance = (tmp_path / "whole.pdf").read_bytes(), random.Random(4)
    (tmp_path / "damaged.pdf").write_bytes(whole[: whole.rindex(b"\nxref")])
    assert docs.run("check", "damaged.pdf").returncode == 1
    for _ in range(60):
        start, filler = (
            chance.randrange(len(whole)),
            chance.choice([b"", b"0", b"-1", b"9" * 30, b"[", b" 1 0 R"]),
        )
        (tmp_path / "damaged.pdf").write_bytes(
            whole[:start] + filler + whole[start + chance.randrange(8) :]
        )
        for command in (["read"], ["check"], ["pdf", "select", "--pages", "1", "-o", "out.pdf"]):
            outcome = docs.run(*command, "damaged.pdf")
            assert outcome.returncode in (0, 1), (command, start, filler, outcome.stderr)
