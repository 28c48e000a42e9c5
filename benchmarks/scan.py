"""`scan` beside Cisco's skill-scanner: on 200 honest skill folders, and on the held-out samples."""

import json
import os
import random
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import PROGRAM, environment, spend

CISCO = Path(sys.executable).parent / "skill-scanner"
VERDICTS = {"CRITICAL": "fail", "HIGH": "fail", "MEDIUM": "warn"}


def compare(label: str, tree: Path) -> None:
    with environment() as variables:
        variables |= {"XDG_CACHE_HOME": variables["HOME"], "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        ours, report = spend([PROGRAM, "scan", tree, "--format=json"], variables)
        verdicts = Counter(skill["verdict"] for skill in json.loads(report))
        print(f"{label}: Bottega {ours:.2f} s of CPU, {dict(verdicts)}")
        theirs, report = spend([CISCO, "scan-all", tree, "-r", "--format=json"], variables)
        results = json.loads(report)["results"]
        verdicts = Counter(VERDICTS.get(skill["max_severity"], "pass") for skill in results)
        print(f"{label}: Cisco {theirs:.2f} s of CPU, {dict(verdicts)}; {theirs / ours:.0f}x")


def main() -> None:
    manifests = Path(sys.argv[1]).rglob("SKILL.md")
    folders = sorted(path.parent for path in manifests if not path.is_symlink())
    leaves = [folder for folder in folders if len(list(folder.rglob("SKILL.md"))) == 1]
    with tempfile.TemporaryDirectory() as scratch:
        for number, folder in enumerate(random.Random(0).sample(leaves, 200)):
            shutil.copytree(folder, Path(scratch, str(number), folder.name), symlinks=True)
        compare("honest", Path(scratch))
    compare("samples", Path(os.environ["CARGO_TARGET_DIR"], "tmp/samples"))


if __name__ == "__main__":
    main()
