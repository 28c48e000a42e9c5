"""`bottega run` and `eval` with one sandboxed command, beside sandbox-runtime and bubblewrap."""

import ctypes
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from figures import Beside, Figure, against_peer, counted, medians
from inputs import skill, write, write_real_skills
from model import RUN, RUN_TEN, home_with_model
from plan import Plan
from processes import BARE_SANDBOX, PROGRAM, Home, rounds_for
from server import elapsed

SET_CHILD_SUBREAPER = 36


def measure(plan: Plan) -> Iterator[Figure]:
    assert ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    with home_with_model() as home:
        run = partial(with_orphans, home, str(PROGRAM), "run", RUN)
        peer = partial(with_orphans, home, os.environ["SANDBOX_RUNTIME"], "true")
        bare = partial(with_orphans, home, *BARE_SANDBOX)
        ten = partial(with_orphans, home, str(PROGRAM), "run", RUN_TEN)
        one, many, theirs, least = medians(21, run, ten, peer, bare)
        beside = Beside("sandbox-runtime", theirs)
        yield against_peer("run", "one command, the built-in skills", one, beside, 10)
        yield against_peer("run", "each further command", (many - one) / 9, beside, 10)
        ours, theirs = medians(21, partial(elapsed, run), partial(elapsed, peer))
        beside = Beside("sandbox-runtime", theirs)
        yield against_peer(
            "run, by the clock", "one command, the built-in skills", ours, beside, 10
        )

        floor = Beside("bare bubblewrap", least)
        for count in plan.sizes(1, 1000):
            tree = write_real_skills(plan.corpus, home.fresh(), count)
            [ours] = medians(rounds_for(count), partial(run, f"--skill={tree}"))
            yield Figure("run", counted(count, "skill"), ours, floor)
        for count in plan.sizes(1, 10):
            case = {"prompt": RUN, "assertions": [{"script": "true"}]}
            suite = {"notes/evals/evals.json": json.dumps({"evals": [case] * count}).encode()}
            folder = write(home.fresh(), skill("notes") | suite) / "notes"
            ours = with_orphans(
                home, str(PROGRAM), "eval", str(folder), "--only=outcome", "--threshold=0"
            )
            # Each case runs with the skill and without.
            floor = Beside("bare bubblewrap", 2 * count * least)
            yield Figure("eval", counted(count, "case"), ours, floor)


def with_orphans(home: Home, *command: str) -> float:
    """Bubblewrap exits before the first process of its sandbox, whose time would go uncounted."""
    cpu = home.cpu(*command)
    with suppress(ChildProcessError):
        while usage := os.wait3(0)[2]:
            cpu += (usage.ru_utime + usage.ru_stime) * 1000
    return cpu
