"""The Skills and Files APIs on the wire: both shapes, refusals, keys and durability."""

import io
import json
import re
import zipfile

import pytest

from support.program import KEY, manifest, ok, refusal, skill_files

DATED = {"anthropic-beta": "other-beta, skills-2025-10-02"}


def test_both_shapes_show_one_skill(server):
    dated = ok(server.upload(skill_files(), headers=DATED, data={"display_title": "Demo"}))
    path = f"/v1/skills/{dated['id']}"
    now = ok(server.http.get(f"{path}?beta=true"))
    assert re.fullmatch(r"skill_01[A-Za-z0-9]{22}", dated["id"])
    assert (dated["display_title"], dated["source"]) == ("Demo", "custom")
    assert (now["display_name"], now["source"]) == ("Demo", {"type": "custom"})
    assert re.fullmatch(r"\d{16}", dated["latest_version"]) and "latest_version" not in now

    old = ok(server.http.get(f"{path}/versions/{dated['latest_version']}", headers=DATED))
    assert old["directory"] == "demo" and old["id"].startswith("skill_version_")
    for name in ("latest", old["id"], now["latest_version_id"]):
        assert ok(server.http.get(f"{path}/versions/{name}"))["id"] == now["latest_version_id"]
    assert "exact" in refusal(server.http.get(f"{path}/versions/latest", headers=DATED))
    assert "exact" in refusal(server.http.get(f"{path}/versions/latest/content"))
    again = server.upload(skill_files(), headers=DATED, data={"display_title": "Demo"})
    assert "already" in refusal(again)
    assert ok(server.upload(skill_files(), data={"display_name": "Demo"}))["display_name"] == "Demo"


def test_each_shape_has_its_own_rules_for_deleting(server):
    skill = ok(server.upload(skill_files()))
    path = f"/v1/skills/{skill['id']}"
    version = f"{path}/versions/{skill['latest_version_id']}"
    assert "only version" in refusal(server.http.delete(version))
    assert "still has versions" in refusal(server.http.delete(path, headers=DATED))
    ok(server.http.delete(version, headers=DATED))
    assert "no versions" in refusal(server.http.get(path))
    assert ok(server.http.get("/v1/skills?source=custom")) == {"data": [], "next_page": None}
    assert ok(server.http.get(path, headers=DATED))["latest_version"] is None
    assert "`demo`" in refusal(server.upload(skill_files("renamed"), f"{path}/versions"))
    ok(server.upload(skill_files(), f"{path}/versions"))
    assert ok(server.http.delete(path))["skill_id"] == skill["id"]


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zip_file:
        for name, content in {"SKILL.md": manifest("demo"), **files}.items():
            zip_file.writestr(name, content)
    return {"demo.zip": archive.getvalue()}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (lambda: {"SKILL.md": manifest("Bad Name")}, "SKILL.md, line 2"),
        (lambda: {"SKILL.md": manifest("demo", description="A <b>tag</b>")}, "SKILL.md, line 3"),
        (lambda: {"demo/notes.md": "x"}, "SKILL.md"),
        (lambda: {**skill_files(), "demo/../../escape": "x"}, "escape"),
        (lambda: zipped({"zeros": bytes(31 << 20)}), "30 MB"),
        (lambda: zipped({f"f{number}": "" for number in range(10_000)}), "10,000"),
    ],
)
def test_a_bad_skill_is_refused_with_its_cause_and_leaves_nothing(bottega, server, files, cause):
    assert cause in refusal(server.upload(files()))
    assert ok(server.http.get("/v1/skills?source=custom"))["data"] == []
    assert list(bottega.data.rglob("escape")) == []


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/v1/skills?limit=0", "limit"),
        ("/v1/skills?limit=many", "limit"),
        ("/v1/skills?page=nonsense", "page"),
        ("/v1/skills?source=plugin", "source"),
        ("/v1/files?after_id=file_1", "after_id"),
        ("/v1/files?ids[]=file_1&limit=5", "ids"),
        ("/v1/vaults", "vaults"),
        ("/v1/v1/skills", "base URL"),
    ],
)
def test_a_bad_query_names_its_fault(server, path, cause):
    assert cause in refusal(server.http.get(path))


def test_files_have_three_list_shapes_and_tidy_names(server):
    first = server.add_file("reports/2026/Q1 résumé.csv", b"a,b\n")
    form = {"file": (None, b"%PDF-1.7\n"), "expires_in_seconds": (None, b"3600")}
    second = ok(server.http.post("/v1/files", files=form))
    assert (second["filename"], second["mime_type"]) == ("unnamed.pdf", "application/pdf")
    assert second["expires_at"] > second["created_at"]

    dated = {"anthropic-beta": "files-api-2025-04-14"}
    listed = ok(server.http.get(f"/v1/files?after_id={second['id']}", headers=dated))
    assert set(listed) == {"data", "has_more", "first_id", "last_id"}
    assert (
        listed["data"][0]["filename"] == "Q1 résumé.csv" and "expires_at" not in listed["data"][0]
    )
    earlier = ok(server.http.get(f"/v1/files?before_id={first}", headers=dated))
    assert earlier["first_id"] == second["id"]
    both = ok(server.http.get("/v1/files", headers={"anthropic-beta": "managed-agents-2026-04-01"}))
    assert set(both) == {*listed, "next_page"}
    chosen = ok(server.http.get("/v1/files", params={"ids[]": [first, "file_unknown"]}))
    assert [(file["id"], file["expires_at"]) for file in chosen["data"]] == [(first, None)]
    assert "name" in refusal(server.http.post("/v1/files", files={"file": ("a|b", b"x")}))
    assert "multipart" in refusal(server.http.post("/v1/files", json={}))


def peak_memory(server):
    with open(f"/proc/{server.process.pid}/status") as status:
        return int(re.search(r"VmHWM:\s+(\d+) kB", status.read())[1]) << 10


def test_a_large_file_streams_and_one_over_the_limit_leaves_nothing(bottega, server, tmp_path):
    with (tmp_path / "large").open("w+b") as large:
        large.truncate(200 << 20)
        before = peak_memory(server)
        uploaded = ok(server.http.post("/v1/files", files={"file": large}))
        assert uploaded["size_bytes"] == 200 << 20
        assert peak_memory(server) - before < 100 << 20
        ok(server.http.delete(f"/v1/files/{uploaded['id']}"))
        large.truncate(502 << 20)
        assert "500 MB" in refusal(server.http.post("/v1/files", files={"file": large}), 413)
    assert sum(path.stat().st_size for path in bottega.data.rglob("*")) < 20 << 20


def test_the_storage_quota_has_its_code(bottega):
    bottega.configure("limits.storage_bytes = 1_000_000")
    response = bottega.serve().http.post("/v1/files", files={"file": ("a", bytes(1_000_001))})
    assert response.json()["error"]["details"] == {"error_code": "storage_quota_exceeded"}


def test_health_and_metrics_are_open_and_a_key_may_be_a_bearer_token(server):
    anonymous = server.http_as(None)
    assert ok(anonymous.get("/healthz")) == {"status": "ok"}
    refusal(anonymous.get("/v1/skills"), 401)
    bearer = anonymous.get("/v1/skills", headers={"authorization": f"Bearer {KEY}"})
    assert bearer.headers["anthropic-workspace-id"].startswith("wrkspc_")
    refusal(server.http.get("/v1/skills", headers={"anthropic-workspace-id": "wrkspc_other"}), 403)
    assert 'route="/v1/skills",status="401"} 1' in anonymous.get("/metrics").text


def test_workspaces_and_roles_keep_callers_apart(bottega, server):
    skill, file = server.add_skill()["skill_id"], server.add_file("a.txt", b"x")
    bottega.run("admin", "workspaces", "create", "other")
    made = bottega.run("admin", "keys", "create", "ci", "--workspace", "other", "--format", "json")
    stranger = server.http_as(json.loads(made.stdout)["key"])
    for path in (f"/v1/skills/{skill}", f"/v1/files/{file}"):
        refusal(stranger.get(path), 404)
        refusal(stranger.delete(path), 404)
    assert ok(stranger.get("/v1/files"))["data"] == []
    bottega.run("admin", "keys", "revoke", json.loads(made.stdout)["id"])
    refusal(stranger.get("/v1/files"), 401)

    user = server.http_as(bottega.run("admin", "keys", "create", "u", "--role=user").stdout.strip())
    ok(user.get(f"/v1/skills/{skill}"))
    assert "author" in refusal(user.delete(f"/v1/skills/{skill}"), 403)
    audit = json.loads(bottega.run("admin", "audit", "--format", "json").stdout)
    (created,) = (entry for entry in audit if entry["details"].get("file_id") == file)
    assert (created["type"], created["ip_address"]) == ("platform_file_uploaded", "127.0.0.1")


def test_a_generated_key_is_shown_once_and_stored_only_as_a_hash(bottega):
    first = bottega.serve(BOTTEGA_BOOTSTRAP_KEY=None)
    key = re.search(r"sk-bottega-\w+", first.log())[0]
    assert "another server" in bottega.run("serve", "--listen", "127.0.0.1:0", status=1).stderr
    first.kill()
    second = bottega.serve(BOTTEGA_BOOTSTRAP_KEY=None)
    assert key not in second.log()
    ok(second.http_as(key).get("/v1/skills"))
    assert bottega.run("admin", "keys", "show").stdout.strip() == key
    assert not any(key.encode() in p.read_bytes() for p in bottega.data.rglob("*") if p.is_file())
    (saved,) = bottega.config.parent.glob("servers/*")
    assert (saved.stat().st_mode & 0o777, bottega.data.stat().st_mode & 0o777) == (0o600, 0o700)


def test_an_acknowledged_write_survives_a_kill(bottega, server):
    skills = [ok(server.upload(skill_files(f"skill-{number}"))) for number in range(10)]
    server.kill()
    revived = bottega.serve()
    assert ok(revived.http.get("/v1/skills?source=custom"))["data"] == skills[::-1]
    last = skills[-1]
    zip_file = revived.http.get(
        f"/v1/skills/{last['id']}/versions/{last['latest_version_id']}/content"
    )
    assert zip_file.headers["content-disposition"] == 'attachment; filename="skill-9.zip"'
    assert zipfile.ZipFile(io.BytesIO(zip_file.content)).namelist() == ["skill-9/SKILL.md"]
