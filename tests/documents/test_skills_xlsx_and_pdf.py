"""Every example in the xlsx and pdf skills runs, and what it makes opens in other programs."""

import json
import re

from forms import write_form
from jsonschema import Draft202012Validator
from pdfs import assert_sound, page_texts
from tool import SKILLS
from workbooks import cells, load


def test_the_xlsx_skill(docs, tmp_path, libreoffice):
    printed = docs.run_examples("xlsx")
    assert "\n14200\n" in printed
    assert "North,958.8\nSouth,7171.5\n" in printed
    workbooks = sorted(tmp_path.glob("*.xlsx"))
    for workbook in workbooks:
        docs("check", workbook)
    results = cells(tmp_path / "budget-v2.xlsx", results=True)
    assert [results["Budget", cell] for cell in ("A8", "A10", "D11")] == ["Trips", "Training", 7150]
    assert len(load(tmp_path / "plan.xlsx")["Plan"]._charts) == 2
    printouts = {
        pdf.stem: "".join(page_texts(pdf)) for pdf in libreoffice.convert(workbooks, "pdf")
    }
    assert "118,850" in printouts["budget-v2"]
    assert "Revenue and margin" in printouts["plan"]


def test_the_schema_describes_the_examples(docs):
    validator = Draft202012Validator(json.loads(docs("xlsx", "schema")))
    pages = "".join(page.read_text() for page in (SKILLS / "xlsx").rglob("*.md"))
    batches = re.findall(r"<<'JSON'\n(.*?)^JSON$", pages, re.DOTALL | re.MULTILINE)
    assert len(batches) > 4
    for edit in (edit for batch in batches for edit in json.loads(batch)):
        validator.validate(edit)
    assert not validator.is_valid({"op": "set", "at": "A1", "colour": "red"})


def test_the_pdf_skill(docs, tmp_path):
    write_form(tmp_path / "form.pdf")
    assert 'North,"1,200","1,380",+15%\n' in docs.run_examples("pdf")
    for pdf in tmp_path.rglob("*.pdf"):
        assert_sound(pdf, "correct horse" if pdf.stem == "locked" else "")
    assert "Example Ltd" in page_texts(tmp_path / "open.pdf")[0]
    assert "APPROVED" in page_texts(tmp_path / "stamped.pdf")[0]
