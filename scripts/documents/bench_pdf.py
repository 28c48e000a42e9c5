"""Times extracting the text and the tables of PDFs, and drawing their pages."""

import tempfile
from pathlib import Path

from timing import TOOL, best, compare, corpus_files, python

PYPDF = """
import pypdf
for page in pypdf.PdfReader(argv[1]).pages: print(page.extract_text())
"""
PDFPLUMBER = """
import pdfplumber
for page in pdfplumber.open(argv[1]).pages: print(page.extract_tables())
"""
PDFIUM = """
import pypdfium2
for number, page in enumerate(pypdfium2.PdfDocument(argv[1])):
    page.render(scale=96 / 72).to_pil().save(f"{argv[2]}/{number}.png")
"""


def main(folder: Path) -> None:
    # Without those that need a password.
    files = [file for file in corpus_files() if best([TOOL, "pdf", "info", file])]
    compare(
        "read, markitdown",
        files,
        lambda file: [TOOL, "read", file],
        lambda file: ["markitdown", file],
    )
    compare(
        "read, pypdf", files, lambda file: [TOOL, "read", file], lambda file: python(PYPDF, file)
    )
    compare(
        "tables, pdfplumber",
        files,
        lambda file: [TOOL, "pdf", "tables", file],
        lambda file: python(PDFPLUMBER, file),
    )
    compare(
        "render, PDFium",
        files,
        lambda file: [TOOL, "render", file, "-o", folder],
        lambda file: python(PDFIUM, file, folder),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
