"""Sessions and Messages: starting one, long histories, and the delay before each token."""

import json
import re
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple, Self

from figures import Beside, Figure, counted, medians
from inputs import real_skills
from model import PONDER, PONDER_SECONDS, REPLY, RUN, STREAM, TOKENS, home_with_model
from plan import Plan
from processes import BARE_SANDBOX, cpu_of, descendants
from server import Client, Server, elapsed, serve

CODE_EXECUTION = {"type": "code_execution_20250825", "name": "code_execution"}
TOOLSET = {"type": "agent_toolset_20260401"}

Json = dict[str, Any]


class Session:
    def __init__(self, server: Server, request: Json) -> None:
        self.server, self.listener, self.events = server, Client(server.address), 0
        self.path = f"/v1/sessions/{server.post('/v1/sessions', request)['id']}"
        self.stream = self.listener.open(
            "GET", f"{self.path}/events/stream?event_deltas[]=agent.message"
        )

    def say(self, words: str) -> Iterator[bytes]:
        """Gives the events of the turn."""
        message = {"type": "user.message", "content": [{"type": "text", "text": words}]}
        self.server.post(f"{self.path}/events", {"events": [message]})
        for line in self.stream:
            if line.startswith(b"data:"):
                assert b'"is_error":true' not in line and b"session.error" not in line, line
                self.events += b'"event_' not in line
                yield line
                if b"session.status_idle" in line:
                    return

    def turn(self, words: str) -> None:
        assert (b"tool_use_id" in b"".join(self.say(words))) == (words == RUN)

    def close(self) -> None:
        self.listener.connection.close()
        self.server.delete(self.path)


def measure(plan: Plan) -> Iterator[Figure]:
    with home_with_model() as home, serve(home) as server:
        real = real_skills(plan.corpus)
        skills = [
            {"type": "custom", "skill_id": server.upload_next(real)["id"]} for _ in range(500)
        ]
        place = server.post("/v1/environments", {"name": "plain"})["id"]
        requests = {}
        for count in (1, 13, 500):
            agent = {"name": "a", "model": "m", "tools": [TOOLSET], "skills": skills[:count]}
            requests[count] = {
                "agent": server.post("/v1/agents", agent)["id"],
                "environment_id": place,
            }
            # An older session, as on a server in use.
            server.post("/v1/sessions", requests[count])
        yield from new_sessions(server, requests)
        yield from long_sessions(plan, server, requests[13])
        container = {"tools": [CODE_EXECUTION], "container": {"skills": skills[:13]}}
        for words in (STREAM, PONDER):
            yield from tokens(server, requests[13], container, words)
        yield from messages(plan, server, container)


def new_sessions(server: Server, requests: dict[int, Json]) -> Iterator[Figure]:
    def start(request: Json) -> tuple[float, float, float]:
        began, before = time.perf_counter(), cpu_of(server.pid)
        with closing(Session(server, request)) as session:
            session.turn(RUN)
            clocked, own = (time.perf_counter() - began) * 1000, cpu_of(server.pid) - before
            return own, own + sum(map(cpu_of, descendants(server.pid))), clocked

    rounds = [[start(request) for request in requests.values()] for _ in range(61)]
    [bare] = medians(21, partial(elapsed, partial(server.home.run, *BARE_SANDBOX)))
    work, with_one = "A new session and a shell turn", 0.0
    for count, samples in zip(requests, zip(*rounds, strict=True), strict=True):
        own, whole, clocked = map(statistics.median, zip(*samples, strict=True))
        size, with_one = counted(count, "skill"), with_one or clocked
        yield Figure(work, size, own, target=20 if count == 13 else None)
        yield Figure(f"{work}, with the sandbox's CPU", size, whole)
        floor, target = Beside("bare bubblewrap", bare), 2 * with_one if count == 500 else None
        yield Figure(f"{work}, by the clock", size, clocked, floor, target)


def long_sessions(plan: Plan, server: Server, request: Json) -> Iterator[Figure]:
    """Sending the history is counted too."""

    def turn_at(events: int, rounds: int) -> float:
        with closing(Session(server, request)) as session:
            while session.events < events:
                session.turn(REPLY)
            return medians(rounds, partial(server.cpu, partial(session.turn, REPLY)))[0]

    short, *longer = plan.sizes(10, 1000)
    [first] = medians(15, partial(turn_at, short, 1))
    yield Figure("A turn", f"{short} events", first, server.floor(is_durable=True))
    for events in longer:
        beside, target = Beside(f"{short} events", first), 3 * first if events <= 1000 else None
        yield Figure("A turn", f"{events:,} events", turn_at(events, 15), beside, target)
    with closing(Session(server, request)) as session:
        session.turn(RUN)
        shell = server.cpu(partial(session.turn, RUN), 30)
        yield Figure("A later shell turn", "13 skills", shell, Beside("a turn without", first))


def message(words: str, **more: object) -> Json:
    return {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": words}], **more}


class Delays(NamedTuple):
    # From the request to the first token.
    first: float
    # The server's CPU time by then.
    cpu: float
    # From the model to the client, for each later one.
    later: float

    @classmethod
    def of(cls, server: Server, ask: Callable[[], Iterator[bytes]]) -> Self:
        before, began = cpu_of(server.pid), time.perf_counter()
        seen = [
            (time.perf_counter(), float(found[1]), cpu_of(server.pid))
            for line in ask()
            if b"delta" in line and (found := re.search(rb"@([\d.]+)@", line))
        ]
        assert len(seen) == TOKENS, seen
        (arrived, _, spent), *rest = seen
        later = statistics.median(now - sent for now, sent, _ in rest)
        return cls((arrived - began) * 1000, spent - before, later * 1000)


def tokens(server: Server, request: Json, container: Json, words: str) -> Iterator[Figure]:
    """Beside the same client on the model itself."""
    model = Client(server.home.variables["BOTTEGA_MODEL_URL"].removeprefix("http://"))

    def streamed(client: Client, **more: object) -> Iterator[bytes]:
        body = json.dumps(message(words, stream=True, **more)).encode()
        yield from client.open("POST", "/v1/messages", body)

    with closing(Session(server, request)) as session:
        ways = {
            "the model itself": partial(streamed, model),
            "Messages": partial(streamed, server),
            "Messages, 13 skills": partial(streamed, server, **container),
            "a session, 13 skills": partial(session.say, words),
        }
        rounds = [[Delays.of(server, way) for way in ways.values()] for _ in range(61)]
    direct, *others = (
        Delays(*map(statistics.median, zip(*samples, strict=True)))
        for samples in zip(*rounds, strict=True)
    )
    pace = f"takes {PONDER_SECONDS * 1000:.0f} ms" if words == PONDER else "answers at once"
    for way, ours in zip(list(ways)[1:], others, strict=True):
        floor = Beside("the model itself", direct.first)
        work = f"To the first token of a model that {pace}, by the clock"
        yield Figure(work, way, ours.first, floor, direct.first + 2)
        if words == STREAM:
            yield Figure("To the first token", way, ours.cpu, target=2)
            floor = Beside("the model itself", direct.later)
            yield Figure("Each later token, by the clock", way, ours.later, floor, direct.later + 2)


def messages(plan: Plan, server: Server, container: Json) -> Iterator[Figure]:
    send = partial(server.post, "/v1/messages")
    reused = container["container"] | {"id": send(message(RUN, **container))["container"]["id"]}
    for size, more in (("new", container), ("reused", container | {"container": reused})):
        ours = server.cpu(partial(send, message(RUN, **more)), 20)
        floor = server.floor(is_durable=True)
        yield Figure("Messages: a shell turn", f"13 skills, {size} container", ours, floor)
    for count in plan.sizes(10, 1000):
        earlier = [{"role": role, "content": "Some words. " * 40} for role in ("user", "assistant")]
        request = message(REPLY)
        request["messages"][:0] = earlier * (count // 2)
        floor = server.floor(len(json.dumps(request)))
        for work, more in (("Messages", {}), ("Messages with skills", container)):
            ours = server.cpu(partial(send, request | more), 10)
            yield Figure(work, f"{count:,} messages", ours, floor)
