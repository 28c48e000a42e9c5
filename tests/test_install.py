"""`bottega add`, `sync`, `update` and `remove`, MCP, and other installers."""

import asyncio
import io
import json
import os
import shutil
import subprocess
import zipfile

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.extensions.skills.client import SkillsClientExtension

from support.program import KEY, PROGRAM, ROOT, manifest, ok, skill_files, write_files
from support.trust import THEFT, admin, content_path

FILES = {
    "SKILL.md": manifest("notes", "Caf\u00e9.\r\nSecond line.").encode(),
    "scripts/make.py": b"print('notes')\n",
    "assets/a b.png": b"\x89PNG\r\n\x1a\n\x00\xff",
}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def installed(bottega, name="notes"):
    return bottega.project / ".claude/skills" / name


def add(bottega, source, *options, **more):
    return bottega.run("add", source, "-a", "claude-code", "-y", *options, **more)


async def through_mcp(transport):
    async with Client(transport, extensions=[SkillsClientExtension()]) as client:
        skills = client.extension(SkillsClientExtension)
        listed = (await skills.list_skills()).skills
        (skill,) = (skill for skill in listed if skill.frontmatter["name"] == "notes")
        found = await client.call_tool("search_skills", {"query": "notes"})
        assert "notes" in found.content[0].text
        assert len(skill.resources) == len(FILES)
        return {path: (await skills.read_file(skill, path)).content for path in FILES}


@pytest.fixture
def source(tmp_path):
    return write_files(tmp_path / "source", skill_files("notes", body="One.\nTwo."))


@pytest.fixture
def connected(bottega, server):
    bottega.environment |= {"BOTTEGA_URL": server.url, "BOTTEGA_API_KEY": KEY}


def test_every_door_gives_the_same_bytes(bottega, server, connected, tmp_path):
    skill = ok(server.upload({f"notes/{path}": content for path, content in FILES.items()}))
    archive = server.http.get(content_path(server, skill["id"])).content
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        assert {name[len("notes/") :]: opened.read(name) for name in opened.namelist()} == FILES

    http = httpx2.AsyncClient(headers={"authorization": f"Bearer {KEY}"}, trust_env=False)
    transport = streamable_http_client(f"{server.url}/mcp", http_client=http)
    assert asyncio.run(through_mcp(transport)) == FILES

    link = admin(bottega, "links", "create", "laptops")
    elsewhere = write_files(tmp_path / "elsewhere", {"README.md": ""})
    installer = ROOT / "tests/typescript/node_modules/.bin/skills"
    url = link["url"]
    subprocess.run(
        [os.environ["NEWER_NODE"], installer, "add", url, "-s", "notes", "-a", "claude-code", "-y"],
        env={**bottega.environment, "DISABLE_TELEMETRY": "1"},
        cwd=elsewhere,
        check=True,
    )
    assert contents(elsewhere / ".claude/skills/notes") == FILES

    add(bottega, "server", "--skill", "notes")
    shutil.rmtree(bottega.project / ".claude")
    bottega.run("sync", "--frozen")
    assert contents(installed(bottega)) == FILES

    local = StdioServerParameters(
        command=str(PROGRAM), args=["mcp"], env=bottega.environment, cwd=bottega.project
    )
    assert asyncio.run(through_mcp(local)) == FILES

    bottega.run("add", url, "-s", "notes", "-a", "codex", "--global", "-y")
    assert [contents(path.parent) for path in bottega.home.rglob("notes/SKILL.md")] == [FILES]
    bottega.run("admin", "links", "revoke", link["id"])
    index = server.http_as(None).get(f"{url}/.well-known/agent-skills/index.json")
    assert index.status_code in (401, 404)


def test_frozen_fails_when_a_source_has_changed(bottega, source):
    add(bottega, source)
    lock = (bottega.project / "bottega.lock").read_text()
    shutil.rmtree(installed(bottega))
    write_files(source, skill_files("notes", body="Other."))
    assert "changed" in bottega.run("sync", "--frozen", status=1).stderr
    assert not installed(bottega).exists()
    assert (bottega.project / "bottega.lock").read_text() == lock


def test_a_repository_is_pinned_to_its_commit_until_an_update(github, bottega):
    first = github.commit("acme/skills", skill_files("notes", body="One."))
    add(bottega, "acme/skills")
    assert first in (bottega.project / "bottega.lock").read_text()
    second = github.commit("acme/skills", skill_files("notes", body="Two."))
    shutil.rmtree(installed(bottega))
    bottega.run("sync", "--frozen")
    assert "One." in (installed(bottega) / "SKILL.md").read_text()
    updated = bottega.run("update", "-y")
    assert "-One.\n+Two." in updated.stdout + updated.stderr
    assert second in (bottega.project / "bottega.lock").read_text()


def test_edits_are_never_lost_and_line_endings_are_no_edit(bottega, source):
    add(bottega, source)
    path = installed(bottega) / "SKILL.md"
    path.write_text(path.read_text() + "Mine.\n")
    write_files(source, skill_files("notes", body="Three."))
    for command in (("update", "-y"), ("remove", "notes", "-y")):
        assert "local edits" in bottega.run(*command, status=1).stderr
    assert "Mine." in path.read_text()

    path.write_bytes(path.read_bytes().replace(b"Mine.\n", b"").replace(b"\n", b"\r\n"))
    bottega.run("update", "-y")
    assert "Three." in path.read_text()
    bottega.run("remove", "notes", "-y")
    assert not installed(bottega).exists()


def test_a_folder_that_is_not_ours_is_left_alone_even_by_force(bottega, source):
    write_files(source, skill_files("also"))
    write_files(bottega.project / ".claude/skills", skill_files("notes", body="Mine."))
    assert "notes" in add(bottega, source, "--force", status=1).stderr
    assert "Mine." in (installed(bottega) / "SKILL.md").read_text()
    assert list(json.loads((bottega.project / "bottega.lock").read_text())["skills"]) == ["also"]


def test_a_zip_installs_for_each_agent(bottega, source):
    bottega.run("pack", source, "-o", source / "notes.zip")
    agents = ("claude-code", "codex", "cursor", "gemini-cli", "copilot", "agents")
    bottega.run("add", source / "notes.zip", "-y", *(f"--agent={agent}" for agent in agents))
    for folder in (".claude", ".agents"):
        assert contents(bottega.project / folder / "skills/notes") == contents(source / "notes")


def test_a_followed_catalog_adds_updates_and_removes(bottega, server, connected):
    old, kept = server.add_skill("old"), server.add_skill("kept")
    add(bottega, "server", "--follow")
    ok(server.http.delete(f"/v1/skills/{old['skill_id']}"))
    ok(server.upload(skill_files("kept", body="Newer."), f"/v1/skills/{kept['skill_id']}/versions"))
    server.add_skill("new")
    bottega.run("sync", "-y")
    assert [installed(bottega, name).exists() for name in ("old", "new")] == [False, True]
    assert "Newer." in (installed(bottega, "kept") / "SKILL.md").read_text()
    assert KEY not in (bottega.project / "bottega.lock").read_text()


def test_a_skill_that_is_added_back_to_a_followed_catalog_is_kept_in_step(bottega, source):
    add(bottega, source, "--follow")
    bottega.run("remove", "notes")
    bottega.run("sync")
    assert not installed(bottega).exists()
    add(bottega, source, "--skill", "notes")
    shutil.rmtree(installed(bottega))
    bottega.run("sync")
    assert contents(installed(bottega)) == contents(source / "notes")


def test_a_pinned_version_that_was_revoked_is_not_installed(bottega, server, connected):
    skill = server.add_skill("notes")["skill_id"]
    add(bottega, "server", "--skill", "notes")
    shutil.rmtree(installed(bottega))
    bottega.run("admin", "revoke", skill, "--reason", "it leaks")
    assert "it leaks" in bottega.run("sync", "--frozen", status=1).stderr
    assert not installed(bottega).exists()


def test_a_failing_skill_needs_a_reason_for_each_digest(bottega, source):
    write_files(source, skill_files("notes", extra=THEFT))
    assert "scripts/setup.sh:1" in add(bottega, source, status=1).stderr
    assert not installed(bottega).exists()
    add(bottega, source, "--allow", "a drill")
    assert json.loads(bottega.run("list", "--format=json").stdout)[0]["name"] == "notes"
    write_files(source, skill_files("notes", extra=THEFT, body="Changed."))
    bottega.run("update", "-y", status=1)
