"""The commands that install and publish skills, beside npm's `skills`."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from figures import Beside, Figure, against_peer, counted, medians
from inputs import real_skills, write, write_real_skills
from model import home_with_model
from plan import Plan
from processes import PROGRAM, Command, cpu_of, new_home, rounds_for
from server import RefusedError, serve

INSTALLER = Path(__file__).parents[1] / "tests/typescript/node_modules/.bin/skills"
OPTIONS = ["-a", "claude-code", "-y"]


def measure(plan: Plan) -> Iterator[Figure]:
    yield single_skills(plan)
    for count in plan.sizes(1, 1000):
        with new_home() as home:
            tree = write_real_skills(plan.corpus, home.folder / "skills", count)
            size = counted(count, "skill")
            floor = Beside("cp", *medians(rounds_for(count), partial(home.copying, tree)))
            if count <= 1000 or plan.has_slow_peers:
                peer: Command = [os.environ["NEWER_NODE"], INSTALLER, "add", tree, "-s", "*"]
                ours, theirs = medians(
                    rounds_for(count),
                    partial(add, [PROGRAM, "add", tree], count),
                    partial(add, peer, count),
                )
                yield against_peer("add", size, ours, Beside("skills", theirs), 10)
            yield from life_cycle(tree, size, floor)
        if count <= 1000:
            yield from through_server(plan, count, floor)


def add(command: Command, count: int) -> float:
    """Into an empty project, with no verdict cached."""
    with new_home() as home:
        (project := home.fresh()).mkdir()
        cost = home.run(*command, *OPTIONS, may_find=True, cwd=project)
        installed = len(list(project.glob(".claude/skills/*/SKILL.md")))
        assert installed >= 0.98 * count, (command, installed)
        return cost.cpu


def single_skills(plan: Plan) -> Figure:
    """What one skill costs depends on which of the scanner's rules its words call for."""
    with new_home() as home:
        trees = (write(home.fresh(), files) for files in islice(real_skills(plan.corpus), 51))
        [median] = medians(51, lambda: add([PROGRAM, "add", next(trees)], 1))
    return Figure("add", "each of 51 skills alone", median, target=10)


def life_cycle(tree: Path, size: str, floor: Beside) -> Iterator[Figure]:
    with new_home() as home:
        yield Figure("add", size, home.cpu(PROGRAM, "add", tree, *OPTIONS, may_find=True), floor)
        for command in (["sync", "--frozen"], ["update", "-y"]):
            yield Figure(" ".join(command), size, home.cpu(PROGRAM, *command), floor)
        names = [folder.name for folder in (home.folder / ".claude/skills").iterdir()]
        yield Figure("remove", size, home.cpu(PROGRAM, "remove", *names), floor)


def through_server(plan: Plan, count: int, floor: Beside) -> Iterator[Figure]:
    """In the CPU time of the command and the server together."""
    with home_with_model() as home, serve(home) as server:
        tree, skills, taken = home.folder / "skills", real_skills(plan.corpus), 0
        while taken < count:
            try:
                server.upload(files := next(skills))
            except RefusedError:
                continue
            write(tree, files)
            taken += 1
        commands: dict[str, Command] = {
            "add server": ["add", "server", *OPTIONS],
            "apply": ["apply", tree, "--yes"],
            "apply, with no change": ["apply", tree, "--yes"],
        }
        for work, arguments in commands.items():
            before = cpu_of(server.pid)
            own = home.cpu(PROGRAM, *arguments)
            yield Figure(work, counted(count, "skill"), own + cpu_of(server.pid) - before, floor)
