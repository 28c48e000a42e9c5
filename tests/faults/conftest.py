import json

import pytest
from load import Worker


@pytest.fixture
def model():
    model = Worker()
    yield model
    model.close()
    assert model.faults == []


@pytest.fixture
def report(capsys):
    def show(figures):
        with capsys.disabled():
            print(f"\n    {json.dumps(figures)}")

    return show
