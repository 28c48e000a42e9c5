"""Times extracting the text and the tables of PDFs."""

from timing import TOOL, best, compare, corpus_files, python

PYPDF = """
import pypdf
for page in pypdf.PdfReader(argv[1]).pages: print(page.extract_text())
"""
PDFPLUMBER = """
import pdfplumber
for page in pdfplumber.open(argv[1]).pages: print(page.extract_tables())
"""


def main() -> None:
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


if __name__ == "__main__":
    main()
