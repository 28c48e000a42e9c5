"""Public workbooks through the document tool."""

import json

from pdfs import words
from tool import changed_parts, parts
from workbooks import cells, compare_results, load


def faults(docs, file):
    findings = json.loads(docs.run("check", file, "--format", "json").stdout)
    return {
        (finding["code"], finding["message"])
        for finding in findings
        if finding["code"] != "formula-error"
    }


def test_it_reads_and_renders(docs, xlsx_file):
    texts = [value for value in cells(xlsx_file, results=True).values() if isinstance(value, str)]
    assert words(" ".join(texts)).keys() <= words(docs("read", xlsx_file)).keys()
    assert (
        docs("read", xlsx_file, "--outline").count("\n## ")
        >= len(load(xlsx_file, read_only=True).sheetnames) - 1
    )
    assert docs("render", xlsx_file, "-o", "out", "--pages", "1", "--dpi", "20")


def test_recalc_reproduces_the_stored_results(docs, corpus):
    outcomes = [compare_results(docs, file) for file in sorted((corpus / "xlsx").iterdir())]
    total, wrong = (
        sum(count for count, _ in outcomes),
        [cell for _, cells in outcomes for cell in cells],
    )
    print(f"recalc reproduces {total - len(wrong)} of {total} results")
    assert len(wrong) < total * 0.001, wrong


def test_edited_copies_keep_their_parts_and_results_and_open_elsewhere(
    docs, corpus, libreoffice, tmp_path
):
    copies = []
    for file in sorted((corpus / "xlsx").iterdir()):
        sheets = [sheet.title for sheet in load(file, read_only=True).worksheets]
        there_and_back = [
            {"op": f"{verb}_{lines}", "at": f"{sheet}!{place}"}
            for verb in ("insert", "delete")
            for sheet in sheets[:3]
            for lines, place in (("rows", "1:2"), ("columns", "A:A"))
        ]
        additions = [
            {"op": "add_sheet", "name": "Added"},
            {
                "op": "set",
                "at": "Added!A1",
                "values": [["Item", "Sum"], ["Tea", {"formula": "6*7"}]],
            },
            {"op": "add_table", "at": "Added!A1:B2", "name": "AddedTable"},
            {"op": "add_chart", "at": "Added!D1", "data": "AddedTable"},
        ]
        copy = tmp_path / file.name
        docs("xlsx", "edit", file, json.dumps(there_and_back + additions), "-o", copy)
        assert parts(file).keys() - parts(copy).keys() <= {"xl/calcChain.xml"}, file.name
        assert not any(
            kind in name
            for name in changed_parts(file, copy)
            for kind in ("media", "theme", "Records")
        )
        assert faults(docs, copy) <= faults(docs, file), file.name
        before, after = cells(file, results=False), cells(copy, results=False)
        assert {place: text for place, text in after.items() if place[0] != "Added"} == before, (
            file.name
        )
        assert cells(copy, results=True)["Added", "B2"] == 42
        copies.append(copy)
    libreoffice.convert(copies, "csv")
