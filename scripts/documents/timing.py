"""Times whole processes side by side. The `bench_*.py` scripts say which."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

TOOL = os.environ["TESTED_BOTTEGA_DOCS"]
RUNS = 3
# A command that has taken this much CPU time is not run again: a cold cache is then a small share.
ENOUGH_SECONDS = 2.5

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


def corpus_files() -> list[Path]:
    """The files in the folder that `bench` passes."""
    return sorted(Path(sys.argv[1]).iterdir())


def run(command: Command) -> Cost | None:
    """The cost of a process and its children, or nothing if it fails."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - started
    cost = Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)
    return None if process.returncode else cost


def best(command: Command) -> Cost | None:
    """The cheapest of a few runs, which leaves out cold caches."""
    costs: list[Cost] = []
    for _ in range(RUNS):
        if sum(cost.cpu_seconds for cost in costs) < ENOUGH_SECONDS and (cost := run(command)):
            costs.append(cost)
    return min(costs, key=lambda cost: cost.cpu_seconds, default=None)


def compare(
    title: str,
    files: Sequence[Path],
    ours: Callable[[Path], Command],
    peer: Callable[[Path], Command],
) -> None:
    """Prints the medians over the files that the peer can process. We must process them all."""
    pairs = []
    for file in files:
        own, other = best(ours(file)), best(peer(file))
        if own is None:
            sys.exit(f"{title}: bottega-docs fails on {file}")
        if other is not None:
            pairs.append((own, other))
    ratios = [other.cpu_seconds / own.cpu_seconds for own, other in pairs]
    wall_ratio = statistics.median(other.wall_seconds / own.wall_seconds for own, other in pairs)
    own_time, other_time = (
        statistics.median(pair[side].cpu_seconds for pair in pairs) * 1000 for side in (0, 1)
    )
    print(
        f"{title}: {own_time:.1f} ms against {other_time:.0f} ms of CPU on {len(pairs)} files;"
        f" median {statistics.median(ratios):.0f}x, least {min(ratios):.0f}x;"
        f" by the clock {wall_ratio:.0f}x",
        flush=True,
    )


def python(code: str, *arguments: str | Path) -> Command:
    """A peer that is a Python library. Its code finds the arguments in `argv`, from 1."""
    return [sys.executable, "-c", f"from sys import argv\n{code}", *arguments]


def libreoffice(file: Path, extension: str, folder: Path) -> Command:
    """Converts a file, with a profile in `folder` that later runs find ready."""
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    return ["soffice", profile, "--headless", "--convert-to", extension, "--outdir", folder, file]
