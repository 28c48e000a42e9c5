"""Fixtures for the document tests. `scripts/documents/test` runs them."""

from pathlib import Path

import pytest
from tool import LibreOffice, Tool


def pytest_addoption(parser):
    parser.addoption("--shared", help="the folder that holds corpus/documents")


def pytest_generate_tests(metafunc):
    """A test that takes `xlsx_file`, `pdf_file` and so on runs for each such file of the corpus."""
    for extension in ("xlsx", "pdf", "docx", "pptx"):
        if f"{extension}_file" in metafunc.fixturenames:
            files = sorted((corpus_folder(metafunc.config) / extension).iterdir())
            metafunc.parametrize(f"{extension}_file", files, ids=lambda file: file.stem)


def corpus_folder(config):
    return Path(config.getoption("--shared")) / "corpus/documents"


@pytest.fixture
def corpus(request):
    return corpus_folder(request.config)


@pytest.fixture
def docs(tmp_path):
    """Runs `bottega-docs` in `tmp_path`."""
    return Tool(tmp_path)


@pytest.fixture(scope="session")
def libreoffice(tmp_path_factory):
    return LibreOffice(tmp_path_factory.mktemp("libreoffice"))
