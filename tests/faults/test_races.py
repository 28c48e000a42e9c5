"""Uploads, deletes, sessions and expiry, all at once on a few objects."""

import random
import sqlite3
import time
from collections import Counter, defaultdict

import pytest
from load import Crowd, Load, bundle, everything, token_in

from support.program import eventually, ok
from support.sessions import add_agent, add_environment
from support.trust import content_path

SECONDS = 45
# Each counts the rows that break a rule.
FAULTS = [
    "SELECT COUNT(*) FROM organizations WHERE stored_bytes <> (SELECT SUM(size) FROM blobs)",
    """SELECT COUNT(*) FROM blobs WHERE id NOT IN (SELECT blob_id FROM skill_versions
       UNION SELECT blob_id FROM skill_set_members UNION SELECT blob_id FROM checkpoint_layers
       UNION SELECT blob_id FROM files WHERE blob_id IS NOT NULL)""",
    """SELECT COUNT(*) FROM skills s WHERE COALESCE(latest_version_id, '')
       <> COALESCE((SELECT MAX(id) FROM skill_versions v WHERE v.skill_id = s.id), 'none')""",
    "SELECT COUNT(*) FROM skill_versions WHERE digest NOT IN (SELECT digest FROM scans)",
    "SELECT COUNT(*) FROM scans WHERE digest NOT IN (SELECT digest FROM skill_versions)",
    "SELECT COUNT(*) FROM skill_sets WHERE id NOT IN (SELECT skill_set_id FROM sessions)",
    "SELECT COUNT(*) FROM files WHERE session_id NOT IN (SELECT id FROM sessions)",
]


class Racers:
    def __init__(self, nodes):
        self.nodes, self.answers = nodes, Counter()
        self.skills, self.files, self.sessions = ["skill_none"], ["file_none"], ["sesn_none"]
        self.agent, self.environment = add_agent(nodes[0]).id, add_environment(nodes[0]).id

    def ask(self, method, path, noted_in=None, **options):
        response = random.choice(self.nodes).http.request(method, path, **options)
        assert response.status_code in (200, 400, 404, 409), (method, path, response.text)
        self.answers[response.status_code] += 1
        if response.is_success and noted_in:
            noted_in.append(response.json()["id"])
        return response

    def race(self):
        skill, file, session = (
            random.choice(ids[-2:]) for ids in (self.skills, self.files, self.sessions)
        )
        # Few contents, so that versions share digests and with them scans.
        parts = [("files[]", part) for part in bundle("raced", random.choice("xy")).items()]
        versions = f"/v1/skills/{skill}/versions"
        latest = f"{versions}/{self.ask('GET', f'{versions}/latest').json().get('id', 'skver_0')}"
        agent = {
            "type": "agent_with_overrides",
            "id": self.agent,
            "skills": [{"type": "custom", "skill_id": skill}],
        }
        new = {
            "agent": agent,
            "environment_id": self.environment,
            "resources": [{"type": "file", "file_id": file}],
        }
        random.choice(
            [
                lambda: self.ask("POST", "/v1/skills", self.skills, files=parts),
                lambda: self.ask("POST", versions, files=parts),
                lambda: self.ask("DELETE", latest),
                lambda: self.ask("DELETE", f"/v1/skills/{skill}"),
                lambda: self.download(f"{latest}/content"),
                lambda: self.ask("GET", "/bottega/v1/skills/search", params={"q": "raced"}),
                lambda: ok(self.ask("GET", "/.well-known/agent-skills/index.json")),
                lambda: self.ask(
                    "POST", "/v1/files", self.files, files={"file": ("name", b"content")}
                ),
                lambda: self.ask("DELETE", f"/v1/files/{file}"),
                lambda: self.ask("POST", "/v1/sessions", self.sessions, json=new),
                lambda: self.ask("DELETE", f"/v1/sessions/{session}"),
            ]
        )()

    def download(self, path):
        if (zipped := self.ask("GET", path)).is_success:
            token_in("raced", zipped.content)


@pytest.mark.parametrize("count", [1, 3], ids=["embedded", "three nodes"])
def test_every_invariant_holds(request, report, count):
    program = request.getfixturevalue("cluster" if count > 1 else "bottega")
    program.configure("[retention]\nfile_seconds = 1\nsession_seconds = 2")
    nodes = [program.node() for _ in range(count)]
    racers = Racers(nodes)
    with Crowd(*[racers.race] * 12):
        time.sleep(SECONDS)
    report({"answers": racers.answers, "sessions made": len(racers.sessions)})
    assert min(map(len, (racers.skills, racers.files, racers.sessions))) > 20

    def rows(statement):
        if count > 1:
            url = program.environment["BOTTEGA_DATABASE_URL"]
            return request.getfixturevalue("postgres").ask(url, statement)
        return [
            str(value)
            for (value,) in sqlite3.connect(nodes[0].data / "bottega.db").execute(statement)
        ]

    def blobs():
        if count > 1:
            return request.getfixturevalue("s3").blobs(program.environment["BOTTEGA_BLOB_URL"])
        return {path.name for path in nodes[0].data.glob("blobs/*/*")}

    eventually(lambda: rows("SELECT id FROM sessions UNION SELECT id FROM files") == [])
    assert {fault: found for fault in FAULTS if (found := rows(fault)) != ["0"]} == {}
    eventually(lambda: blobs() == set(rows("SELECT id FROM blobs")))
    listed = {skill["id"] for skill in everything(nodes[0].http, "/v1/skills")}
    fresh = program.node() if count > 1 else nodes[0]
    catalog = ok(fresh.http.get("/bottega/v1/catalog"))
    assert {entry["skill_id"] for entry in catalog["data"]} <= listed
    for node in nodes:
        assert ok(node.http.get("/bottega/v1/catalog")) == catalog
        assert "housekeeping failed" not in node.log()
    for skill in listed & set(racers.skills):
        token_in("raced", fresh.http.get(content_path(fresh, skill)).content)


def test_a_busy_cluster_is_backed_up_and_restored(cluster, model, report):
    nodes = [cluster.node(), cluster.node()]
    load = Load(nodes, model, sessions=12)
    with load.crowd():
        time.sleep(8)
        acknowledged = dict(load.versions), dict(load.files)
        cluster.run("admin", "backup", "copy")
        time.sleep(2)
    cluster.run("admin", "restore", "copy", "--force")
    (load.versions, load.files), load.events = acknowledged, defaultdict(set)
    report(load.check())
