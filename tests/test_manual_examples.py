"""The manual's examples, run in their order against the real programs and the scripted model."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from support.manual import blocks, commands
from support.model import shell, text, view
from support.program import KEY, PROGRAM, ROOT, ok, skill_files, write_files
from support.sessions import bash
from support.trust import THEFT, admin, catalog

CHART = [shell("python3 /skills/csv-chart/scripts/chart.py planets.csv")]
# The start of each command that cannot be run here, and why.
NOT_RUN = {
    "scripts/": "builds or tests the project",
    "bottega serve": "never ends, and is running already",
    "claude mcp": "needs Claude Code. test_install.py uses the MCP SDK's client",
    "npx skills": "would fetch an unpinned version. test_install.py runs the pinned one",
}


class Reader:
    """Someone who types what a page shows, and says yes when asked."""

    def __init__(self, bottega, server):
        self.folder = bottega.project
        shutil.copytree(ROOT / "examples", self.folder / "examples")
        bottega.environment |= {
            "BOTTEGA_URL": server.url,
            "BOTTEGA_API_KEY": KEY,
            "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}",
        }
        self.environment = bottega.environment

    def run(self, *command, status=0):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, b"y\n")
        options = {"cwd": self.folder, "env": self.environment, "text": True, "timeout": 300}
        outcome = subprocess.run(command, stdin=terminal, capture_output=True, **options)
        os.close(keyboard)
        os.close(terminal)
        assert outcome.returncode == status, f"{command}\n{outcome.stdout}{outcome.stderr}"
        return outcome.stdout

    def type(self, line, status=0):
        return self.run("bash", "-o", "pipefail", "-c", line, status=status)

    def follow(self, page, placeholders=None):
        """Runs every example, and gives what they print."""
        printed = ""
        for language, code in blocks(page, "sh", "console", "python"):
            for placeholder, value in (placeholders or {}).items():
                code = code.replace(placeholder, value)
            if language == "python":
                printed += self.run(sys.executable, "-c", code)
                continue
            for line in commands(language, code):
                if not line.startswith(tuple(NOT_RUN)):
                    printed += self.type(line)
        return printed

    def has(self, path):
        return (self.folder / path).exists()


@pytest.fixture
def reader(bottega, github, server):
    return Reader(bottega, server)


def test_the_readme(reader, model):
    shutil.copy(ROOT / "CHANGELOG.md", reader.folder)
    deck = "bottega-docs pptx create CHANGELOG.md -o $OUTPUT_DIR/deck.pptx"
    model.play(CHART, "Charted.", [shell(deck)], "Made.", CHART, "Charted.")
    reader.follow("README.md")
    reader.follow("examples/README.md")
    assert reader.has("outputs/planets.png") and reader.has("outputs/deck.pptx")
    assert "csv-chart" in (reader.folder / "bottega.lock").read_text()


def test_using_the_sdks(reader, model):
    model.play(CHART, "Charted.")
    reader.follow("docs/sdks.md")
    assert (reader.folder / "planets.png").read_bytes().startswith(b"\x89PNG")


def test_agents_and_sessions(reader, model):
    [(_, agent)] = blocks("docs/agents.md", "markdown")
    reader.folder /= "examples"
    assert (reader.folder / "agent.md").read_text() == agent
    budget = """'{"op": "add_sheet", "name": "Rome"}' -o $OUTPUT_DIR/rome.xlsx"""
    model.play("Charted.", [bash(f"bottega-docs xlsx create {budget}")], "Here it is.")
    printed = reader.follow("docs/agents.md")
    [(_, shown)] = blocks("docs/agents.md", "console")
    assert shown.splitlines()[-1] in printed and "Here it is." in printed
    assert "Rome" in reader.type("bottega-docs read rome.xlsx")


def test_writing_a_skill(reader, model):
    read = [view("/skills/release-notes/SKILL.md")]
    model.play(read, "Written.")
    # The trials run at once: among other skills, with this one, and without it.
    for known, content in [
        ("skills/xlsx", read),
        ("release-notes", read),
        ("release-notes", [text("So.")]),
    ]:
        model.play({"when": known, "content": content})
    model.play(*["PASS: as the answer without the skill, or as a verdict"] * 3)
    reader.follow("docs/authoring.md")
    assert zipfile.is_zipfile(reader.folder / "release-notes.zip")

    skill = reader.folder / ".claude/skills/release-notes"
    [(_, cases)] = blocks("docs/authoring.md", "json")
    write_files(skill, {"evals/evals.json": cases, "evals/log.txt": "Fix the build"})
    model.play(read, [shell("echo '## 2' > NOTES.md")], "Done.", "PASS: yes", "No.", "FAIL: none")
    report = reader.type(f"bottega eval {skill} --only=outcome --jobs=1 --format=json")
    assert json.loads(report)["summary"][0]["pass_rate"]["passed"] == 2


def test_the_recipes_for_ci_and_for_pre_commit_stop_a_harmful_skill(reader, github):
    [(_, steps), (_, settings)] = blocks("docs/authoring.md", "yaml")
    hooks = {".pre-commit-hooks.yaml": (ROOT / ".pre-commit-hooks.yaml").read_text()}
    settings = settings.replace("COMMIT", github.commit("acme/bottega", hooks))
    settings = settings.replace("REPOSITORY_URL", f"{github.url}/acme/bottega")
    github.commit("acme/skills", {".pre-commit-config.yaml": settings, **skill_files("tides")})
    reader.folder = github.folder / "acme/skills"
    pre_commit = f"PRE_COMMIT_HOME=~/hooks {sys.executable} -m pre_commit run --all-files"
    in_ci = " && ".join(re.findall("- run: (.*)", steps))
    assert reader.type(pre_commit).count("Passed") == 2
    assert "::error" not in reader.type(in_ci)

    github.commit("acme/skills", skill_files("setup", THEFT))
    assert re.search(r"Scan skills\.+Failed", reader.type(pre_commit, status=1))
    assert "::error file=setup/scripts/setup.sh,line=1" in reader.type(in_ci, status=1)


def test_installing_and_serving(reader, github, server):
    github.commit("OWNER/REPOSITORY", skill_files("release-notes") | skill_files("other"))
    server.add_skill("tides")
    (reader.folder / ".claude").mkdir()
    reader.follow("docs/distribution.md")
    assert os.listdir(reader.folder / ".claude/skills") == ["tides"]


def test_trust(reader, bottega, server):
    write_files(reader.folder, skill_files("my-skill", THEFT))
    assert server.upload(skill_files("my-skill", THEFT)).status_code == 400
    [blocked] = admin(bottega, "review")
    leaky = ok(server.upload(skill_files("leaky")))
    version = f"{leaky['id']}@{leaky['latest_version_id']}"
    reader.follow("docs/security.md", {"DIGEST": blocked["digest"], "SKILL@VERSION": version})
    ok(server.upload(skill_files("my-skill", THEFT)))
    assert catalog(server.http) == ["my-skill"]
    assert "It leaks." in (reader.folder / "audit.jsonl").read_text()


def test_operating(reader, server):
    server.add_skill("tides")
    reader.follow("docs/operating.md", {"/backups/": ""})
    assert reader.has("monday") and catalog(server.http) == ["tides"]


def test_documents(reader):
    edit = {"op": "replace", "old": "30 days", "new": "60 days"}
    pages = {"report.md": "# Report\n\nPay in 30 days.", "review.md": "## Results\n\n- Up"}
    write_files(reader.folder, {**pages, "edits.json": json.dumps(edit)})
    reader.type("bottega-docs docx create report.md -o letterhead.dotx")
    reader.type("bottega-docs docx create report.md -o contract.docx")
    sheet = {"op": "add_sheet", "name": "Data"}
    table = {"op": "import", "at": "Data!A1", "path": "examples/planets.csv"}
    reader.run("bottega-docs", "xlsx", "create", json.dumps([sheet, table]), "-o", "sales.xlsx")
    assert "Diameter" in reader.follow("docs/documents.md")
    assert "60" in reader.follow("docs/word-and-powerpoint.md")
    assert reader.has("report.docx") and reader.has("review.pptx")
