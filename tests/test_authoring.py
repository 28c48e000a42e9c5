"""`bottega new`, `check`, `pack`, `list` and `prompt`."""

import json
import os
import zipfile

from support.model import shell
from support.program import ROOT, manifest, skill_files, write_files

DESCRIPTION = "Writes release notes. Use when a version is about to ship."


def listed(bottega, **options):
    return json.loads(bottega.run("list", "--format=json", **options).stdout)


def test_a_new_skill_and_the_built_in_ones_pass_check_and_scan(bottega):
    bottega.run("new", "release-notes")
    for target in ("api", "claude-code", "claude-ai", "spec"):
        bottega.run("check", "release-notes", "--strict", "--target", target)
    assert "release-notes" in bottega.run("new", "release-notes", status=1).stderr
    assert "lower" in bottega.run("new", "Release Notes", status=1).stderr
    bottega.run("check", "--strict", ROOT / "skills", ROOT / "examples/skills")
    scanned = json.loads(bottega.run("scan", ROOT / "skills", "--format=json").stdout)
    assert [skill["verdict"] for skill in scanned] == ["pass"] * 6


def test_advice_warns_and_broken_rules_fail_in_every_format(bottega):
    body = "See [the guide](references/guide.md)."
    write_files(bottega.project, skill_files("notes", body=body, description="Writes notes."))
    shown = bottega.run("check")
    assert "notes/SKILL.md:5" in shown.stdout and "references/guide.md" in shown.stdout
    bottega.run("check", "--strict", status=1)

    write_files(bottega.project, {"loud/SKILL.md": manifest("Loud", description=DESCRIPTION)})
    sarif = json.loads(bottega.run("check", "--format=sarif", status=1).stdout)
    (error,) = (result for result in sarif["runs"][0]["results"] if result["level"] == "error")
    place = error["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("loud/SKILL.md", 2)
    annotations = bottega.run("check", "--format=github", status=1).stdout
    assert "::error file=loud/SKILL.md,line=2" in annotations


def test_fix_mends_a_backslash_path_and_nothing_else(bottega):
    text = manifest("notes", "Read [it](references\\guide.md). Keep C:\\Temp.", DESCRIPTION)
    write_files(bottega.project, {"notes/SKILL.md": text, "notes/references/guide.md": "Guide."})
    bottega.run("check", "--fix")
    mended = (bottega.project / "notes/SKILL.md").read_text()
    assert mended == text.replace("references\\guide", "references/guide")


def test_descriptions_that_would_be_confused_are_reported(bottega):
    for name, ending in {"notes-a": "ship", "notes-b": "be shipped"}.items():
        description = f"Writes release notes from the git log. Use when a version is to {ending}."
        write_files(bottega.project, skill_files(name, description=description))
    write_files(bottega.project, skill_files("tides", description="Use when asked about tides."))
    shown = bottega.run("check").stdout
    assert "confus" in shown and "notes-a" in shown and "notes-b" in shown


def test_a_pack_is_reproducible_and_a_plugin_has_its_marketplace(bottega):
    write_files(bottega.project, skill_files("notes", extra={"scripts/a.py": "print(1)\n"}))
    bottega.run("pack", "notes", "-o", "first.zip")
    os.utime(bottega.project / "notes/SKILL.md", (1, 1))
    bottega.run("pack", "notes")
    packed = bottega.project / "notes.zip"
    assert packed.read_bytes() == (bottega.project / "first.zip").read_bytes()
    assert zipfile.ZipFile(packed).namelist() == ["notes/SKILL.md", "notes/scripts/a.py"]

    bottega.run("pack", "notes", "--plugin", "team")
    plugin = bottega.project / "team-plugin"
    market = json.loads((plugin / ".claude-plugin/marketplace.json").read_text())
    assert (plugin / market["plugins"][0]["source"] / "skills/notes/scripts/a.py").is_file()


def test_scopes_shadowing_and_bad_links_are_all_shown(bottega):
    skills = bottega.project / ".claude/skills"
    write_files(bottega.home / ".claude/skills", skill_files("notes"))
    write_files(skills, skill_files("notes"))
    write_files(bottega.project / "web/.claude/skills", skill_files("styles"))
    (bottega.project / ".git").mkdir()
    (skills / "loop").symlink_to("loop")
    (skills / "gone").symlink_to("nowhere")
    found = [(s["name"], s["scope"], bool(s["shadowed_by"])) for s in listed(bottega)]
    assert sorted(found) == [
        ("notes", "personal", False),
        ("notes", "project", True),
        ("styles", "nested", False),
    ]
    warnings = bottega.run("list").stderr
    assert "loop" in warnings and "gone" in warnings


def test_a_skill_that_only_people_may_call_runs_by_its_name(bottega, model):
    text = (
        "---\nname: ship\ndescription: SHIPS\ndisable-model-invocation: true\n---\nTag $ARGUMENTS."
    )
    write_files(bottega.project / ".claude/skills", {"ship/SKILL.md": text})
    assert "SHIPS" not in bottega.run("prompt").stdout
    model.play([shell("ls /skills")], "No.", "Tagged.")
    bottega.run("run", "Go.")
    assert "SHIPS" not in model.heard()
    bottega.run("run", "/ship v1.2")
    assert "Tag v1.2." in model.heard()
