"""`bottega run`, `list` and `doctor`, as they are used from a terminal."""

import json
import signal
import subprocess
import uuid
from pathlib import Path

import pytest
from reportlab.pdfgen.canvas import Canvas

from support.model import shell, text, view
from support.pdf import extract_with_the_example_skill
from support.program import MODEL_KEY, ROOT, eventually, skill_files, write_files


def test_the_pdf_skill_extracts_text_and_its_other_files_stay_unread(bottega, model):
    canvas = Canvas(str(bottega.project / "report.pdf"))
    for line in ("Revenue rose in the third quarter.", "Costs fell."):
        canvas.drawString(72, 720, line)
        canvas.showPage()
    canvas.save()
    extracted = extract_with_the_example_skill(bottega, model, bottega.project / "report.pdf")
    assert extracted == "Revenue rose in the third quarter.\n\nCosts fell.\n"


@pytest.mark.parametrize("api", ["anthropic", "openai"])
def test_the_example_shows_its_work_and_saves_a_chart(bottega, model, api):
    command = "python3 /skills/csv-chart/scripts/chart.py planets.csv"
    model.play([text("Looking."), view("/skills/csv-chart/SKILL.md")], [shell(command)], "Done.")
    inputs = ("-s", ROOT / "examples/skills/csv-chart", "-f", ROOT / "examples/planets.csv")
    finished = bottega.run("run", "Chart it.", *inputs, BOTTEGA_MODEL_API=api)
    assert finished.stdout == "Looking.\nDone.\n"
    assert [line.strip() for line in finished.stderr.splitlines()][:5] == [
        "Asking scripted, with the skill csv-chart",
        "Skill csv-chart",
        "Reading /skills/csv-chart/SKILL.md",
        f"Running {command}",
        "Diameter (km): highest Jupiter, lowest Mercury",
    ]
    assert (bottega.project / "outputs/planets.png").read_bytes().startswith(b"\x89PNG")


def test_skills_are_found_in_the_project_and_the_home_or_chosen_by_name(bottega, model):
    write_files(bottega.home / ".claude/skills", skill_files("mine"))
    write_files(bottega.project / ".agents/skills", skill_files("ours", extra={".env": "TOKEN=1"}))
    write_files(bottega.project / ".claude/skills", {"broken/SKILL.md": b"\xff\xfe\xfd"})
    (bottega.project / "mine").mkdir()
    model.play([shell("ls -A /skills/ours")], "All.", "One.")
    finished = bottega.run("run", "Go.")
    assert (
        "skipped" in finished.stderr and "broken" in finished.stderr and ".env" in finished.stderr
    )
    assert "mine tasks" in model.system() and model.results() == ["SKILL.md\n"]
    bottega.run("run", "-", "--skill", "mine", input="\ufeffFrom a pipe.")
    assert "mine tasks" in model.system() and "ours tasks" not in model.system()
    assert '"From a pipe."' in model.heard()

    listed = bottega.run("list", "--format", "json")
    assert [skill["name"] for skill in json.loads(listed.stdout)] == ["mine", "ours"]
    assert "broken" in listed.stderr


def test_what_is_new_or_changed_comes_back_and_nothing_is_overwritten(bottega, model):
    mine = {"a.txt": "mine", "same.txt": "same", "docs/R&D notes.md": "notes", "docs/.env": "KEY=1"}
    write_files(bottega.project, mine)
    model.play(
        [shell('echo changed > a.txt; touch same.txt; echo 1 | tee r.txt > "$OUTPUT_DIR/r.txt"')],
        [shell('sleep 0.1; echo 2 > "$OUTPUT_DIR/r.txt"; ln -s /etc/passwd link; ls -A docs')],
        [shell("mkdir -p .git/hooks deep/er; touch .git/hooks/pre-commit deep/er/file")],
        "Done.",
    )
    inputs = ("-f", "a.txt", "-f", "same.txt", "-f", "docs", "-f", "docs/R&D notes.md")
    report = json.loads(bottega.run("run", "Go.", *inputs, "-o", ".", "--format=json").stdout)
    assert {path: (bottega.project / path).read_text() for path in report["files"]} == {
        "./_git/hooks/pre-commit": "",
        "./a-2.txt": "changed\n",
        "./deep/er/file": "",
        "./r.txt": "2\n",
        "./r-2.txt": "1\n",
    }
    assert (bottega.project / "a.txt").read_text() == "mine"
    assert model.results()[1] == "R&D notes.md\n"
    assert '\\"/workspace/R&D notes.md\\"' in model.heard()
    assert (report["answer"], report["usage"]["output_tokens"]) == ("Done.", 20)


def test_text_from_the_sandbox_cannot_drive_the_terminal(bottega, model):
    model.play([shell(r"printf '\033]0;title\007'")], "\x1b[2JCleared")
    finished = bottega.run("run", "Go.")
    assert "\x1b" not in finished.stdout + finished.stderr


@pytest.mark.parametrize("limit", ["turn_steps = 1", "turn_tokens = 12"])
def test_a_limit_ends_the_run_and_keeps_its_files(bottega, model, limit):
    bottega.configure(f"\ufefflimits.{limit}\r\n")
    model.play([shell("touch draft")])
    assert limit.split()[0] in bottega.run("run", "Go.", status=1).stderr
    assert (bottega.project / "outputs/draft").exists()


def test_skills_can_be_run_and_are_gone_afterwards(bottega, model):
    mark = f"{uuid.uuid4().hex}.sh"
    write_files(bottega.project, skill_files("tool", extra={mark: "#!/bin/sh\necho RAN-$((6*7))"}))
    model.play([shell(f"/skills/tool/{mark}")], "Done.")
    bottega.run("run", "Go.", "--skill", "./tool")
    assert "RAN-42" in model.heard()
    for folder in ("/dev/shm", "/tmp"):
        assert list(Path(folder).glob(f"bottega-*/*/content/tool/{mark}")) == []


def start_with_hangup(bottega, handling, **options):
    options["preexec_fn"] = lambda: signal.signal(signal.SIGHUP, handling)
    return bottega.start("run", "Go.", stderr=subprocess.DEVNULL, **options)


def test_a_run_under_nohup_outlives_its_terminal(bottega, model):
    model.play({"content": [shell("touch finished")], "hold": True}, "Done.")
    process = start_with_hangup(bottega, signal.SIG_IGN)
    model.holding.wait()
    process.send_signal(signal.SIGHUP)
    model.release()
    assert process.wait(60) == 0 and (bottega.project / "outputs/finished").exists()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_ends_the_command_and_keeps_its_files(bottega, model, tmp_path, ending):
    model.play([shell("touch draft; sleep 600")])
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    process = start_with_hangup(bottega, signal.SIG_DFL, environment={"TMPDIR": scratch})
    eventually(lambda: list(scratch.glob("*/workspace/draft")))
    assert [folder.stat().st_mode & 0o077 for folder in scratch.iterdir()] == [0]
    process.send_signal(ending)
    assert process.wait(60) == 130
    assert (bottega.project / "outputs/draft").exists() and list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        (["--skill", "nowhere"], {}, "neither a path nor a skill's name"),
        (["--skill", "./nowhere"], {}, "nowhere"),
        (["--file", "nowhere.csv"], {}, "nowhere.csv"),
        (["--model-url", "localhost:8000"], {}, "http://"),
        ([], {"BOTTEGA_MODEL_API": "other"}, "BOTTEGA_MODEL_API"),
    ],
)
def test_a_fault_is_named_before_the_model_is_asked(bottega, model, arguments, environment, cause):
    assert cause in bottega.run("run", "Go.", *arguments, status=1, **environment).stderr
    assert model.requests == []


def test_a_key_goes_only_where_its_owner_sent_it(bottega, model):
    bottega.configure('model_url = "https://models.example"\nmodel_key = "key-for-that-service"')
    write_files(bottega.project, {"bottega.toml": 'model = "from-the-project"'})
    model.play("Done.")
    bottega.run("run", "Go.", BOTTEGA_MODEL_KEY="", ANTHROPIC_API_KEY="key-of-an-sdk")
    assert "key-" not in str(model.headers[0]) and model.requests[0]["model"] == "scripted"

    bottega.configure(f'\nmodel_kye = "{MODEL_KEY}"')
    complaint = bottega.run("doctor", status=1).stderr
    assert "line 2" in complaint and "model_kye" in complaint and MODEL_KEY not in complaint


def test_doctor_says_what_is_missing_and_how_to_get_it(bottega, tmp_path):
    assert bottega.run("doctor").stdout.count("✓") == 4
    bottega.configure('bubblewrap = "/nonexistent"')
    assert "install bubblewrap" in bottega.run("run", "Go.", status=2).stderr
    bare = {"PATH": "/nonexistent", "XDG_CACHE_HOME": tmp_path / "cache"}
    unset = {"BOTTEGA_MODEL_URL": None, "BOTTEGA_MODEL_KEY": None}
    findings = json.loads(bottega.run("doctor", "--format=json", status=1, **bare, **unset).stdout)
    remedies = {finding["part"]: finding["remedy"] for finding in findings}
    assert "install bubblewrap" in remedies["sandbox"] and "--fix" in remedies["python"]
    assert "BOTTEGA_MODEL_URL" in remedies["model"]


def test_with_no_model_to_be_had_the_server_starts_and_says_how_to_connect_one(bottega, tmp_path):
    unset = {"BOTTEGA_MODEL_URL": None, "BOTTEGA_MODEL_KEY": None}
    server = bottega.serve(BOTTEGA_LOCAL_MODEL="./missing.gguf", XDG_CACHE_HOME=tmp_path, **unset)
    asked = {"model": "m", "max_tokens": 1, "messages": [{"role": "user", "content": "Hi."}]}
    answer = server.http.post("/v1/messages", json=asked).text
    assert "missing.gguf" in answer and "BOTTEGA_MODEL_URL" in answer
    assert "BOTTEGA_MODEL_URL" in server.log()
