"""Times Word documents beside markitdown, python-docx and LibreOffice."""

from bench_docx_and_pptx import compare_all

compare_all(
    "docx",
    {"op": "insert", "markdown": "One more paragraph."},
    "python-docx",
    """
import docx
document = docx.Document(argv[1])
document.add_paragraph("One more paragraph.")
document.save(argv[2])
""",
)
