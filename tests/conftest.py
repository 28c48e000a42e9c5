import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from support.backends import Postgres, SeaweedFs, shared_stores
from support.console import Console
from support.model import ScriptedModel
from support.program import Program
from support.servers import GitHost

for name in list(os.environ):
    if name.startswith("ANTHROPIC_"):
        del os.environ[name]


def pytest_addoption(parser):
    parser.addoption("--shared", help="the folder that holds corpus/, for tests/corpus")
    parser.addoption(
        "--on-shared-stores", action="store_true", help="use PostgreSQL and S3 throughout"
    )
    parser.addoption("--record-schema", action="store_true", help="add to tests/stored")


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as service:
        yield service


@pytest.fixture(scope="session")
def s3():
    with SeaweedFs() as service:
        yield service


@pytest.fixture
def model():
    model = ScriptedModel()
    yield model
    model.close()
    assert model.faults == []
    assert [step for step in model.steps if not step.get("optional")] == []


@pytest.fixture
def bottega(request, tmp_path, model):
    program = Program(tmp_path, model)
    if request.config.getoption("--on-shared-stores"):
        program.environment |= shared_stores(*map(request.getfixturevalue, ("postgres", "s3")))
    yield program
    for server in program.servers:
        server.kill()
        assert "panicked" not in server.log()


@pytest.fixture
def server(bottega):
    return bottega.serve()


@pytest.fixture
def cluster(bottega, postgres, s3):
    """The program, set up so that each `node()` joins the others."""
    bottega.environment |= shared_stores(postgres, s3)
    return bottega


@pytest.fixture
def github(bottega, tmp_path):
    """Stands in for github.com. Ask for it before `server`."""
    with GitHost(tmp_path / "github") as host:
        bottega.environment["BOTTEGA_GITHUB_URL"] = host.url
        yield host


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "install Debian's chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    consoles = []

    def open_console(server, **options):
        consoles.append(Console(browser, server.url, **options))
        return consoles[-1]

    yield open_console
    for console in consoles:
        console.page.context.close()
    assert [fault for console in consoles for fault in console.faults] == []
