"""What work costs on a node, which is what the sizing advice is worked out from."""

import os
import time
from pathlib import Path

from support.model import text, words
from support.sessions import TOOLSET, Session, add_agent, add_environment, bash

SESSIONS, TURNS = 20, 10
FILL = "head -c 200M /dev/urandom >large; mkdir many; seq 10000 | split -a 4 -l 1 - many/"


def processor_seconds(process):
    """Of a process and all below it, living or not. The first of the two is its own."""
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    own, ended = (
        sum(map(int, fields[start : start + 2])) / os.sysconf("SC_CLK_TCK") for start in (11, 13)
    )
    lists = Path(f"/proc/{process}").glob("task/*/children")
    children = [child for listed in lists for child in listed.read_text().split()]
    return own, ended + sum(sum(processor_seconds(child)) for child in children)


def test_the_cost_of_a_turn(cluster, model, postgres, s3, report):
    node = cluster.node()
    skills = [node.add_skill(f"skill-{number}") for number in range(13)]
    agent, environment = add_agent(node, tools=[TOOLSET], skills=skills), add_environment(node)

    def use():
        size = "SELECT pg_database_size(current_database())"
        node_seconds, sandbox_seconds = processor_seconds(node.process.pid)
        return {
            "node ms": node_seconds * 1000,
            "sandbox ms": sandbox_seconds * 1000,
            "PostgreSQL ms": sum(processor_seconds(postgres.process.pid)) * 1000,
            "S3 ms": sum(processor_seconds(s3.process.pid)) * 1000,
            "database KB": int(postgres.ask(cluster.environment["BOTTEGA_DATABASE_URL"], size)[0])
            / 1000,
        }

    before = use()
    for _ in range(SESSIONS):
        session = Session(node, agent, environment)
        for turn in range(TURNS):
            session.turn(f"sized t{turn}")
        assert len(session.files()["log"].split()) == TURNS
    report({part: round((now - before[part]) / SESSIONS / TURNS, 1) for part, now in use().items()})


def test_the_cost_of_a_large_workspace(cluster, model, report):
    def obey(request, _):
        command = words(request["messages"][-1])
        return {"content": [bash(command) if command else text("Done.")]}

    model.take, figures = obey, {}
    one, two = cluster.node(), cluster.node()
    session = Session(one)

    def run(name, command):
        node, started = session.server, time.monotonic()
        before = processor_seconds(node.process.pid)[0], node.metric("checkpoint_bytes_total")
        (result,) = [event for event in session.turn(command) if event.type == "agent.tool_result"]
        figures[name] = {
            "s": round(time.monotonic() - started, 2),
            "node s": round(processor_seconds(node.process.pid)[0] - before[0], 2),
            "bytes": node.metric("checkpoint_bytes_total") - before[1],
        }
        return result.content[0].text

    digest = "cat large many/* | cksum"
    made = run("first", f"{FILL}; {digest}")
    run("one change", "echo more >note")
    one.process.terminate()
    one.process.wait()
    session = session.via(two)
    assert run("elsewhere", digest) == made
    report(figures)
    assert figures["one change"]["bytes"] < 1000
