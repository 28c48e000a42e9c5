"""A new session to its first tool result, by the number of its skills."""

import time
from functools import partial

from harness import Server, environment, medians, serve, skill

MESSAGE = {"events": [{"type": "user.message", "content": [{"type": "text", "text": "Go."}]}]}


def first_result(server: Server, request: dict[str, str]) -> float:
    start = time.perf_counter()
    path = f"/v1/sessions/{server.post('/v1/sessions', request)['id']}"
    with server.stream(f"{path}/events/stream") as stream:
        server.post(f"{path}/events", MESSAGE)
        result = next(line for line in stream if b'"tool_use_id"' in line)
        seconds = time.perf_counter() - start
        assert b'"is_error":false' in result, result
        next(line for line in stream if b"session.status_idle" in line)
    server.ask("DELETE", path)
    return seconds


def main() -> None:
    with environment() as variables, serve(variables) as server:
        skills = [{"type": "custom", "skill_id": server.upload(skill(n))} for n in range(500)]
        place = server.post("/v1/environments", {"name": "plain"})["id"]
        counts, trials = [1, 13, 500], []
        for count in counts:
            agent = server.post("/v1/agents", {"name": "a", "model": "m", "skills": skills[:count]})
            request = {"agent": agent["id"], "environment_id": place}
            # An older session, as on a server in use.
            server.post("/v1/sessions", request)
            trials.append(partial(first_result, server, request))
        times = medians(100, *trials)
        for count, taken in zip(counts, times, strict=True):
            print(f"{count:>4} skills  {taken:5.1f} ms  {taken / times[0]:.2f}x")


if __name__ == "__main__":
    main()
