"""Several nodes on PostgreSQL and S3: any takes any request, and each goes on for another."""

import shutil
import signal

from support.backends import shared_stores
from support.messages import request, results, send
from support.model import shell, text, words
from support.program import eventually, ok, refusal, skill_files
from support.sessions import (
    LOOKUP,
    TOOLSET,
    Session,
    add_agent,
    bash,
    call,
    kinds,
    only,
    until_idle,
)
from support.trust import admin

FILL = r"""
mkdir -p locked/empty && echo one >locked/file && chmod 555 locked && ln -s /etc/passwd link
printf '#!/bin/sh\necho ran' >$'caf\xe9' && chmod 750 $'caf\xe9'
touch -d @1234567890.123456789 dated
head -c 6000000 /dev/urandom >large && echo result >$OUTPUT_DIR/out.txt
"""
LOOK = r"""
find . -mindepth 1 -name skills -prune -o -type f -printf '%p %m %T@\n' -o -printf '%p %m %l\n' |
sort; sha256sum large; ./caf*"""


def test_any_node_takes_any_request_while_the_sandbox_stays_on_one(cluster, model):
    one, two, three = cluster.node(), cluster.node(), cluster.node()
    session = Session(one, add_agent(one, tools=[TOOLSET, LOOKUP]))
    assert session.run(model, bash("kept=shell; echo set")) == ["set\n"]

    model.play([call("lookup", word="tide")], [bash("echo $kept; cat $INPUT_DIR/a")], "Done.")
    with session.via(three).stream() as stream:
        session.via(two).send("Again.")
        (asked,) = only(streamed := until_idle(stream), "agent.custom_tool_use")
        file = {"type": "file", "file_id": two.add_file("a", b"late"), "mount_path": "a"}
        added = ok(two.http.post(f"{session.path}/resources", json=file))
        assert ok(three.http.get(f"{session.path}/resources"))["data"] == [added]
        result = {"custom_tool_use_id": asked.id, "content": [text("high")]}
        session.via(two).send({"type": "user.custom_tool_result", **result})
        streamed += until_idle(stream)
        assert [e.id for e in streamed] == [e.id for e in session.events()][-len(streamed) :]
        assert model.results()[-2:] == ["high", "shell\nlate"]
        assert set(model.askers()) == {one.name}

        ok(two.http.delete(session.path))
        assert kinds(stream) == ["session.deleted"]
    eventually(lambda: not list(one.descendants()) and not list(one.data.glob("scratch/*")))
    refusal(one.http.get(f"{session.path}/threads"), 404)


def test_previews_and_interrupts_cross_nodes(cluster, model):
    one, two = cluster.node(), cluster.node()
    session, long = Session(one), "é" * 20_000
    model.play({"content": [text(long), bash("touch started; sleep 600")], "stall_after": 4})
    with session.via(two).stream(event_deltas=["agent.message"]) as stream:
        session.send("Go.")
        deltas = (event.delta.content.text for event in stream if event.type == "event_delta")
        assert next(deltas) + next(deltas) == long
        model.release()
        eventually(lambda: list(one.data.rglob("started")))
        session.via(two).send({"type": "user.interrupt"})
        assert "interrupted" in words(only(until_idle(stream), "agent.tool_result")[0].to_dict())
    assert session.via(two).run(model, bash("pgrep sleep || ls")) == ["started\n"]


def test_a_workspace_goes_on_elsewhere_after_its_node_is_killed(github, cluster, model, s3):
    github.commit("acme/site", {"README.md": "cloned"})
    one, two = cluster.node(), cluster.node()
    repository = {"type": "github_repository", "url": "https://github.com/acme/site"}
    session = Session(one, resources=[{**repository, "mount_path": "/mnt/site"}])
    _, before = session.run(model, bash(FILL), bash(LOOK))
    outputs = ok(one.http.get("/v1/files", params={"scope_id": session.id}))["data"]

    model.play(
        [bash("touch lost; sleep 600")],
        [bash(LOOK + "; echo more >>locked/file")],
        [bash("cat /mnt/site/R*")],
        "Done.",
    )
    with session.via(two).stream() as stream:
        session.send("Go on.")
        eventually(lambda: list(one.data.rglob("lost")))
        one.kill()
        assert "session.status_rescheduled" in kinds(until_idle(stream))
    cut_off, after, cloned = model.results()[-3:]
    assert "not run again" in cut_off and (after, cloned) == (before, "cloned")
    assert "1234567890.123456789" in after and after.endswith("ran\n")
    assert ok(two.http.get("/v1/files", params={"scope_id": session.id}))["data"] == outputs
    assert two.metric("checkpoint_bytes_total") < 100_000

    built_in = len(ok(two.http.get("/v1/skills"))["data"])
    ok(two.http.delete(session.path))
    assert len(s3.blobs(cluster.environment["BOTTEGA_BLOB_URL"])) == built_in


def test_a_paused_node_that_wakes_after_its_lease_writes_nothing(cluster, model):
    one, two = cluster.node(), cluster.node()
    session = Session(one)
    model.play({"content": [text("Stale."), bash("echo stale >$OUTPUT_DIR/stale")], "hold": True})
    session.send("Go.")
    model.holding.wait()
    one.process.send_signal(signal.SIGSTOP)
    model.play([bash("echo fresh >$OUTPUT_DIR/fresh")], "Fresh.")
    model.release()
    session.via(two).wait()
    taken_over = session.via(two).events()

    one.process.send_signal(signal.SIGCONT)
    eventually(lambda: one.metric("leases_lost_total") == 1 and one.http.get("/readyz").is_success)
    assert session.events() == taken_over and "Stale" not in str(taken_over)
    assert session.files() == {"fresh": b"fresh\n"}
    assert session.run(model, bash("ls $OUTPUT_DIR")) == ["fresh\n"]
    assert model.askers() == [one.name] + [two.name] * 4


def test_sigterm_lets_a_step_finish_and_hands_the_turn_over(cluster, model):
    one, two = cluster.node(), cluster.node()
    session = Session(one)
    wait = "touch started; until rm go; do sleep 0.05; done 2>/dev/null; echo whole | tee made"
    model.play([bash(wait)], [bash("cat made")], "Done.")
    session.send("Go.")
    (started,) = eventually(lambda: list(one.data.rglob("started")))
    one.process.terminate()
    eventually(lambda: one.http.get("/readyz").status_code == 503)
    assert "stopping" in refusal(one.http.post("/v1/messages", json=request()), 529)
    (started.parent / "go").touch()
    assert one.process.wait(60) == 0
    session.via(two).wait()
    assert model.results() == ["whole\n", "whole\n"]
    assert model.askers() == [one.name, two.name, two.name]
    assert two.metric("leases_lost_total") == 0 and "passed" not in two.log()


def test_a_container_has_its_files_on_whichever_node_gets_the_request(cluster, model):
    nodes = [cluster.node(), cluster.node()]
    upload = {"type": "container_upload", "file_id": nodes[0].add_file("log", b"0\n")}
    model.play("Noted.")
    container = send(nodes[0], [text("Keep it."), upload])["container"]["id"]
    for number, node in enumerate([nodes[1], nodes[0], nodes[0], nodes[1]], 1):
        model.play([shell(f"echo {number} >>log; cat log")], "Done.")
        (ran,) = results(send(node, container=container))
        assert ran["stdout"].split() == [str(earlier) for earlier in range(number + 1)]


def test_search_revocation_and_keys_reach_every_node(cluster, model):
    one, two = cluster.node(), cluster.node()

    def found():
        hits = ok(two.http.get("/bottega/v1/skills/search", params={"q": "zymurgy"}))["data"]
        return [hit["name"] for hit in hits if hit["name"] == "brewing"]

    assert found() == []
    skill = ok(one.upload(skill_files("brewing", description="Use for zymurgy.")))["id"]
    assert found() == ["brewing"]
    cluster.run("admin", "revoke", skill, "--reason", "Spoilt.")
    asked = request(skills=[{"type": "custom", "skill_id": skill}])
    assert found() == [] and "Spoilt" in refusal(two.http.post("/v1/messages", json=asked))

    key = admin(cluster, "keys", "create", "ci")
    assert two.http_as(key["key"]).get("/v1/skills").is_success
    cluster.run("admin", "keys", "revoke", key["id"])
    assert {node.http_as(key["key"]).get("/v1/skills").status_code for node in (one, two)} == {401}


def test_a_node_that_would_not_see_the_others_data_is_refused(cluster, postgres, s3, tmp_path):
    def objection(**environment):
        place = {"BOTTEGA_DATA_DIR": tmp_path / "other", "BOTTEGA_LISTEN": "127.0.0.1:0"}
        return cluster.run("serve", status=1, **place, **environment).stderr

    cluster.node()
    assert "the same BOTTEGA_SECRET_KEY" in objection(BOTTEGA_SECRET_KEY=None)
    assert "not in the data folder" in objection(BOTTEGA_BLOB_URL=None)
    assert "not in BOTTEGA_BLOB_URL" in objection(**s3.new_prefix())
    assert "another database" in objection(BOTTEGA_DATABASE_URL=postgres.new_database())
    assert "must be s3://BUCKET" in objection(BOTTEGA_BLOB_URL="https://bucket.example")
    without_bucket = {"BOTTEGA_DATABASE_URL": postgres.new_database(), "BOTTEGA_BLOB_URL": None}
    shutil.copytree(
        cluster.node(**without_bucket).data / "blobs", tmp_path / "other/blobs", dirs_exist_ok=True
    )
    assert "several need BOTTEGA_BLOB_URL" in objection(**without_bucket)


def test_a_data_folder_is_not_swept_by_a_database_that_is_not_its_own(bottega, model, postgres):
    server = bottega.serve()
    Session(server).run(model, bash("touch kept"))
    server.kill()
    other = {"BOTTEGA_DATABASE_URL": postgres.new_database(), "BOTTEGA_LISTEN": "127.0.0.1:0"}
    for _with_and_without_its_mark in range(2):
        assert "files of another database" in bottega.run("serve", status=1, **other).stderr
        (bottega.data / "blobs/bottega-database").unlink(missing_ok=True)
    assert ok(bottega.serve().http.get("/readyz")) and list(bottega.data.rglob("kept"))


def test_an_embedded_installation_moves_to_shared_stores_and_back(bottega, model, postgres, s3):
    embedded, stores = bottega.serve(), shared_stores(postgres, s3)
    skill = embedded.add_skill(body="Moved along.")
    session = Session(embedded, add_agent(embedded, tools=[TOOLSET], skills=[skill]))
    look = bash(LOOK + "; cat skills/demo/SKILL.md")
    _, before = session.run(model, bash(FILL), look)
    model.play([shell("echo contained >note")], "Done.")
    container = send(embedded)["container"]["id"]
    assert "another server is using" in bottega.run("admin", "move", status=1, **stores).stderr
    embedded.kill()
    assert "BOTTEGA_SECRET_KEY" in bottega.run("admin", "move", **stores).stderr
    assert "--force" in bottega.run("admin", "move", status=1, **stores).stderr

    def check(server):
        assert session.via(server).run(model, look) == [before]
        assert session.via(server).files() == {"out.txt": b"result\n"}
        model.play([shell("cat note")], "Done.")
        assert results(send(server, container=container))[0]["stdout"] == "contained\n"

    check(bottega.node(**stores))
    bottega.run("admin", "backup", "copy", **stores)
    bottega.run("admin", "restore", "copy", BOTTEGA_DATA_DIR=bottega.home / "again")
    check(bottega.serve(BOTTEGA_DATA_DIR=bottega.home / "again"))

    bottega.run("admin", "backup", "embedded", BOTTEGA_DATA_DIR=bottega.home / "again")
    server = bottega.serve()
    session.via(server).run(model, bash("chmod -R u+w . 2>&1; rm -r link locked"))
    bottega.run("admin", "restore", "embedded", "--force")
    check(server)
