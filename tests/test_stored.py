"""What an earlier Bottega stored opens whole, and what a later one stored is left alone.

`stored/schema-N.tar.gz` has a data folder, its backup, and the answers that the Bottega of that
schema gave. For a new one, run this file with `--record-schema`.
"""

import json
import sqlite3
import tarfile
from contextlib import closing

import pytest

from support.backends import shared_stores
from support.messages import results, send
from support.model import shell
from support.program import ROOT, ok, skill_files
from support.sessions import LOOKUP, TOOLSET, Session, add_agent, bash, call
from support.trust import person

STORED = ROOT / "tests/stored"
LOOK = "cat notes skills/kept/SKILL.md $INPUT_DIR/*"


def database(bottega):
    return closing(sqlite3.connect(bottega.data / "bottega.db", isolation_level=None))


def record(bottega, model):
    bottega.configure("[limits]\ncontainer_seconds = 9_000_000_000")

    server, key = bottega.serve(), person(bottega, "reader")
    skill = server.add_skill("kept", body="First.")
    versions = f"/v1/skills/{skill['skill_id']}/versions"
    ok(server.upload(skill_files("kept", body="Second."), versions))
    file = {"type": "file", "file_id": server.add_file("given.txt", b"given\n")}
    agent = add_agent(server, tools=[TOOLSET, LOOKUP], skills=[skill])
    session = Session(server, agent, resources=[file])
    _, seen = session.run(model, bash("echo noted | tee notes $OUTPUT_DIR/out"), bash(LOOK))
    model.play([call("lookup", word="tide")])
    session.turn()
    model.play([shell("echo contained >note")], "Done.")
    container = send(server)["container"]["id"]
    paths = [versions, "/v1/files", "/v1/agents", "/v1/environments"]
    paths += [
        f"/v1/skills/{skill['skill_id']}",
        f"{session.path}/events",
        f"{session.path}/resources",
    ]
    answers = {path: ok(server.http.get(path)) for path in paths}
    facts = {
        "answers": answers,
        "session": session.id,
        "seen": seen,
        "container": container,
        "key": key,
    }
    server.kill()
    (bottega.project / "facts.json").write_text(json.dumps(facts))
    bottega.run("admin", "backup", "backup")
    with database(bottega) as connection:
        ((schema,),) = connection.execute("SELECT MAX(version) FROM migrations")
    with tarfile.open(STORED / f"schema-{schema}.tar.gz", "w:gz") as archive:
        archive.add(
            bottega.data, "data", filter=lambda entry: None if "unpacked" in entry.name else entry
        )
        for name in ("backup", "facts.json"):
            archive.add(bottega.project / name, name)


@pytest.mark.parametrize("way", ["opened", "restored", "moved"])
@pytest.mark.parametrize("archive", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_an_earlier_schema_opens_whole(request, bottega, model, archive, way):
    with tarfile.open(archive) as files:
        files.extractall(bottega.project)
    facts = json.loads((bottega.project / "facts.json").read_text())
    if way == "restored":
        bottega.run("admin", "restore", "backup")
    elif way == "moved":
        bottega.environment |= shared_stores(*map(request.getfixturevalue, ("postgres", "s3")))
        bottega.run("admin", "move", "data")
    else:
        bottega.environment["BOTTEGA_DATA_DIR"] = bottega.project / "data"
    server = bottega.serve()

    assert {path: ok(server.http.get(path)) for path in facts["answers"]} == facts["answers"]
    assert server.http_as(facts["key"]).get("/v1/skills").is_success
    session = Session.of(server, facts["session"])
    assert session.files() == {"out": b"noted\n"}
    (waiting,) = session.events()[-1].stop_reason.event_ids
    model.play([bash(LOOK)], "Done.")
    session.turn({"type": "user.custom_tool_result", "custom_tool_use_id": waiting})
    assert model.results()[-1] == facts["seen"]
    model.play([shell("cat note")], "Done.")
    assert results(send(server, container=facts["container"]))[0]["stdout"] == "contained\n"


def test_a_later_schema_is_refused_untouched(request, bottega, model):
    if request.config.getoption("--record-schema"):
        record(bottega, model)
    bottega.serve().kill()
    with database(bottega) as connection:
        connection.execute("INSERT INTO migrations VALUES (999)")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in bottega.data.rglob("*")}

    before = contents()
    for command in (["serve", "--listen=127.0.0.1:0"], ["admin", "keys", "list"]):
        assert "written by a later Bottega (schema 999" in bottega.run(*command, status=2).stderr
    assert contents() == before
