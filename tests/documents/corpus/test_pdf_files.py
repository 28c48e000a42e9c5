"""Public PDFs through the document tool."""

import json
from collections import Counter

import pytest
from pdfs import assert_sound, page_texts, password_of, ruled_tables, share_of_words, squeezed


def test_it_has_the_words_that_pdfium_finds_and_renders(docs, pdf_file):
    password = password_of(pdf_file)
    assert (
        share_of_words(docs("read", pdf_file, "--password", password), pdf_file, password) >= 0.95
    )
    assert docs(
        "render", pdf_file, "--password", password, "-o", "out", "--pages", "1", "--dpi", "20"
    )


def test_a_changed_copy_is_sound_and_keeps_its_text(docs, pdf_file, tmp_path):
    password = password_of(pdf_file)
    docs("pdf", "merge", pdf_file, pdf_file, "--password", password, "-o", "twice.pdf")
    assert page_texts(tmp_path / "twice.pdf", password) == page_texts(pdf_file, password) * 2
    docs("pdf", "watermark", "twice.pdf", "DRAFT", "--password", password, "-o", "marked.pdf")
    docs("pdf", "flatten", "marked.pdf", "--password", password, "-o", "flat.pdf")
    assert_sound(tmp_path / "flat.pdf", password)
    docs("check", "flat.pdf", "--password", password)


@pytest.mark.parametrize(
    "name",
    ["nics-background-checks-2015-11", "table-curves-example", "federal-register-2020-17221"],
)
def test_ruled_tables_have_the_cells_that_pdfplumber_finds(docs, corpus, name):
    def letters(tables):
        # pdfplumber puts a raised mark on a line of its own, before its word.
        return [[[Counter(cell) for cell in row] for row in table] for table in tables]

    file = corpus / f"pdf/pdfplumber-{name}.pdf"
    tables = json.loads(docs("pdf", "tables", file, "--format", "json"))
    assert letters(squeezed(table["rows"]) for table in tables if table["ruled"]) == letters(
        ruled_tables(file)
    )


def test_a_turned_page_gives_the_same_table(docs, corpus):
    upright, turned = (
        corpus / f"pdf/pdfplumber-nics-background-checks-2015-11{end}.pdf"
        for end in ("", "-rotated")
    )
    assert docs("pdf", "tables", turned) == docs("pdf", "tables", upright)


@pytest.mark.parametrize("name", ["form", "libreoffice-form", "sf424-page2"])
def test_every_text_field_of_a_form_shows_its_value(docs, corpus, tmp_path, name):
    file = corpus / f"pdf/pypdf-{name}.pdf"
    fields = json.loads(docs("pdf", "fields", file, "--format", "json"))
    writable = [
        field
        for field in fields
        if field["type"] == "text" and "read_only" not in field.get("flags", [])
    ]
    values = {
        field["name"]: f"Ω{number}"[: field.get("max_length")]
        for number, field in enumerate(writable)
    }
    docs("pdf", "fill", file, json.dumps(values), "--flatten", "-o", "filled.pdf")
    assert_sound(tmp_path / "filled.pdf")
    assert values
    assert "".join(page_texts(tmp_path / "filled.pdf")).count("Ω") == len(values)
