"""The commands that read local skills, beside agnix and skills-ref."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import skills_ref  # type: ignore[import-not-found]
from figures import Beside, Figure, Trial, against_peer, counted, medians
from inputs import ODD_SKILLS, requests, write, write_real_skills
from plan import Plan
from processes import PROGRAM, Command, Home, cpu_of, new_home, rounds_for

PEERS = Path(sys.executable).parent
CATALOG_SIZE = 1272


def measure(plan: Plan) -> Iterator[Figure]:
    for count in plan.sizes(1, 1000):
        with new_home() as home:
            tree = write_real_skills(plan.corpus, home.folder / "skills", count)
            yield from beside_peers(plan, home, tree, count)
            yield from beside_floor(plan, home, tree, count)
    for kilobytes in plan.sizes(10, 1000):
        for shape, make in ODD_SKILLS.items():
            with new_home() as home:
                tree = write(home.folder / "skills", make(kilobytes))
                ours, floor = medians(
                    3,
                    partial(home.cpu, PROGRAM, "check", tree, may_find=True),
                    partial(home.reading, tree),
                )
                yield Figure("check", f"{kilobytes:,} kB, {shape}", ours, Beside("grep", floor))
    if plan.has_slow_peers:
        yield described(plan)


def skills_ref_reads(folder: Path) -> bool:
    """It would stop at the first skill that its stricter YAML reader refuses."""
    try:
        skills_ref.read_properties(folder)
    except skills_ref.SkillError:
        return False
    return True


def beside_peers(plan: Plan, home: Home, tree: Path, count: int) -> Iterator[Figure]:
    if count > 1000 and not plan.has_slow_peers:
        return
    folders = [folder for folder in tree.iterdir() if skills_ref_reads(folder)]
    pairs: list[tuple[Command, str, Command, int]] = [
        (["check", tree], "agnix", [PEERS / "agnix", tree], 5),
        (["prompt", *folders], "skills-ref", [PEERS / "agentskills", "to-prompt", *folders], 20),
    ]
    for arguments, peer, same, lead in pairs:
        ours, theirs = medians(
            rounds_for(count),
            partial(home.cpu, PROGRAM, *arguments, may_find=True),
            partial(home.cpu, *same, may_find=True),
        )
        work, lead = str(arguments[0]), lead if count > 1 else 2
        yield against_peer(work, counted(count, "skill"), ours, Beside(peer, theirs), lead)


def beside_floor(plan: Plan, home: Home, tree: Path, count: int) -> Iterator[Figure]:
    query = requests(plan.corpus)[0]["query"]
    reading, copying = ("grep", partial(home.reading, tree)), ("cp", partial(home.copying, tree))
    own = partial(home.cpu, PROGRAM, may_find=True)
    trials: dict[str, tuple[Trial, tuple[str, Trial]]] = {
        "check": (partial(own, "check", tree), reading),
        "list": (partial(own, "list", tree, "--format=json"), reading),
        "prompt --for": (partial(own, "prompt", tree, f"--for={query}"), reading),
        "search": (partial(own, "search", query, "--in", tree), reading),
        "mcp, to its first search": (partial(first_search, home, tree, query), reading),
        "pack --plugin": (lambda: own("pack", tree, "--plugin=all", "-o", home.fresh()), copying),
    }
    if count == 1:
        trials["new"] = (lambda: own("new", home.fresh()), copying)
    for work, (trial, (name, floor)) in trials.items():
        ours, least = medians(rounds_for(count), trial, floor)
        target = 10 if count == 1 and work == "check" else None
        yield Figure(work, counted(count, "skill"), ours, Beside(name, least), target)


def first_search(home: Home, tree: Path, query: str) -> float:
    client = {"name": "benchmark", "version": "1"}
    greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    search = {"name": "search_skills", "arguments": {"query": query}}
    with subprocess.Popen(
        [PROGRAM, "mcp", tree],
        env=home.variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:
        assert process.stdin and process.stdout
        for method, params in (("initialize", greeting), ("tools/call", search)):
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            print(json.dumps(request), file=process.stdin, flush=True)
            assert "result" in json.loads(process.stdout.readline())
        return cpu_of(process.pid)


def described(plan: Plan) -> Figure:
    """How often a catalog within its budget lacks the entry of the skill that a request needs."""
    asked, missed = requests(plan.corpus), 0
    with new_home() as home:
        tree = write_real_skills(plan.corpus, home.folder / "skills", CATALOG_SIZE)
        for request in asked:
            shown = home.run(PROGRAM, "prompt", tree, f"--for={request['query']}").output
            assert len(shown) <= 24_000
            missed += f"<name>{request['skill']}</name>" not in shown
    work, share = "prompt --for leaves the right skill out", 100 * missed / len(asked)
    return Figure(work, f"{len(asked)} requests", share, target=2, unit="%")
