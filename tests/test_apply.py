"""`bottega apply` and `bottega run --agent`."""

import io
import json
import shutil
import signal
import subprocess
import zipfile

import pytest

from support.model import call
from support.program import KEY, manifest, ok, write_files
from support.sessions import Session, bash, read

AGENT = """---
name: Reviewer
model: scripted
description: Reviews.
metadata: {team: core}
skills:
  - ./skills/pr-summary
---
You review pull requests.
"""
FILES = {"agent.md": AGENT, "skills/pr-summary/SKILL.md": manifest("pr-summary", body="BODY")}


class Project:
    def __init__(self, bottega, server):
        self.bottega, self.server, self.folder = bottega, server, bottega.project
        bottega.environment |= {"BOTTEGA_URL": server.url, "BOTTEGA_API_KEY": KEY}
        self.write(FILES)

    def write(self, files):
        write_files(self.folder, files)

    def apply(self, *arguments, **options):
        finished = self.bottega.run("apply", "--yes", *arguments, **options)
        return finished.stdout + finished.stderr

    def lock(self):
        return json.loads((self.folder / "claude-lock.json").read_text())

    def route(self, key):
        entry = self.lock()["resources"][key]
        return f"/v1/{entry['kind']}s/{entry['id']}"

    def remote(self, key):
        return ok(self.server.http.get(self.route(key)))

    def uploaded(self, key):
        version = self.remote(key)["latest_version_id"]
        content = self.server.http.get(f"{self.route(key)}/versions/{version}/content").content
        archive = zipfile.ZipFile(io.BytesIO(content))
        return {name: archive.read(name).decode() for name in archive.namelist() if name[-1] != "/"}


@pytest.fixture
def project(bottega, server):
    return Project(bottega, server)


def test_an_agent_brings_its_skills_and_a_second_run_changes_nothing(project, server):
    assert project.bottega.run("apply", "agent.md", "--dry-run").stdout == (
        "+ create  skill ./skills/pr-summary\n    pr-summary, 1 file\n+ create  agent ./agent.md\n"
        "\nPlan: 2 to create, 0 to update, 0 to remove, 0 unchanged.\n"
    )
    assert "--yes" in project.bottega.run("apply", "agent.md", status=1).stderr
    assert not (project.folder / "claude-lock.json").exists()

    project.apply("agent.md")
    lock, agent = project.lock(), project.remote("./agent.md")
    skill = lock["resources"]["./skills/pr-summary"]
    assert agent["system"] == "You review pull requests."
    assert agent["skills"] == [
        {"type": "custom", "skill_id": skill["id"], "version": skill["version"]}
    ]
    assert (lock["version"], lock["origin"]["base_url"]) == (1, server.url)
    assert list(lock["resources"]["./agent.md"]) == ["kind", "id", "version", "hash", "remote_hash"]
    assert (lock["resources"]["./agent.md"]["version"], len(skill["hash"])) == ("1", 32)

    for paths in [[], ["."], ["agent.md", "skills/pr-summary/SKILL.md"]]:
        assert project.apply(*paths) == "No changes: 2 up to date.\n"
    assert project.lock() == lock


def test_a_skills_edit_repins_its_agents_unless_they_float(project):
    floating = "---\nmodel: scripted\nskills: [{path: ../skills/*, version: latest}]\n---\n"
    project.write(
        {"agents/floating.md": floating, "agents/README.md": "# Notes", "skills/x.txt": ""}
    )
    project.apply(".")
    project.write({"skills/pr-summary/notes.md": "More."})

    assert "skills[0]: the new version of ./skills/pr-summary" in project.apply()
    pinned, floating = project.remote("./agent.md"), project.remote("./agents/floating.md")
    assert (
        pinned["skills"][0]["version"] == project.remote("./skills/pr-summary")["latest_version_id"]
    )
    assert (floating["name"], floating["version"], floating["skills"][0]["version"]) == (
        "floating",
        1,
        "latest",
    )


def test_what_a_file_no_longer_says_is_cleared(project):
    networking = (
        "networking: {type: limited, allowed_hosts: [example.com], allow_package_managers: true}"
    )
    project.write(
        {"environments/ci.yaml": f"config:\n  {networking}\n  packages: {{pip: [six]}}\n"}
    )
    project.apply(".")
    project.write({"environments/ci.yaml": "config: {type: cloud, networking: {type: limited}}"})
    project.write(
        {"agent.md": AGENT.replace("description: Reviews.\nmetadata: {team: core}\n", "")}
    )
    plan = project.apply()

    agent, config = project.remote("./agent.md"), project.remote("./environments/ci.yaml")["config"]
    assert 'description: "Reviews." → nothing' in plan and "tools" not in plan
    assert (agent["description"], agent["metadata"]) == (None, {})
    assert (config["networking"]["allowed_hosts"], config["packages"]["pip"]) == ([], [])
    assert project.apply().startswith("No changes")


def test_rosters_and_tools_may_be_paths(project):
    tool = {
        "type": "custom",
        "name": "lookup",
        "description": "d",
        "input_schema": {"type": "object"},
    }
    lead = {"type": "agent", "model": "m", "tools": ["./tool.json"]}
    lead["multiagent"] = {"type": "coordinator", "agents": ["./agent.md", {"type": "self"}]}
    project.write({"lead.json": json.dumps(lead, indent="\t"), "tool.json": json.dumps([tool])})
    project.apply("lead.json")
    project.write({"agent.md": AGENT + "Be kind."})
    project.apply()

    lead = project.remote("./lead.json")
    assert lead["multiagent"]["agents"][0] == {
        "type": "agent",
        "id": project.remote("./agent.md")["id"],
        "version": 2,
    }
    assert lead["tools"][0]["name"] == "lookup"


@pytest.mark.parametrize(
    ("key", "suffix", "body"),
    [
        ("./agent.md", "", {"system": "Outside."}),
        ("./agent.md", "/archive", {}),
        ("./environment.yml", "", {"name": "outside"}),
    ],
)
def test_a_change_on_the_server_blocks_the_plan_until_it_is_forced(
    project, server, key, suffix, body
):
    project.write({"environment.yml": "name: plain"})
    project.apply(".")
    before = project.remote(key)
    ok(server.http.post(project.route(key) + suffix, json=body))

    assert "blocked:" in project.apply("--dry-run")
    assert "--force" in project.apply(status=1)
    project.apply("--force")
    after = project.remote(key)
    assert all(after.get(field) == before.get(field) for field in ("name", "system", "archived_at"))
    assert project.apply().startswith("No changes")


def test_prune_removes_only_what_has_no_file(project, server):
    project.write({"agents/other.md": "---\nmodel: m\n---\n"})
    project.apply(".")
    agent, skill = project.route("./agent.md"), project.route("./skills/pr-summary")
    assert project.apply("agents/other.md", "--prune").startswith("No changes")
    (project.folder / "agent.md").unlink()
    shutil.rmtree(project.folder / "skills")

    assert "--prune removes it" in project.apply()
    assert "- archive agent ./agent.md" in project.apply("--prune")
    assert ok(server.http.get(agent))["archived_at"]
    assert server.http.get(skill).status_code == 404
    assert list(project.lock()["resources"]) == ["./agents/other.md"]


def test_a_run_that_fails_records_what_it_made(project):
    project.write({"agent.md": AGENT.replace("description:", "descripton:")})

    assert "./agent.md: descripton: there is no such field" in project.apply("agent.md", status=1)
    assert list(project.lock()["resources"]) == ["./skills/pr-summary"]


def test_an_interrupted_run_of_many_skills_records_each_that_it_made(project):
    project.write({f"many/s{number}/SKILL.md": manifest(f"s{number}") for number in range(600)})
    with project.bottega.start("apply", "many", "--yes", stderr=subprocess.PIPE) as process:
        created = (line for line in process.stderr if "Created" in line)
        for _ in range(250):
            next(created)
        process.send_signal(signal.SIGINT)
        made = 250 + len(list(created))
    listed = ok(project.server.http.get("/v1/skills?source=custom&limit=1000"))["data"]
    recorded = [entry["id"] for entry in project.lock()["resources"].values()]
    assert sorted(recorded) == sorted(skill["id"] for skill in listed)
    assert len(recorded) == made and (process.returncode == 130 or made == 600)


def test_secrets_links_and_tooling_stay_out_and_a_rename_is_refused(project):
    project.write(
        {f"skills/pr-summary/{path}": "x" for path in [".env", ".hidden", "dist/a", "run.sh"]}
    )
    (project.folder / "skills/pr-summary/link").symlink_to(project.bottega.config)
    assert "dist" in project.apply("skills/pr-summary")
    assert list(project.uploaded("./skills/pr-summary")) == [
        "pr-summary/SKILL.md",
        "pr-summary/run.sh",
    ]

    project.write({"skills/pr-summary/SKILL.md": manifest("renamed")})
    assert "name cannot change" in project.apply("--force", status=1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_means_the_same(project, encoding):
    project.apply("agent.md")
    project.write({"agent.md": AGENT.replace("\n", "\r\n").encode(encoding)})

    assert project.apply().startswith("No changes")


def test_a_bad_file_is_refused_with_its_cause_before_anything_is_made(project):
    for name, content, expected in [
        ("a.md", "---\nname: a\nmodel: [\n---\n", "line "),
        ("a.md", "---\nskills: [./none]\n---\n", "./a.md: skills: ./none: No such file"),
        ("a.md", "---\nsystem: One.\n---\nTwo.", "both `system` and text"),
        ("a.md", "---\nmultiagent: {agents: [./a.md]}\n---\n", "refers to itself"),
        ("a.yaml", "name: a", "does not say what it declares"),
        ("vault.yaml", "display_name: a", "does not support vaults"),
    ]:
        project.write({name: content})
        assert expected in project.apply("agent.md", name, status=1)
    assert not (project.folder / "claude-lock.json").exists()


def test_the_lock_file_is_found_upwards_and_never_chooses_the_server(project, model):
    (project.folder / ".git").mkdir()
    project.apply("agent.md")
    lock = project.lock()
    lock["origin"]["base_url"] = model.url
    project.write({"claude-lock.json": json.dumps(lock)})
    assert project.apply(cwd=project.folder / "skills").startswith("No changes")

    project.bottega.run("admin", "workspaces", "create", "other")
    key = project.bottega.run("admin", "keys", "create", "k", "--workspace", "other").stdout.strip()
    assert "belongs to workspace" in project.apply(status=1, BOTTEGA_API_KEY=key)


def test_the_saved_key_reaches_the_server_that_it_was_made_for(bottega, model):
    bottega.serve(BOTTEGA_BOOTSTRAP_KEY=None)
    write_files(bottega.project, FILES)

    assert "Created" in bottega.run("apply", "agent.md", "--yes").stderr
    assert "no key" in bottega.run("apply", BOTTEGA_URL=model.url, status=1).stderr


def test_a_skill_from_github_is_held_at_its_commit_until_upgraded(github, project):
    url = "https://github.com/acme/library/tree/trunk/all/demo"
    commit = github.commit("acme/library", {"all/demo/SKILL.md": manifest("demo", body="ONE")})
    project.write({"agent.md": AGENT.replace("./skills/pr-summary", url)})
    project.apply("agent.md")
    entry = project.lock()["resources"][url]
    assert (entry["revision"], entry["subpath"]) == (commit, "all/demo")

    github.commit("acme/library", {"all/demo/SKILL.md": manifest("demo", body="TWO")})
    assert project.apply().startswith("No changes")
    project.apply("--upgrade")
    assert "TWO" in project.uploaded(url)["demo/SKILL.md"]


def test_an_applied_agent_runs_in_a_session(project, server, model):
    project.apply("agent.md")
    session = Session(server, {"type": "agent", "id": project.remote("./agent.md")["id"]})

    assert "BODY" in session.run(model, read("skills/pr-summary/SKILL.md"))[0]
    assert model.system().startswith("You review pull requests.")


def test_run_tries_an_agent_without_a_server(bottega, model):
    asking = "{name: write, permission_policy: {type: always_ask}}"
    tools = f"tools: [{{type: agent_toolset_20260401, configs: [{asking}]}}]\n"
    write_files(
        bottega.project,
        FILES | {"agent.md": AGENT.replace("skills:", tools + "skills:"), "in/a.txt": "a"},
    )
    model.play(
        [read("/workspace/skills/pr-summary/SKILL.md")],
        [call("write", file_path="unconfirmed", content="x")],
        [bash("tr a A < /mnt/session/uploads/in/a.txt > $OUTPUT_DIR/b.txt")],
        "Reviewed.",
    )
    finished = bottega.run("run", "Review.", "--agent", "agent.md", "--file", "in")

    assert finished.stdout == "Reviewed.\n"
    assert "Skill pr-summary" in finished.stderr
    assert "Nobody is there" in model.results()[1]
    assert {path.name: path.read_text() for path in (bottega.project / "outputs").iterdir()} == {
        "b.txt": "A"
    }
    assert not (bottega.project / "claude-lock.json").exists() and not bottega.data.exists()


def test_an_agent_of_three_fields_makes_a_workbook(project, server, model):
    custom = server.add_skill()["skill_id"]
    skills = [
        {"type": "anthropic", "skill_id": "xlsx"},
        {"type": "custom", "skill_id": custom, "version": "latest"},
    ]
    project.write(
        {"agent.md": f"---\nname: A\nmodel: scripted\nskills: {json.dumps(skills)}\n---\n"}
    )
    project.apply("agent.md")
    session = Session(server, {"type": "agent", "id": project.remote("./agent.md")["id"]})
    edits = [{"op": "add_sheet", "name": "S"}, {"op": "set", "at": "S!A1", "formula": "6*7"}]
    create = f"bottega-docs xlsx create '{json.dumps(edits)}' -o /mnt/session/outputs/a.xlsx"
    instructions, _ = session.run(model, read("/workspace/skills/xlsx/SKILL.md"), bash(create))
    assert "bottega-docs" in instructions and "<name>demo</name>" in model.system()
    workbook = zipfile.ZipFile(io.BytesIO(session.files()["a.xlsx"]))
    assert b"<v>42</v>" in workbook.read("xl/worksheets/sheet1.xml")
