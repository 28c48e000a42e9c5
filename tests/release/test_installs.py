"""Each way to install, tried by an ordinary user who has no checkout. See scripts/check-release."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import openpyxl
import pytest

from support.model import shell, view
from support.program import ROOT

RELEASE = Path(os.environ["TESTED_RELEASE"])
USER_ID = 54321
# Root's commands before the user starts, and the user's own.
INSTALLS = {
    "tarball": ("", "mkdir -p ~/.local; tar -xf ../*.tar.gz --strip-components 1 -C ~/.local"),
    "deb": ("dpkg --install ../*.deb; test $(stat -c %U /var/lib/bottega) = bottega", ""),
    "cargo": ("", "mkdir -p ~/.local; cp -r ../cargo/bin ~/.local"),
}
JOB = """
bottega doctor --fix
bottega run 'Chart this file.' --skill csv-chart --file planets.csv
bottega run 'Make a workbook of this.' --file planets.csv
"""
MANUAL = """
man bottega-run | grep -e --skill
man bottega-docs-xlsx-create | grep -e --output
source $(dirname $(command -v bottega))/../share/bash-completion/completions/bottega
complete -p bottega
grep -c 'SIL OPEN FONT LICENSE' $(dirname $(command -v bottega))/../share/doc/bottega/THIRD-PARTY-*
"""


@pytest.fixture(scope="module")
def public():
    """A folder that the user can reach. Its Python runtime is built once, for all the installs."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(RELEASE, name, dirs_exist_ok=True))
        folder.chmod(0o755)
        (folder / "cache").mkdir()
        os.chown(folder / "cache", USER_ID, USER_ID)
        yield folder


@pytest.mark.parametrize("way", INSTALLS)
def test_it_runs_a_skill_and_makes_a_spreadsheet(way, public, bottega, model, tmp_path):
    home = public / f"home-{way}"
    shutil.copytree(ROOT / "examples/skills/csv-chart", home / "csv-chart")
    shutil.copy(ROOT / "examples/planets.csv", home)
    edits = [
        {"op": "add_sheet", "name": "Planets"},
        {"op": "import", "at": "Planets!A1", "path": "planets.csv"},
        {"op": "set", "at": "Planets!H1", "formula": "COUNTA(A2:A20)"},
    ]
    model.play(
        [view("/skills/csv-chart/SKILL.md")],
        [shell("python3 /skills/csv-chart/scripts/chart.py planets.csv")],
        "Charted.",
        [view("/skills/xlsx/SKILL.md")],
        [shell(f"bottega-docs xlsx create '{json.dumps(edits)}' -o $OUTPUT_DIR/planets.xlsx")],
        "Made.",
    )
    as_root, as_user = INSTALLS[way]
    job = f"test ! -e {ROOT}/Cargo.toml\n{as_user}{JOB}{'' if way == 'cargo' else MANUAL}"
    script = f"""
        {as_root}
        useradd --uid {USER_ID} --home-dir {home} --no-create-home reader
        chown -R reader: {home}
        setpriv --reuid reader --regid reader --clear-groups bash -ec "$0"
    """
    hidden = [ROOT, os.environ["CARGO_TARGET_DIR"], Path.home() / ".cargo"]
    environment = (bottega.environment | bottega.mirrors()) | {
        "HOME": str(home),
        "PATH": f"{home}/.local/bin:/usr/bin:/usr/sbin",
        "XDG_CACHE_HOME": str(public / "cache"),
    }
    (tmp_path / "scratch").mkdir()
    isolated = [ROOT / "tests/release/isolated", tmp_path / "scratch", *hidden, "--"]
    subprocess.run([*isolated, "bash", "-ec", script, job], cwd=home, env=environment, check=True)

    chart, workbook = home / "outputs/planets.png", home / "outputs/planets.xlsx"
    assert chart.read_bytes().startswith(b"\x89PNG")
    assert workbook.stat().st_uid == USER_ID
    sheet = openpyxl.load_workbook(workbook, data_only=True).active
    assert (sheet["A2"].value, sheet["H1"].value) == ("Mercury", 8)
