"""`scan` beside Cisco's skill-scanner: its cost, and its verdicts on honest and harmful skills."""

import json
import os
import random
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from figures import Beside, Figure, against_peer, counted
from inputs import ODD_SKILLS, write, write_real_skills
from plan import Plan
from processes import PROGRAM, new_home

VERDICTS = {"CRITICAL": "fail", "HIGH": "fail", "MEDIUM": "warn"}

Outcome = tuple[float, Counter[str]]


def measure(plan: Plan) -> Iterator[Figure]:
    for count in plan.sizes(1, 200):
        with new_home() as home:
            tree = home.folder / "skills"
            if plan.clones:
                count = draw(plan.clones, tree, count)
            else:
                write_real_skills(plan.corpus, tree, count)
            size = counted(count, "honest skill")
            yield Figure("scan", size, ours(tree)[0], Beside("grep", home.reading(tree)))
            if count == 1 or (count == 200 and plan.has_slow_peers):
                yield from compare(tree, size)
    if plan.has_slow_peers:
        samples = Path(os.environ["CARGO_TARGET_DIR"], "tmp/samples")
        yield from compare(samples, f"{len(list(samples.iterdir()))} harmful samples")
    for kilobytes in plan.sizes(10, 1000):
        for shape, make in ODD_SKILLS.items():
            with new_home() as home:
                tree = write(home.folder / "skills", make(kilobytes))
                floor = Beside("grep", home.reading(tree))
                yield Figure("scan", f"{kilobytes:,} kB, {shape}", ours(tree)[0], floor)


def draw(clones: Path, tree: Path, count: int) -> int:
    """Copies up to `count` whole skills, and says how many there were."""
    folders = sorted(path.parent for path in clones.rglob("SKILL.md") if not path.is_symlink())
    leaves = [folder for folder in folders if len(list(folder.rglob("SKILL.md"))) == 1]
    drawn = random.Random(0).sample(leaves, min(count, len(leaves)))
    for number, folder in enumerate(drawn):
        shutil.copytree(folder, tree / str(number) / folder.name, symlinks=True)
    return len(drawn)


def compare(tree: Path, size: str) -> Iterator[Figure]:
    (own_time, own), (their_time, theirs) = ours(tree), cisco(tree)
    yield against_peer("scan", size, own_time, Beside("Cisco", their_time), 30)
    for verdict in ("fail", "warn"):
        yield Figure(f"scan says {verdict}", size, own[verdict], unit=f"(Cisco: {theirs[verdict]})")


def ours(tree: Path) -> Outcome:
    with new_home() as home:
        cost = home.run(PROGRAM, "scan", tree, "--format=json", may_find=True)
    return cost.cpu, Counter(skill["verdict"] for skill in json.loads(cost.output))


def cisco(tree: Path) -> Outcome:
    with new_home() as home:
        # Without this, it fetches a price list.
        home.variables["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
        cost = home.run(os.environ["CISCO"], "scan-all", tree, "-r", "--format=json", may_find=True)
    results = json.loads(cost.output)["results"]
    return cost.cpu, Counter(VERDICTS.get(skill["max_severity"], "pass") for skill in results)
