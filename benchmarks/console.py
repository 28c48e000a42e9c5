"""The console's catalog page, with 10,000 skills."""

import json
import time
from functools import partial

from harness import Server, environment, medians, serve, skill

SKILLS = 10_000
QUERIES = {
    "first page": "",
    "last page": f"?offset={SKILLS - 48}",
    "filtered": "?scope=workspace&state=ready",
    "searched": "?q=task+4321",
}


def load(server: Server, query: str) -> float:
    start = time.perf_counter()
    page = json.loads(server.ask("GET", f"/console/api/skills{query}"))
    assert page["data"], page
    return time.perf_counter() - start


def load_after_upload(server: Server) -> float:
    server.upload(skill(SKILLS))
    return load(server, "")


def main() -> None:
    with environment() as variables, serve(variables) as server:
        for number in range(SKILLS):
            server.upload(skill(number))
        trials = [partial(load, server, query) for query in QUERIES.values()]
        for name, trial in zip(QUERIES, trials, strict=True):
            first, [median] = trial() * 1000, medians(30, trial)
            print(f"{name:<16}{median:7.1f} ms  ({first:.0f} ms the first time)", flush=True)
        print(
            f"{'after an upload':<16}{medians(10, partial(load_after_upload, server))[0]:7.1f} ms"
        )


if __name__ == "__main__":
    main()
