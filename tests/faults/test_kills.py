"""A hundred times `kill -9`, at random moments under load."""

import itertools
import random
import time

import pytest
from load import Load

KILLS = 100
MAX_PAUSE = 15


@pytest.mark.parametrize("count", [1, 3], ids=["embedded", "three nodes"])
def test_nothing_acknowledged_is_lost_and_each_session_goes_on(request, model, report, count):
    program = request.getfixturevalue("cluster" if count > 1 else "bottega")
    nodes, chance, died = [program.node() for _ in range(count)], random.Random(1), {}
    load = Load(nodes, model, sessions=6)
    with load.crowd() as crowd:
        for _ in range(KILLS):
            time.sleep(chance.uniform(0.2, 1.2) * count)
            place = chance.randrange(count)
            old = nodes[place]
            old.kill()
            died[old.name] = time.monotonic()
            # On another machine, a successor cannot know that the lease is of no more use.
            is_same_machine = count == 1 or chance.random() < 0.5
            nodes[place] = program.node(**{"BOTTEGA_DATA_DIR": old.data} if is_same_machine else {})
            assert not crowd.failures, crowd.failures
    figures = load.check()
    report(figures)
    assert figures["resumed"] >= KILLS / 5, "too few kills met a turn to show anything"
    assert figures["longest pause"] < MAX_PAUSE
    for requests in model.asked.values():
        for (_, earlier), (moment, later) in itertools.pairwise(requests):
            assert earlier == later or died[earlier] < moment, "two live nodes ran one session"
