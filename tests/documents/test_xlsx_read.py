"""Reading and calculating spreadsheets that other programs wrote."""

import datetime
import json
import random
import zipfile

import pytest
import xlsxwriter
from PIL import Image
from tool import changed_parts, parts
from workbooks import cells, write_raw


@pytest.mark.parametrize("options", [{}, {"date_1904": True}, {"constant_memory": True}])
def test_values_read_the_same_however_they_are_stored(docs, tmp_path, options):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx", options) as book:
        sheet = book.add_worksheet("Q1 | data")
        sheet.write_row("B2", ["a|b\nc", "_x0041_ <b>", 0.1 + 0.2, True])
        moments = [
            (datetime.date(2024, 2, 29), "d mmm"),
            (datetime.datetime(2024, 2, 29, 13, 5), 22),
            (datetime.time(7, 30), "h:mm AM/PM"),
            (1.5, "[h]:mm"),
        ]
        for column, (moment, code) in enumerate(moments, 1):
            sheet.write(8, column, moment, book.add_format({"num_format": code}))
        sheet.write_comment("B9", "Leap day")
    assert docs("read", "book.xlsx") == (
        "## Q1 | data\n\n| | B | C | D | E |\n|---|---|---|---|---|\n"
        "| 2 | a\\|b<br>c | \\_x0041\\_ \\<b> | 0.3 | TRUE |\n"
        "| 9 | 2024-02-29 | 2024-02-29 13:05:00 | 07:30:00 | 36:00:00 |\n\n"
        "- Note on B9: Leap day\n"
    )


def test_xls_and_ods_read_as_their_xlsx_does(docs, tmp_path, libreoffice):
    rows = [["Day", "Sum"], ["2024-02-29", {"formula": "6*7"}], ["2024-03-01 08:30", "née"]]
    edits = [{"op": "add_sheet", "name": "Log"}, {"op": "set", "at": "B2", "values": rows}]
    docs("xlsx", "create", json.dumps(edits), "-o", "log.xlsx")
    for extension in ("xls", "ods"):
        [copy] = libreoffice.convert([tmp_path / "log.xlsx"], extension)
        assert docs("read", copy) == docs("read", "log.xlsx")
        assert "not an xlsx file" in docs.refused("recalc", copy, "-o", "out.xlsx")


def test_shared_formulas_and_prefixed_markup_without_results(docs, tmp_path):
    write_raw(
        tmp_path / "book.xlsx",
        "<x:row><x:c><x:v>2</x:v></x:c>"
        '<x:c><x:f t="shared" si="0" ref="B1:B2">A1*10</x:f></x:c></x:row>'
        '<x:row><x:c><x:v>3</x:v></x:c><x:c><x:f t="shared" si="0"/></x:c></x:row>',
    )
    assert "| 2 | 3 | `=A2*10` → 30 |" in docs("read", "book.xlsx", "--formulas")
    assert "[missing-value]" in docs.run("check", "book.xlsx").stdout
    docs("recalc", "book.xlsx", "-o", "done.xlsx")
    assert cells(tmp_path / "done.xlsx", results=True)["Sheet", "B2"] == 30
    assert changed_parts(tmp_path / "book.xlsx", tmp_path / "done.xlsx") == {"xl/sheet.xml"}
    docs("check", "done.xlsx")


def test_what_cannot_be_calculated_is_named_and_keeps_its_value(docs, tmp_path):
    formulas = [("CUBEVALUE(1)", 7), ("IFERROR(A1,0)+1", 0), ("D1+1", 5), ("C1+1", 6), ("1/0", 0)]
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet("S")
        for column, (formula, old) in enumerate(formulas):
            sheet.write_formula(0, column, formula, None, old)
    assert "| 1 | 7 | 8 | 5 | 6 | #DIV/0! |" in docs("read", "book.xlsx")
    messages = docs.run("recalc", "book.xlsx", "-o", "done.xlsx").stderr
    assert "CUBEVALUE is not supported, so the old value, if any, stays in S!A1" in messages
    assert "circular reference, so the old value, if any, stays in S!C1, S!D1" in messages
    assert "#DIV/0! in S!E1" in messages
    assert list(cells(tmp_path / "done.xlsx", results=True).values()) == [7, 8, 5, 6, "#DIV/0!"]
    findings = json.loads(docs.run("check", "done.xlsx", "--format", "json").stdout)
    assert [(finding["code"], finding["place"]) for finding in findings] == [
        ("circular-reference", "S!C1"),
        ("circular-reference", "S!D1"),
        ("formula-error", "S!E1"),
    ]


def test_a_long_chain_is_calculated_from_its_far_end(docs):
    edits = [
        {"op": "add_sheet", "name": "S"},
        {"op": "set", "at": "A1:A30000", "formula": "A2+1"},
        {"op": "set", "at": "B1:B30000", "formula": "MATCH(ROW(),A:A,0)"},
    ]
    docs("xlsx", "create", json.dumps(edits), "-o", "chain.xlsx")
    assert docs("xlsx", "export", "chain.xlsx", "--range", "A1:B2") == "30000,30000\n29999,29999\n"


def test_a_small_file_that_would_print_without_end_is_refused(docs, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["x" * 30_000] * 40_000)
    assert "more than 1 GiB" in docs.refused("read", "book.xlsx")
    assert len(docs("read", "book.xlsx", "--range", "A1")) > 30_000


def test_check_knows_what_excel_would_repair(docs, tmp_path):
    write_raw(
        tmp_path / "book.xlsx",
        '<x:row r="2"><x:c r="A2" s="9"><x:f>XLOOKUP(1,1,1)</x:f><x:v>1</x:v></x:c></x:row>'
        '<x:row r="1"/>',
        after="<x:pageMargins/><x:mergeCells>"
        '<x:mergeCell ref="B1:C2"/><x:mergeCell ref="C2:D3"/></x:mergeCells>',
    )
    findings = json.loads(docs.run("check", "book.xlsx", "--format", "json").stdout)
    codes = {"element-order", "cell-order", "missing-style", "overlap", "function-prefix"}
    assert {finding["code"] for finding in findings} == codes


CLEAN = "Day,Item,Price\n2024-01-31,Tea,1234.5\n2024-02-01,Rice,-2\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        b"Day;Item;Price\n31.01.2024;Tea;1.234,50\n01.02.2024;Rice;-2,00\n",
        b'sep=|\nDay|Item|Price\n1/31/2024|Tea|"1,234.50"\n2/1/2024|Rice|(2)\n',
        b'Day, Item, Price\n\n31 Jan 2024, Tea, 1 234.5\n"Feb 1, 2024", Rice, -2',
    ],
)
def test_csv_as_people_save_it(docs, tmp_path, saved):
    (tmp_path / "saved.csv").write_bytes(saved)
    assert docs("xlsx", "export", "saved.csv") == CLEAN


def import_csv(docs, text, **options):
    (docs.folder / "in.csv").write_text(text)
    edit = {"op": "import", "at": "A1", "path": "in.csv", "table": "Rows", **options}
    return docs.run(
        "xlsx", "create", json.dumps([{"op": "add_sheet", "name": "S"}, edit]), "-o", "out.xlsx"
    )


def test_imported_text_stays_text_and_titles_stay_above_the_table(docs, tmp_path):
    assert (
        import_csv(
            docs, "Stock, all shops\nZip;Note;Share\n007;=1+1;5%\n123;@cmd;12,5%\n"
        ).returncode
        == 0
    )
    assert cells(tmp_path / "out.xlsx", results=False) == {}
    exported = docs("xlsx", "export", "out.xlsx", "--range", "Rows", "--format", "json")
    assert json.loads(exported) == [
        ["Zip", "Note", "Share"],
        ["007", "=1+1", 0.05],
        ["123", "@cmd", 0.125],
    ]
    assert "007,'=1+1,0.05\n" in docs("xlsx", "export", "out.xlsx")


def test_a_total_in_the_file_is_not_counted_twice(docs):
    import_csv(
        docs, "Item,Cost\nTea,1\nRice,2\nTotal,3\n", columns=[{"name": "Cost", "total": "sum"}]
    )
    assert docs("xlsx", "export", "out.xlsx") == "Item,Cost\nTea,1\nRice,2\nTotal,3\n"
    assert docs("xlsx", "eval", "out.xlsx", "SUM(Rows[Cost])") == "3\n"


@pytest.mark.parametrize(
    ("field", "option", "value"),
    [("1.234", {"decimal": ","}, "1234"), ("01/02/2024", {"dates": "day_first"}, "2024-02-01")],
)
def test_an_ambiguous_field_is_never_guessed(docs, field, option, value):
    assert (
        f"line 2, column B: `{field}` leaves open" in import_csv(docs, f"a;b\nx;{field}\n").stderr
    )
    assert f"| {field} |" in docs("read", "in.csv")
    import_csv(docs, f"a;b\nx;{field}\n", **option)
    assert docs("xlsx", "export", "out.xlsx") == f"a,b\nx,{value}\n"


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"a,b\nx,1\ny,2,5\nz,3\n", "line 3 has 3 fields"),
        (b'a,b\n"x,1\ny,2\n', "line 2: a quotation mark"),
        (b"a,b\ncaf\xe9,1\n", "not UTF-8"),
    ],
)
def test_faulty_csv_is_refused_with_the_cause(docs, tmp_path, saved, cause):
    (tmp_path / "saved.csv").write_bytes(saved)
    assert cause in docs.refused("read", "saved.csv")


def test_each_sheet_is_drawn_with_its_conditional_formats(docs, tmp_path):
    edits = [
        {"op": "add_sheet", "name": "Empty"},
        {"op": "add_sheet", "name": "Marked"},
        {"op": "set", "at": "Marked!A1:A3", "formula": "ROW()"},
        {
            "op": "add_rule",
            "at": "Marked!A1:A3",
            "rule": {"above": 2},
            "style": {"fill": "#FF00FF"},
        },
    ]
    docs("xlsx", "create", json.dumps(edits), "-o", "book.xlsx")
    pictures = [
        Image.open(tmp_path / path) for path in docs("render", "book.xlsx", "-o", "out").split()
    ]
    counts = [
        {color: count for count, color in one.getcolors(99999)}.get((255, 0, 255), 0)
        for one in pictures
    ]
    # One cell is 64 by 20 pixels.
    assert counts == [0, pytest.approx(64 * 20, rel=0.15)]


def test_damaged_workbooks_end_in_an_error_and_never_in_a_panic(docs, tmp_path):
    docs.run_examples("xlsx")
    whole, chance = parts(tmp_path / "budget.xlsx"), random.Random(4)
    for _ in range(60):
        name = chance.choice(sorted(whole))
        start = chance.randrange(len(whole[name]))
        filler = chance.choice([b"", b"0", b"-1", b"99999999999", b"XFE", b"<"])
        damaged = whole[name][:start] + filler + whole[name][start + chance.randrange(8) :]
        with zipfile.ZipFile(tmp_path / "damaged.xlsx", "w") as archive:
            for part, data in (whole | {name: damaged}).items():
                archive.writestr(part, data)
        for command in (
            ["read"],
            ["check"],
            ["recalc", "-o", "out.xlsx"],
            ["convert", "-o", "out.pdf"],
        ):
            outcome = docs.run(*command, "damaged.xlsx")
            assert outcome.returncode in (0, 1), (command, damaged, outcome.stderr)
