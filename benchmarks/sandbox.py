"""The sandbox by itself. Its crate's own benchmark does the timing, by the clock."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from figures import Beside, Figure
from plan import Plan

MILLISECONDS = {"ns": 1e-6, "\N{MICRO SIGN}s": 1e-3, "ms": 1, "s": 1000}


def measure(_: Plan) -> Iterator[Figure]:
    command = ["cargo", "bench", "--locked", "--package=bottega-sandbox", "--bench=latency"]
    printed = subprocess.check_output(command, cwd=Path(__file__).parent, text=True)
    lines = re.findall(r"^(.+?) +median +([\d.]+)(\S+)", printed, flags=re.MULTILINE)
    medians = {name: float(number) * MILLISECONDS[unit] for name, number, unit in lines}
    floor = Beside("bare bubblewrap", medians.pop("bare bubblewrap"))
    cold = medians.pop("cold sandbox to first result")
    yield Figure("Sandbox, by the clock", "cold, to its first result", cold, floor, 3 * floor.value)
    for name, median in medians.items():
        yield Figure("Sandbox, by the clock", name, median, target=2)
