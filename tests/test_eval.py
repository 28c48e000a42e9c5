"""`bottega eval`, through the real loop and sandbox."""

import json
from xml.etree import ElementTree

from support.model import shell, view
from support.program import ROOT, skill_files, write_files

READ = "/skills/notes/SKILL.md"


def write_skill(bottega, *cases, folder=""):
    suite = {"evals/evals.json": json.dumps({"skill_name": "notes", "evals": list(cases)})}
    write_files(bottega.project / folder, skill_files("notes", extra=suite))


def evaluate(bottega, *options, status=0):
    return bottega.run("eval", "notes", "--jobs=1", *options, status=status).stdout


def rates(report, name):
    rows = (row for row in json.loads(report)["summary"] if row[name])
    return {row["arm"]: (row[name]["passed"], row[name]["total"]) for row in rows}


def test_triggering_is_the_read_itself_by_any_tool(bottega, model):
    write_skill(bottega, {"prompt": "Write notes."}, {"prompt": "Hi.", "should_trigger": False})
    model.play([view(READ)], [shell(f"cat {READ}")], f"I have read {READ}.", "Hello.")
    report = evaluate(bottega, "--only=triggering", "--format=json")
    everywhere = {"with_skill": (1, 1), "among_others": (1, 1)}
    assert rates(report, "read_when_due") == rates(report, "left_alone_otherwise") == everywhere


def test_outcomes_are_compared_without_the_skill_and_with_an_earlier_one(bottega, model):
    assertions = [{"script": "grep -q v1 notes.md"}, "The notes are <brief>."]
    write_skill(bottega, {"prompt": "Write notes.", "assertions": assertions})
    write_skill(bottega, folder="old")
    model.play(
        [shell(f"ls /skills/notes; cat {READ}; echo v1 > notes.md")], "<b>Done.", "PASS: yes"
    )
    model.play("I cannot.", "FAIL: none", [shell("echo v0 > notes.md")], "Done.", "PASS: yes")
    options = ("--only=outcome", "--against=old/notes", "--html=report.html", "--format=json")
    assert rates(evaluate(bottega, *options), "pass_rate") == {
        "with_skill": (2, 2),
        "without_skill": (0, 2),
        "old_skill": (1, 2),
    }
    assert "evals" not in model.results(1)[0]
    page = (bottega.project / "report.html").read_text()
    assert "&lt;b&gt;Done." in page and "<b>Done." not in page


def test_a_miss_fails_and_a_model_failure_is_an_error(bottega, model):
    write_skill(bottega, {"prompt": "Write notes."})
    model.play("No.", "No.", {"status": 400, "error": "out of order"}, [view(READ)])
    assert "the skill was not read" in evaluate(bottega, "--only=triggering", status=1)
    report = evaluate(bottega, "--only=triggering", "--format=junit", status=2)
    (suite,) = ElementTree.fromstring(report)
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("2", "0", "1")
    model.play(*[{"status": 400}] * 2)
    assert " -0" not in evaluate(bottega, "--only=triggering", status=2)


def test_having_nothing_to_measure_is_no_pass(bottega, model):
    write_skill(bottega, {"prompt": "Write notes."})
    finished = bottega.run("eval", "notes", "--only=outcome", "--against=notes", status=1)
    assert "no case has an outcome" in finished.stderr and model.requests == []


def test_each_built_in_skill_has_cases_of_both_kinds():
    for manifest in (ROOT / "skills").glob("*/SKILL.md"):
        cases = json.loads((manifest.parent / "evals/evals.json").read_text())["evals"]
        assert {case.get("should_trigger", True) for case in cases} == {True, False}
