import os

import pytest

from support.model import ScriptedModel
from support.program import Program
from support.servers import GitHost

for name in list(os.environ):
    if name.startswith("ANTHROPIC_"):
        del os.environ[name]


def pytest_addoption(parser):
    parser.addoption("--shared", help="the folder that holds corpus/, for tests/corpus")


@pytest.fixture
def model():
    model = ScriptedModel()
    yield model
    model.close()
    assert model.faults == []
    assert model.steps == []


@pytest.fixture
def bottega(tmp_path, model):
    program = Program(tmp_path, model)
    yield program
    for server in program.servers:
        server.kill()
        assert "panicked" not in server.log()


@pytest.fixture
def server(bottega):
    return bottega.serve()


@pytest.fixture
def github(bottega, tmp_path):
    """Stands in for github.com. Ask for it before `server`."""
    with GitHost(tmp_path / "github") as host:
        bottega.environment["BOTTEGA_GITHUB_URL"] = host.url
        yield host
