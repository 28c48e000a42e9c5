"""How often a budgeted catalog describes the right skill, and a search of 10,000 over HTTP."""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

from harness import PROGRAM, environment, json_lines, real_skills, serve, spend, write_skills


def catalogs(shared: Path, requests: list[dict[str, str]]) -> None:
    with environment() as variables, tempfile.TemporaryDirectory() as scratch:
        tree = write_skills(Path(scratch), real_skills(shared, 1272))
        described, sizes, times = 0, [], []
        for request in requests:
            seconds, shown = spend(
                [PROGRAM, "prompt", tree, f"--for={request['query']}"], variables
            )
            described += f"<name>{request['skill']}</name>" in shown
            sizes.append(len(shown))
            times.append(seconds * 1000)
        print(
            f"described in full: {described} of {len(requests)}, in {max(sizes)} characters at most"
        )
        print(f"prompt --for: {statistics.median(times):.0f} ms of CPU")


def warm_searches(shared: Path, requests: list[dict[str, str]]) -> None:
    with environment() as variables, serve(variables) as server:
        stored = 0
        for name, text in real_skills(shared, 11_000).items():
            if stored < 10_000:
                stored += server.try_upload({f"{name}/SKILL.md": text.encode()}) is not None
        paths = [f"/bottega/v1/skills/search?q={quote(request['query'])}" for request in requests]
        start = time.perf_counter()
        server.ask("GET", paths[0])
        print(f"first search of {stored} skills: {time.perf_counter() - start:.2f} s")
        times, cpu = [], server.cpu_seconds()
        for path in paths:
            start = time.perf_counter()
            assert json.loads(server.ask("GET", path))["data"]
            times.append((time.perf_counter() - start) * 1000)
        cpu = (server.cpu_seconds() - cpu) / len(paths) * 1000
        print(f"warm search: {statistics.median(times):.2f} ms, {cpu:.2f} ms of server CPU")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    queries = json_lines((folder / "corpus/catalog/queries.jsonl").read_text())
    warm_searches(folder, queries)
    catalogs(folder, queries)
