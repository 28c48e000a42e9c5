"""`check`, `prompt` and `add` beside agnix, skills-ref and `skills add`, in CPU time."""

import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import skills_ref  # type: ignore[import-not-found]
from harness import PROGRAM, environment, real_skills, spend, write_skills

PEERS = Path(sys.executable).parent
INSTALLER = Path(__file__).parents[1] / "tests/typescript/node_modules/.bin/skills"


def skills_ref_reads(folder: Path) -> bool:
    """It would stop at the first skill that its stricter YAML reader refuses."""
    try:
        skills_ref.read_properties(folder)
    except skills_ref.SkillError:
        return False
    return True


def add(command: list[str | Path], variables: dict[str, str], count: int) -> float:
    """Into an empty project, with no verdict cached."""
    with tempfile.TemporaryDirectory() as project, tempfile.TemporaryDirectory() as home:
        fresh = {"HOME": home, "XDG_CACHE_HOME": home, "DISABLE_TELEMETRY": "1"}
        options = ["-a", "claude-code", "-y"]
        seconds, _ = spend([*command, *options], variables | fresh, Path(project))
        installed = len(list(Path(project).glob(".claude/skills/*/SKILL.md")))
        assert installed >= 0.98 * count, (command, installed)
        return seconds


def compare(shared: Path, count: int, rounds: int) -> None:
    with environment() as variables, tempfile.TemporaryDirectory() as scratch:
        tree = write_skills(Path(scratch, "skills"), real_skills(shared, count))
        folders = [folder for folder in tree.iterdir() if skills_ref_reads(folder)]

        def cpu(*command: str | Path) -> float:
            seconds, printed = spend(command, variables)
            assert printed or count == 1, command
            return seconds

        trials: dict[str, Callable[[], tuple[float, float]]] = {
            "check": lambda: (cpu(PROGRAM, "check", tree), cpu(PEERS / "agnix", tree)),
            "prompt": lambda: (
                cpu(PROGRAM, "prompt", *folders),
                cpu(PEERS / "agentskills", "to-prompt", *folders),
            ),
            "add": lambda: (
                add([PROGRAM, "add", tree], variables, count),
                add(
                    [os.environ["NEWER_NODE"], INSTALLER, "add", tree, "-s", "*"], variables, count
                ),
            ),
        }
        for name, trial in trials.items():
            samples = zip(*(trial() for _ in range(rounds)), strict=True)
            ours, theirs = (statistics.median(column) * 1000 for column in samples)
            print(f"{name} {count}: {ours:.1f} ms, peer {theirs:.1f} ms, {theirs / ours:.1f}x")


if __name__ == "__main__":
    for count, rounds in ((1, 9), (1000, 3), (10_000, 1)):
        compare(Path(sys.argv[1]), count, rounds)
