"""A server's work on real skills as its catalog grows: through the API, MCP and the console."""

import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import cycle, islice
from urllib.parse import quote

from figures import Beside, Figure, medians
from inputs import Files, real_skills, requests
from model import home_with_model
from plan import Plan
from processes import PROGRAM, Home
from server import Client, RefusedError, Server, elapsed, serve

UPLOADS = 300
SEARCH = "/bottega/v1/skills/search?q="


def measure(plan: Plan) -> Iterator[Figure]:
    skills, stored = real_skills(plan.corpus), 0
    queries = cycle(request["query"] for request in requests(plan.corpus))
    with home_with_model() as home:
        for count in plan.sizes(100, 10_000):
            with serve(home) as server:
                fill(server, skills, count - stored)
            stored, size = count, f"{count:,} skills"
            yield from starting(home, size)
            with serve(home) as server:
                # At 100,000 skills, a request may take twice as long.
                slack = 2 if count > 10_000 else 1
                yield from first_uses(server, size, queries)
                yield from reads(server, count, queries, slack)
                yield from writes(server, size, skills, queries, slack)
                yield Figure("Memory, with the search index", size, server.megabytes(), unit="MB")
                if count <= 10_000:
                    backup = home.cpu(PROGRAM, "admin", "backup", home.fresh())
                    data = home.copying(home.folder / ".local/share/bottega")
                    yield Figure("admin backup", size, backup, Beside("cp", data))


def fill(server: Server, skills: Iterator[Files], count: int) -> None:
    """Several at once, since each waits for the disk."""

    def upload(batch: list[Files]) -> int:
        client, stored = Client(server.address), 0
        for files in batch:
            with suppress(RefusedError):
                stored += bool(client.upload(files))
        client.connection.close()
        return stored

    with ThreadPoolExecutor(4) as pool:
        while count:
            batch = list(islice(skills, min(count, 2000)))
            count -= sum(pool.map(upload, (batch[first::4] for first in range(4))))


def starting(home: Home, size: str) -> Iterator[Figure]:
    idle = []

    def start() -> float:
        began = time.perf_counter()
        with serve(home) as server:
            ready = (time.perf_counter() - began) * 1000
            time.sleep(0.3)
            idle.append(server.megabytes())
        return ready

    yield Figure("Ready, by the clock", size, medians(5, start)[0], target=100)
    yield Figure("Memory, idle", size, max(idle), target=40, unit="MB")


def first_uses(server: Server, size: str, queries: Iterator[str]) -> Iterator[Figure]:
    """What a server that has just started must read first."""
    for work, path in (
        ("Console: first page", "/console/api/skills"),
        ("HTTP: first search", SEARCH + quote(next(queries))),
        ("HTTP: first .well-known index", "/.well-known/agent-skills/index.json"),
    ):
        yield Figure(work, size, server.cpu(partial(server.get, path)), server.floor())


def mcp(server: Server, method: str, params: object) -> bytes:
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    answer = server.open("POST", "/mcp", json.dumps(request).encode()).read()
    assert answer.startswith(b'{"jsonrpc":"2.0","id":1,"result"'), answer
    assert b'"isError":true' not in answer, answer
    return answer


def reads(server: Server, count: int, queries: Iterator[str], slack: int) -> Iterator[Figure]:
    listed = json.loads(server.get("/v1/skills?limit=100"))["data"]
    skills = cycle(f"/v1/skills/{skill['id']}" for skill in listed)
    names = cycle(skill["display_name"] for skill in listed)
    versions = cycle(f"{skill['id']}/versions/{skill['latest_version_id']}" for skill in listed)
    pages = cycle(f"{skill['id']}/{skill['latest_version_id']}" for skill in listed)

    def get(path: str) -> Callable[[], bytes]:
        return partial(server.get, path)

    def tool(name: str, /, **arguments: str) -> bytes:
        return mcp(server, "tools/call", {"name": name, "arguments": arguments})

    trials: dict[str, Callable[[], bytes]] = {
        "HTTP: get a skill": lambda: server.get(next(skills)),
        "HTTP: list 100": get("/v1/skills?limit=100"),
        "HTTP: list versions": lambda: server.get(f"{next(skills)}/versions"),
        "HTTP: download": lambda: server.get(f"/v1/skills/{next(versions)}/content"),
        "HTTP: search": lambda: server.get(SEARCH + quote(next(queries))),
        "HTTP: whole catalog": get("/bottega/v1/catalog"),
        "HTTP: .well-known index": get("/.well-known/agent-skills/index.json"),
        "HTTP: audit feed": get("/v1/compliance/activities?limit=100"),
        "HTTP: usage": get("/bottega/v1/usage"),
        "HTTP: notable scans": get("/bottega/v1/scans"),
        "HTTP: metrics": get("/metrics"),
        "MCP: tools/list": partial(mcp, server, "tools/list", {}),
        "MCP: resources/list": partial(mcp, server, "resources/list", {}),
        "MCP: skills/list": partial(mcp, server, "skills/list", {}),
        "MCP: read_skill": lambda: tool("read_skill", name=next(names)),
        "MCP: search_skills": lambda: tool("search_skills", query=next(queries)),
        "Console: catalog page": get(f"/console/api/skills?offset={count - 48}"),
        "Console: filtered": get("/console/api/skills?scope=workspace&state=ready"),
        "Console: search": lambda: server.get(f"/console/api/skills?q={quote(next(queries))}"),
        "Console: a skill's use": lambda: server.get(f"/bottega{next(skills)}"),
        "Console: a version": lambda: server.get(f"/console/api/skills/{next(pages)}"),
    }
    targets = {"HTTP: get a skill": 0.3 * slack, "HTTP: list 100": 1 * slack}
    if count <= 10_000:
        targets |= {"HTTP: search": 5, "Console: catalog page": 100}
    for work, trial in trials.items():
        answer = trial()
        # About half a second for each.
        rounds = max(3, min(500, int(500 / elapsed(trial))))
        ours, floor = server.cpu(trial, rounds), server.floor(len(answer))
        yield Figure(work, f"{count:,} skills", ours, floor, targets.get(work))


def writes(
    server: Server, size: str, skills: Iterator[Files], queries: Iterator[str], slack: int
) -> Iterator[Figure]:
    added = []

    def upload() -> None:
        added.append(server.upload_next(skills)["id"])

    def after_upload(path: str) -> float:
        upload()
        return server.cpu(partial(server.get, path))

    # The scanner compiles each of its rules when a text first calls for it.
    server.cpu(upload, UPLOADS)
    floor = server.floor(10_000, is_durable=True)
    yield Figure("HTTP: upload a real skill", size, server.cpu(upload, UPLOADS), floor, 1.8 * slack)
    for work, path in (
        ("Console: page after an upload", "/console/api/skills"),
        ("HTTP: search after an upload", SEARCH + quote(next(queries))),
    ):
        yield Figure(work, size, medians(9, partial(after_upload, path))[0], server.floor())
    deleting = server.cpu(lambda: server.delete(f"/v1/skills/{added.pop()}"), len(added))
    yield Figure("HTTP: delete a skill", size, deleting, floor)
