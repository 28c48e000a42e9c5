"""Edits, as other programs then see them."""

import json
import random

import pytest
import xlsxwriter
from PIL import Image
from tool import changed_parts, parts
from workbooks import cells, load, write_raw


@pytest.fixture
def book(tmp_path):
    """A workbook with one of each thing that refers to cells."""
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        data, report, bold = (
            book.add_worksheet("Data"),
            book.add_worksheet("Report"),
            book.add_format({"bold": True}),
        )
        columns = [
            {"header": "Region"},
            {"header": "Units"},
            {"header": "Double", "formula": "=[@Units]*2"},
        ]
        rows = [["North", 10], ["South", 20], ["North", 30]]
        data.add_table("B2:D5", {"name": "Sales", "columns": columns, "data": rows})
        data.conditional_format("C3:C5", {"type": "formula", "criteria": "=C3>15", "format": bold})
        data.data_validation("B3:B5", {"validate": "list", "source": ["North", "South"]})
        data.merge_range("B8:C8", "Merged")
        data.write_comment("B8", "About North")
        data.write_url("B9", "https://example.org")
        data.write_rich_string("B10", "Far No", bold, "rth", " office")
        data.write_array_formula("F7:F8", "{=C3:C4*3}")
        data.add_sparkline("F3", {"range": "Data!C3:C5"})
        data.set_column("C:C", 20)
        data.freeze_panes(2, 0)
        data.set_header("&C&A North && co")
        book.define_name("Units", "=Data!$C$3:$C$5")
        report.write_column(
            "A1", ["=SUM(Data!C3:C5)", '=SUMIF(Sales[Region],"North",Sales[Double])', "=Data!C4"]
        )
        chart = book.add_chart({"type": "column"})
        chart.add_series({"categories": "=Data!$B$3:$B$5", "values": "=Data!$C$3:$C$5"})
        data.insert_chart("H4", chart)
    return tmp_path / "book.xlsx"


def edit(docs, file, *edits):
    docs("xlsx", "edit", file, json.dumps(edits), "-o", "out.xlsx")
    findings = json.loads(docs.run("check", "out.xlsx", "--format", "json").stdout)
    assert [finding for finding in findings if finding["code"] != "formula-error"] == []
    return docs.folder / "out.xlsx"


def report(file):
    return [value for (sheet, _), value in cells(file, results=True).items() if sheet == "Report"]


def test_an_edit_rewrites_only_what_it_changes(docs, book):
    docs("recalc", book, "-o", book)
    out = edit(docs, book, {"op": "set", "at": "Report!B1", "value": 5})
    assert changed_parts(book, out) == {"xl/worksheets/sheet2.xml"}


def test_unknown_markup_survives_in_a_sheet_that_is_rewritten(docs, tmp_path):
    kept = ['odd:row="1"', 'odd:cell="2"', '<odd:inside a="3"/>', "<odd:after>4</odd:after>"]
    row = f'<x:row r="1" {kept[0]}><x:c r="A1" {kept[1]}><x:v>1</x:v>{kept[2]}</x:c></x:row>'
    write_raw(tmp_path / "raw.xlsx", row, after=kept[3])
    out = edit(docs, "raw.xlsx", {"op": "set", "at": "B1", "value": "new", "style": {"bold": True}})
    assert [markup for markup in kept if markup.encode() not in parts(out)["xl/sheet.xml"]] == []
    assert load(out)["Sheet"]["B1"].font.b


def test_everything_follows_inserted_rows_and_columns(docs, book, libreoffice):
    out = edit(
        docs,
        book,
        {"op": "insert_rows", "at": "Data!4:5"},
        {"op": "insert_columns", "at": "Data!A:A"},
        {"op": "set", "at": "Data!C4", "values": [["North", 1], ["South", 2]]},
    )
    workbook = load(out)
    data = workbook["Data"]
    assert (data.tables["Sales"].ref, data.tables["Sales"].autoFilter.ref) == ("C2:E7", "C2:E7")
    assert [(str(rule.sqref), rule.rules[0].formula) for rule in data.conditional_formatting] == [
        ("D3:D7", ["D3>15"])
    ]
    assert str(data.data_validations.dataValidation[0].sqref) == "C3:C7"
    assert (str(data.merged_cells), data["C10"].comment.text) == ("C10:D10", "About North")
    assert data["C11"].hyperlink.target == "https://example.org"
    assert (data["G9"].value.ref, data["G9"].value.text) == ("G9:G10", "=D3:D6*3")
    assert data.column_dimensions["D"].width == pytest.approx(20.7, abs=0.1)
    assert workbook.defined_names["Units"].attr_text == "Data!$D$3:$D$7"
    chart = data._charts[0]
    values = chart.series[0].val.numRef
    assert (chart.anchor._from.row, chart.anchor._from.col, values.f) == (5, 8, "Data!$D$3:$D$7")
    assert [point.v for point in values.numCache.pt] == [10, 1, 2, 20, 30]
    assert (
        b"<xm:f>Data!D3:D7</xm:f><xm:sqref>G3</xm:sqref>" in parts(out)["xl/worksheets/sheet1.xml"]
    )
    assert report(out) == report(*libreoffice.convert([out], "xlsx")) == [63, 82, 20]


def test_deleted_cells_shrink_ranges_and_break_single_references(docs, book):
    out = edit(
        docs,
        book,
        {"op": "delete_rows", "at": "Data!3:4"},
        {"op": "delete_columns", "at": "Data!F:F"},
    )
    assert report(out) == [30, 60, "#REF!"]
    assert [rule.rules[0].formula for rule in load(out)["Data"].conditional_formatting] == [
        ["C3>15"]
    ]
    out = edit(docs, book, {"op": "delete_columns", "at": "Data!B:B"})
    assert load(out)["Data"].tables["Sales"].column_names == ["Units", "Double"]
    assert cells(out, results=False)["Report", "A2"] == '=SUMIF(#REF!,"North",Sales[Double])'


def test_random_insertions_change_no_result_and_deleting_them_restores_the_sheet(docs, book):
    docs("recalc", book, "-o", book)
    chance, inserts, deletes = random.Random(4), [], []
    for _ in range(12):
        kind, line = chance.choice(
            [("rows", chance.choice("123456")), ("columns", chance.choice("ABCDEFG"))]
        )
        inserts.append({"op": f"insert_{kind}", "at": f"Data!{line}:{line}"})
        deletes.insert(0, {"op": f"delete_{kind}", "at": f"Data!{line}:{line}"})
    assert report(edit(docs, book, *inserts)) == report(book)
    assert docs("read", edit(docs, book, *inserts, *deletes), "--formulas") == docs(
        "read", book, "--formulas"
    )


def test_appended_rows_get_formulas_and_ranges_grow(docs, book):
    out = edit(
        docs,
        book,
        {"op": "append_rows", "at": "Sales", "rows": [["North", 1], {"Units": 2}, ["West", 3]]},
    )
    assert report(out) == [66, 82, 20]
    data = load(out)["Data"]
    assert (data.tables["Sales"].ref, str(data.merged_cells)) == ("B2:D8", "B11:C11")
    assert data._charts[0].series[0].val.numRef.f == "Data!$C$3:$C$8"


def test_formulas_follow_renamed_sheets_and_columns(docs, book):
    out = edit(
        docs,
        book,
        {"op": "set_sheet", "at": "Data", "name": "Q1 data", "position": 2},
        {"op": "set", "at": "Q1 data!B2", "value": "Area [old]"},
    )
    formulas = cells(out, results=False)
    assert load(out).sheetnames == ["Report", "Q1 data"]
    assert formulas["Report", "A1"] == "=SUM('Q1 data'!C3:C5)"
    assert formulas["Report", "A2"] == "=SUMIF(Sales[Area '[old']],\"North\",Sales[Double])"
    assert report(out) == [60, 80, 20]


def test_a_deleted_sheet_takes_its_parts_with_it(docs, book):
    out = edit(docs, book, {"op": "delete_sheet", "at": "Data"})
    assert report(out) == ["#REF!"] * 3
    assert [
        name for name in parts(out) if "chart" in name or "table" in name or "comments" in name
    ] == []


def test_replace_reaches_runs_formulas_notes_lists_and_headers(docs, book, tmp_path):
    assert (
        "Replaced 7 occurrences"
        in docs.run("replace", book, "North", "=Nord & co", "-o", "out.xlsx").stderr
    )
    out = tmp_path / "out.xlsx"
    assert [name for name, data in parts(out).items() if b"North" in data] == []
    data = load(out, rich_text=True)["Data"]
    assert (data["B3"].value, data["B3"].data_type) == ("=Nord & co", "s")
    assert str(data["B10"].value) == "Far =Nord & co office"
    assert (
        b"&amp;C&amp;A =Nord &amp;&amp; co &amp;&amp; co" in parts(out)["xl/worksheets/sheet1.xml"]
    )


def test_formulas_spill_until_something_is_in_the_way(docs, book):
    out = edit(docs, book, {"op": "set", "at": "Report!C1", "formula": "SORT(Units,1,-1)"})
    assert docs("xlsx", "export", out, "--range", "Report!C:C") == "30\n20\n10\n"
    assert b'name="XLDAPR"' in parts(out)["xl/metadata.xml"]
    out = edit(docs, out, {"op": "set", "at": "Report!C3", "value": "mine"})
    assert cells(out, results=True)["Report", "C3"] == "mine"
    assert "Report!C1: #SPILL!" in docs.run("check", out).stdout


def test_any_text_comes_back_as_it_was_written(docs, book):
    chance = random.Random(4)
    pieces = [
        "=",
        "<&>",
        '"',
        "'",
        " ",
        "\t",
        "\n",
        "\r",
        "\x01",
        "_x000D_",
        "é",
        "😀",
        "007",
        "2024-01-31",
    ]
    rows = [["".join(chance.choices(pieces, k=chance.randrange(1, 5)))] for _ in range(200)]
    out = edit(
        docs,
        book,
        {"op": "set", "at": "Report!E1", "values": [[{"text": text}] for [text] in rows]},
    )
    assert (
        json.loads(docs("xlsx", "export", out, "--range", "Report!E:E", "--format", "json")) == rows
    )


def test_later_edits_see_new_pictures_and_replace_new_links(docs, book, tmp_path):
    Image.new("RGB", (40, 20), "red").save(tmp_path / "logo.png")
    out = edit(
        docs,
        book,
        {"op": "add_image", "at": "Data!B6", "path": "logo.png"},
        {"op": "append_rows", "at": "Sales", "rows": [["East", 5]]},
        {"op": "add_image", "at": "Report!G2", "path": "logo.png"},
        {"op": "set", "at": "Report!H1", "value": {"link": "https://example.org/old"}},
        {"op": "insert_rows", "at": "Report!1:1"},
        {"op": "set", "at": "Report!H2", "value": {"link": "https://example.org/new"}},
        {"op": "add_image", "at": "Report!G9", "path": "logo.png"},
        {"op": "delete_drawings", "at": "Report!G9"},
    )
    workbook = load(out)
    rows = [[image.anchor._from.row + 1 for image in sheet._images] for sheet in workbook]
    assert rows == [[7], [3]]
    assert workbook["Report"]["H2"].hyperlink.target == "https://example.org/new"
    assert parts(out)["xl/worksheets/sheet2.xml"].count(b"<hyperlink ") == 1


def test_styles_sizes_links_and_pictures(docs, book, tmp_path):
    Image.new("RGB", (40, 20), "red").save(tmp_path / "logo.png")
    out = edit(
        docs,
        book,
        {"op": "set", "at": "Report!C:C", "style": {"format": "0.0%", "fill": "#EEEEEE"}},
        {
            "op": "set",
            "at": "Report!C5",
            "values": [[0.5, {"text": "Back", "link": "#Data!A1"}, 1e10]],
        },
        {"op": "set", "at": "Report!A7:B8", "style": {"border": "outline", "italic": True}},
        {"op": "merge", "at": "Report!A10:B10"},
        {"op": "resize", "at": "Report!2:2", "height": 30, "hidden": True},
        {"op": "add_image", "at": "Report!G2", "path": "logo.png"},
        {"op": "delete_drawings", "at": "Data"},
        {"op": "unmerge", "at": "Data"},
        {"op": "clear", "at": "Data!B9:B10", "formats": True},
    )
    workbook = load(out)
    sheet, data = workbook["Report"], workbook["Data"]
    assert (sheet["C5"].number_format, sheet["C5"].fill.fgColor.rgb) == ("0.0%", "FFEEEEEE")
    assert (sheet["A7"].border.left.style, sheet["A7"].border.right.style) == ("thin", None)
    assert (sheet["D5"].hyperlink.location, str(sheet.merged_cells)) == ("Data!A1", "A10:B10")
    assert (sheet.row_dimensions[2].height, sheet.row_dimensions[2].hidden) == (30, True)
    assert sheet.column_dimensions["E"].width > 11
    assert (len(sheet._images), len(data._charts), str(data.merged_cells)) == (1, 0, "")
    assert (data["B9"].value, data["B9"].hyperlink) == (None, None)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"op": "set", "at": "A1", "value": 1}, "write it as `Data!A1`"),
        ({"op": "set", "at": "Dta!A1", "value": 1}, "use one of `Data`, `Report`"),
        ({"op": "set", "at": "Data!A1", "value": "=1+1"}, '{"formula": "=1+1"}'),
        ({"op": "set", "at": "Data!A1", "formula": "SUMM(B1)"}, "no function `SUMM`"),
        ({"op": "set", "at": "Data!A1", "formula": "IF(B1;1;2)"}, "separate arguments with commas"),
        ({"op": "set", "at": "Data!A1", "formula": "ROUND(B1)"}, "ROUND takes 2 arguments"),
        ({"op": "set", "at": "Data!A1", "formula": "SUM(Sales[Unit])"}, "no column `Unit`"),
        ({"op": "set", "at": "Data!A1:A2", "values": [[1, 2]]}, "each inner list is a row"),
        (
            {"op": "set", "at": "Data!A1", "value": 4111111111111111},
            "more digits than a cell keeps",
        ),
        ({"op": "set", "at": "Data!A1", "style": {"format": "currency"}}, "not a number format"),
        ({"op": "set", "at": "Data!F8", "value": 1}, "array formula fills F7:F8"),
        ({"op": "insert_rows", "at": "Data!8:8"}, "cut through the array formula"),
        ({"op": "delete_rows", "at": "Data!2:2"}, "would lose its header"),
        ({"op": "merge", "at": "Report!A1:A2"}, "the value of A2 would be lost"),
        ({"op": "set", "at": "Data!C8", "value": 1}, "hidden under the merged cells B8:C8"),
        ({"op": "add_sheet", "name": "data"}, "already a sheet"),
        (
            {
                "op": "add_table",
                "at": "Report!A1",
                "name": "T",
                "columns": [{"name": "a"}],
                "rows": [],
            },
            "not empty",
        ),
        ({"op": "add_chart", "at": "Report!D1", "data": "Data!A2:B5"}, "holds text, not numbers"),
    ],
)
def test_a_faulty_edit_says_what_to_write_and_changes_nothing(docs, book, wrong, message):
    before = book.read_bytes()
    edits = [{"op": "set", "at": "Report!Z1", "value": 1}, wrong]
    refusal = docs.refused("xlsx", "edit", book, json.dumps(edits), "-o", book)
    assert refusal.startswith("error: edit 2")
    assert message in refusal
    assert book.read_bytes() == before


def test_each_new_table_gets_an_id_of_its_own(docs, book, tmp_path):
    table = {"op": "add_table", "columns": [{"name": "Item"}], "rows": [[1]]}
    edits = [table | {"name": f"List_{row}", "at": f"Data!K{row}"} for row in (1, 5)]
    docs("xlsx", "edit", book, json.dumps(edits), "-o", "out.xlsx")
    tables = load(tmp_path / "out.xlsx")["Data"].tables.values()
    assert {table.name: table.id for table in tables} == {"Sales": 1, "List_1": 2, "List_5": 3}
