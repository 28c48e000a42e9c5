"""Large and odd uploads, and the same API through the official Python SDK."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import anthropic  # type: ignore[import-not-found]
from figures import Beside, Figure, medians
from inputs import ODD_SKILLS, real_skills, skill
from model import REPLY, home_with_model
from plan import Plan
from server import KEY, Server, serve


def measure(plan: Plan) -> Iterator[Figure]:
    with home_with_model() as home, serve(home) as server:
        for kilobytes in plan.sizes(10, 1000):
            yield from odd_skills(server, kilobytes)
        for kilobytes in plan.sizes(10, 10_000):
            upload = partial(server.upload, {"a.bin": bytes(kilobytes * 1000)}, "/v1/files", "file")
            floor = server.floor(kilobytes * 1000, is_durable=True)
            yield Figure("HTTP: upload a file", f"{kilobytes:,} kB", server.cpu(upload, 5), floor)
        yield from through_sdk(plan, server)


def odd_skills(server: Server, kilobytes: int) -> Iterator[Figure]:
    for shape, make in ODD_SKILLS.items():
        files, size = make(kilobytes), f"{kilobytes:,} kB, {shape}"
        # Each differs, so that no verdict is known.
        variants = (files | {"odd/note.txt": bytes([ord("a") + round])} for round in range(4))
        first = server.upload_next(variants)
        ours = server.cpu(partial(server.upload_next, variants), 3)
        floor = server.floor(kilobytes * 1000, is_durable=True)
        yield Figure("HTTP: upload a skill", size, ours, floor)
        path = f"/v1/skills/{first['id']}/versions/{first['latest_version_id']}/content"
        floor = server.floor(len(server.get(path)), is_durable=True)
        yield Figure("HTTP: download", size, server.cpu(partial(server.get, path), 5), floor)


def through_sdk(plan: Plan, server: Server) -> Iterator[Figure]:
    """In the CPU time of the SDK and the server together."""
    sdk = anthropic.Anthropic(base_url=f"http://{server.address}", api_key=KEY)
    skills = real_skills(plan.corpus)
    uploaded = [server.upload_next(skills)["id"] for _ in range(100)]
    versions = (skill("notes", f"Step {number}.") for number in count())
    turn = [{"role": "user", "content": REPLY}]
    trials: dict[str, Callable[[], object]] = {
        "skills.retrieve": partial(sdk.skills.retrieve, uploaded[0]),
        "skills.list of 100": partial(sdk.skills.list, limit=100),
        "skills.create": lambda: sdk.skills.create(files=list(next(versions).items())),
        "files.upload": partial(sdk.files.upload, file=("a.txt", b"a" * 10_000)),
        "messages.create": partial(sdk.messages.create, model="m", max_tokens=9, messages=turn),
        "agents.create": partial(sdk.beta.agents.create, name="a", model="m"),
    }

    def both(work: Callable[[], object]) -> float:
        before = time.thread_time()
        return server.cpu(work) + (time.thread_time() - before) * 1000

    bare = partial(sdk.get, "/healthz", cast_to=object)
    for work, trial in trials.items():
        ours, least = medians(51, partial(both, trial), partial(both, bare))
        yield Figure(f"SDK: {work}", "", ours, Beside("the SDK on a bare route", least))
