"""Looking at PDFs without the tool, so that tests do not take its word."""

import re
import subprocess
import unicodedata
from collections import Counter

import pdfplumber
import pypdf
import pypdfium2

PASSWORDS = {"pdfplumber-password-example": "test", "pypdf-r6-user-password": "asdfzxcv"}


def password_of(file):
    return PASSWORDS.get(file.stem, "")


def assert_sound(file, password=""):
    """qpdf finds nothing to warn of, and pypdf reads every page in its strict mode."""
    check = subprocess.run(
        ["qpdf", f"--password={password}", "--check", file], capture_output=True, text=True
    )
    assert check.returncode == 0, check.stdout + check.stderr
    for page in pypdf.PdfReader(file, strict=True, password=password or None).pages:
        page.get_contents()


def page_texts(file, password=""):
    """As PDFium, the engine of Chrome, extracts them."""
    document = pypdfium2.PdfDocument(file, password=password)
    return [page.get_textpage().get_text_range() for page in document]


def picture(file):
    """The first page as PDFium draws it, in shades of grey."""
    document = pypdfium2.PdfDocument(file)
    document.init_forms()
    if document.formenv:
        pypdfium2.raw.FPDF_SetFormFieldHighlightAlpha(document.formenv, 0)
    return document[0].render().to_pil().convert("L")


def words(text):
    return Counter(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text)))


def share_of_words(markdown, file, password=""):
    """How many of the words that PDFium finds are in the Markdown, from 0 to 1."""
    expected = words("\n".join(page_texts(file, password)))
    return (expected & words(markdown)).total() / expected.total() if expected else 1


def squeezed(rows):
    """The rows of a table without their white space, on which extractors differ."""
    return [["".join((cell or "").split()) for cell in row] for row in rows]


def ruled_tables(file, password=""):
    """pdfplumber's tables, without the frames and charts that it takes for tables too."""
    with pdfplumber.open(file, password=password) as document:
        tables = [squeezed(table) for page in document.pages for table in page.extract_tables()]
    return [table for table in tables if sum(sum(map(bool, row)) > 1 for row in table) > 1]
