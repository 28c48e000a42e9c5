"""Looking at workbooks without the tool, so that tests do not take its word."""

import json
import math
import re
import warnings
import zipfile

import openpyxl
from openpyxl.reader.excel import ExcelReader
from tool import parts

VOLATILE = re.compile(r"\b(RAND|RANDBETWEEN|RANDARRAY|NOW|TODAY)\(")
RESULT = re.compile(
    rb"(</(?:\w+:)?f>|<(?:\w+:)?f\b[^>]*/>)\s*<((?:\w+:)?v)\b[^>]*?(?:/>|>.*?</\2>)", re.S
)


def load(file, **options):
    with warnings.catch_warnings():
        # It warns of each extension that it would drop on saving.
        warnings.simplefilter("ignore")
        return openpyxl.load_workbook(file, **options)


def cells(file, *, results):
    """Each cell's value or formula, by sheet and address. Dates stay numbers."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        reader = ExcelReader(file, read_only=True, data_only=results, keep_links=False)
        reader.read()
        reader.wb._date_formats = set()
        found = {}
        for sheet in reader.wb.worksheets:
            sheet.reset_dimensions()
            for cell in (cell for row in sheet.iter_rows() for cell in row):
                if cell.value is not None and (results or cell.data_type == "f"):
                    found[sheet.title, cell.coordinate] = getattr(cell.value, "text", cell.value)
        return found


def strip_results(source, target):
    """Copies a workbook without the results of its formulas."""
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts(source).items():
            archive.writestr(name, RESULT.sub(rb"\1", data) if "/worksheets/" in name else data)


def is_same(one, other):
    if type(one) in (int, float) and type(other) in (int, float):
        return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)
    return (one or "") == (other or "") if {one, other} <= {None, ""} else one == other


def compare_results(docs, file):
    """How many formulas use neither chance nor the clock, and which `recalc` gets wrong."""
    strip_results(file, docs.folder / "stripped.xlsx")
    docs("recalc", "stripped.xlsx", "-o", "first.xlsx")
    formulas, expected = cells(file, results=False), cells(file, results=True)
    found = cells(docs.folder / "first.xlsx", results=True)
    volatile = {place for place, text in formulas.items() if VOLATILE.search(str(text))}
    if volatile:
        # With their stored results put in their place, whatever depends on them can be compared.
        found = with_results_fixed(docs, {place: expected.get(place) for place in volatile})
    steady = [place for place in formulas if place not in volatile and place in expected]
    wrong = [
        (place, formulas[place], expected[place], found.get(place))
        for place in steady
        if not is_same(expected[place], found.get(place))
    ]
    return len(steady), wrong


def with_results_fixed(docs, results):
    edits = [
        {
            "op": "set",
            "at": f"{sheet}!{address}",
            "value": {"text": value} if isinstance(value, str) else value,
        }
        for (sheet, address), value in results.items()
    ]
    docs("xlsx", "edit", "stripped.xlsx", "-", "-o", "fixed.xlsx", stdin=json.dumps(edits))
    return cells(docs.folder / "fixed.xlsx", results=True)


def write_raw(file, rows, after=""):
    """The least that is a workbook, with the prefix `x` that some libraries give its elements."""
    schemas = "http://schemas.openxmlformats.org"
    main, kinds = (
        f"{schemas}/spreadsheetml/2006/main",
        f"{schemas}/officeDocument/2006/relationships",
    )
    types = "application/vnd.openxmlformats-officedocument.spreadsheetml"

    def link(kind, target):
        entry = f'<Relationship Id="a" Type="{kinds}/{kind}" Target="{target}"/>'
        return (
            f'<Relationships xmlns="{schemas}/package/2006/relationships">{entry}</Relationships>'
        )

    contents = {
        "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types">'
        '<Default Extension="rels"'
        ' ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{types}.sheet.main+xml"/>'
        f'<Override PartName="/xl/sheet.xml" ContentType="{types}.worksheet+xml"/></Types>',
        "_rels/.rels": link("officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": link("worksheet", "sheet.xml"),
        "xl/workbook.xml": f'<workbook xmlns="{main}" xmlns:r="{kinds}">'
        '<sheets><sheet name="Sheet" sheetId="1" r:id="a"/></sheets></workbook>',
        "xl/sheet.xml": f'<x:worksheet xmlns:x="{main}" xmlns:odd="urn:odd">'
        f"<x:sheetData>{rows}</x:sheetData>{after}</x:worksheet>",
    }
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in contents.items():
            archive.writestr(name, text)
