"""A thousand sessions at once, a reader that stalls, and twenty minutes of work."""

import contextlib
import itertools
import re
import resource
import selectors
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from load import Crowd, bundle

from support.messages import send
from support.model import text, words
from support.program import KEY, eventually, ok
from support.sessions import TOOLSET, Session, add_agent, add_environment, message

SESSIONS = 1000
SOAK_SECONDS = 20 * 60
MIB = 1 << 20


def kibibytes(path, *names):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        found = re.findall(rf"^(?:{'|'.join(names)}):\s+(\d+)", Path(path).read_text(), re.M)
        return sum(map(int, found)) << 10
    return 0


def kernel_bytes():
    """What the whole machine's kernel cannot give back."""
    return kibibytes("/proc/meminfo", "SUnreclaim", "KernelStack", "PageTables", "Percpu")


def open_stream(node, id):
    """A bare socket, which reads only when it is told to."""
    host, port = node.url.removeprefix("http://").split(":")
    stream = socket.create_connection((host, int(port)))
    head = f"GET /v1/sessions/{id}/events/stream HTTP/1.1\r\nhost: a\r\nx-api-key: {KEY}\r\n\r\n"
    stream.sendall(head.encode())
    assert b" 200 " in stream.recv(64)
    return stream


@pytest.mark.parametrize("fixture", ["bottega", "cluster"], ids=["embedded", "node"])
def test_a_thousand_sessions_fit_in_four_gigabytes(request, model, report, fixture):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    node, waiting, answer = request.getfixturevalue(fixture).node(), [], model.take

    def hold_the_last_reply(request, headers):
        step = answer(request, headers)
        if not words(request["messages"][-1]):
            waiting.append(request["messages"][-1]["content"][0].get("is_error", False))
            step["hold"] = True
        return step

    model.take = hold_the_last_reply
    skills = [node.add_skill(f"skill-{number}") for number in range(13)]
    body = {
        "agent": add_agent(node, tools=[TOOLSET], skills=skills).id,
        "environment_id": add_environment(node).id,
    }
    kernel_before = kernel_bytes()

    def start(_):
        id = ok(node.http.post("/v1/sessions", json=body))["id"]
        stream = open_stream(node, id)
        ok(node.http.post(f"/v1/sessions/{id}/events", json={"events": [message(f"{id} t")]}))
        return stream

    with ThreadPoolExecutor(8) as threads:
        streams = list(threads.map(start, range(SESSIONS)))
    eventually(lambda: len(waiting) == SESSIONS, 600)
    sandboxed = list(node.descendants())
    figures = {
        "server": kibibytes(f"/proc/{node.process.pid}/smaps_rollup", "Pss"),
        "sandboxes": sum(kibibytes(process / "smaps_rollup", "Pss") for process in sandboxed),
        "kernel": kernel_bytes() - kernel_before,
    }
    report(
        {f"{part} MiB": size // MIB for part, size in figures.items()}
        | {"processes": len(sandboxed), "descriptors": node.metric("open_descriptors")}
    )
    assert not any(waiting)
    assert sum((process / "comm").read_text() == "bash\n" for process in sandboxed) >= SESSIONS
    assert node.metric("turns_running") == node.metric("session_streams") == SESSIONS
    assert sum(figures.values()) < 4e9

    model.release()
    with selectors.DefaultSelector() as selector:
        for stream in streams:
            selector.register(stream, selectors.EVENT_READ, bytearray())
        while selector.get_map():
            for key, _ in selector.select():
                chunk = key.fileobj.recv(1 << 16)
                assert chunk, "a stream ended"
                key.data.extend(chunk)
                if b"session.status_idle" in key.data:
                    assert b"Done." in key.data and b"session.error" not in key.data
                    selector.unregister(key.fileobj).fileobj.close()
    assert node.metric("leases_lost_total") == 0


def test_a_reader_that_stalls_holds_up_nobody_and_is_dropped(bottega, model, report):
    node, long = bottega.node(), "word " * 200_000
    session = Session(node)
    model.take = lambda *_: {"content": [text("Done.")]}
    with open_stream(node, session.id), session.stream() as healthy:
        before = node.metric("resident_memory_bytes")
        for number in range(300):
            title = {"metadata": {"number": str(number)}, "agent": {"tools": [tool(long, number)]}}
            ok(node.http.post(session.path, json=title))
            assert next(healthy).metadata == title["metadata"]
        assert node.metric("session_streams") == 1
        grown = node.metric("resident_memory_bytes") - before
        report({"grown MiB": grown // MIB})
        assert grown < 150 * MIB


def tool(filling, number):
    schema = {"type": "object", "description": filling}
    return {"type": "custom", "name": f"t{number}", "description": "A.", "input_schema": schema}


def test_a_soak_leaves_nothing_behind(cluster, model, report, tmp_path):
    cluster.configure(
        "[limits]\nidle_seconds = 4\ncontainer_seconds = 20\n[retention]\nfile_seconds = 20"
    )
    (tmp_path / "tmp").mkdir()
    nodes = [cluster.node(TMPDIR=tmp_path / "tmp") for _ in range(2)]
    numbers, environment = itertools.count(), add_environment(nodes[0])
    agent = add_agent(nodes[0], tools=[TOOLSET])

    def work():
        number = next(numbers)
        node, other = nodes[number % 2], nodes[1 - number % 2]
        skill = {
            "type": "custom",
            "skill_id": ok(node.upload(bundle("soaked", f"s{number}")))["id"],
        }
        chosen = {"type": "agent_with_overrides", "id": agent.id, "skills": [skill]}
        file = {"type": "file", "file_id": node.add_file("data", bytes(100_000))}
        session = Session(node, chosen, environment, resources=[file])
        session.turn("soak first")
        session.via(other).turn("soak second")
        container = send(node, "soak first", skills=[skill])["container"]["id"]
        send(other, "soak second", container=container)
        ok(other.http.get("/bottega/v1/skills/search", params={"q": "soaked"}))
        if number % 3:
            ok(other.http.delete(session.path))
        ok(node.http.delete(f"/v1/skills/{skill['skill_id']}"))
        model.asked.clear()
        time.sleep(1)

    def use():
        return {
            "MiB": sum(node.metric("resident_memory_bytes") for node in nodes) // MIB,
            "descriptors": sum(node.metric("open_descriptors") for node in nodes),
            "processes": sum(len(list(node.descendants())) for node in nodes),
            "files": sum(
                len(list(top.rglob("*")))
                for top in [tmp_path / "tmp", *(node.data for node in nodes)]
            ),
        }

    def use_after(seconds):
        with Crowd(work, work, work):
            time.sleep(seconds)
        # Long enough for idle sandboxes, threads and connections to end.
        time.sleep(40)
        return use()

    cold, warm, soaked = use(), use_after(60), use_after(SOAK_SECONDS)
    report({"rounds": next(numbers), "cold": cold, "after a minute": warm, "soaked": soaked})
    assert soaked["processes"] == 0 and soaked["files"] <= cold["files"]
    # Pools of connections and the allocator keep what the busiest moment needed.
    assert soaked["descriptors"] <= warm["descriptors"] + 16
    assert soaked["MiB"] <= warm["MiB"] * 1.1
    assert [node.metric("leases_lost_total") for node in nodes] == [0, 0]
