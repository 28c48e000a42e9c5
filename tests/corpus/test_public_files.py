"""Public files through the real program. `scripts/check-corpus` runs these."""

from pathlib import Path

import pytest

from support.pdf import extract_with_the_example_skill


@pytest.fixture
def corpus(request):
    return Path(request.config.getoption("--shared")).resolve() / "corpus"


def test_the_pdf_skill_reads_a_court_transcript(bottega, model, corpus):
    pdf = corpus / "documents/pdf/pdfplumber-scotus-transcript-p1.pdf"
    assert "SUPREME COURT OF THE UNITED STATES" in extract_with_the_example_skill(
        bottega, model, pdf
    )
