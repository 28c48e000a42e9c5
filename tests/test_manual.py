"""The manual agrees with the programs and with itself. test_manual_examples.py runs it."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from support.manual import PAGES, blocks, commands, prose
from support.program import PROGRAM, ROOT


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    for target in targets:
        path, _, anchor = target.partition("#")
        if "://" not in path:
            yield os.path.normpath(os.path.join(page, "..", path)) if path else page, anchor


def test_the_references_are_those_that_the_code_gives(tmp_path):
    script = ROOT / "scripts/shipping/references.py"
    subprocess.run([sys.executable, script, PROGRAM, tmp_path], check=True, timeout=120)

    def pages(folder):
        return {page.name: page.read_text().splitlines() for page in folder.iterdir()}

    assert pages(ROOT / "docs/reference") == pages(tmp_path), "run scripts/references"


def test_every_link_leads_somewhere_and_every_page_has_one():
    every = [(page, *link) for page in PAGES for link in links(page)]
    broken = [
        f"{page}: {path}#{anchor}"
        for page, path, anchor in every
        if not (ROOT / path).exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []
    linked = {path for _, path, _ in every}
    assert [page for page in PAGES if page.startswith("docs/") and page not in linked] == []


def test_every_path_and_variable_that_is_named_exists():
    text = "\n".join((ROOT / page).read_text() for page in PAGES)
    paths = re.findall(r"`((?:benchmarks|crates|deploy|fuzz|tests)/[^`\s]*)", text)
    assert [path for path in paths if not any(ROOT.glob(path))] == []
    declared = (ROOT / "docs/reference/variables.md").read_text()
    named = set(re.findall(r"\bBOTTEGA_\w+", text))
    assert [name for name in named if f"`{name}`" not in declared] == []


def test_every_command_has_the_options_that_it_is_shown_with():
    lines = [
        line
        for page in PAGES
        for block in blocks(page, "sh", "console")
        for line in commands(*block)
    ]
    shown = [re.match(r"(?:sudo -Hu \w+ |docker .* )?(bottega[^|>&]*)", line) for line in lines]
    shown = {found[1] for found in shown if found}
    assert len(shown) > 30
    for line in shown:
        program, *arguments = shlex.split(line, comments=True)
        # What stands before --help is parsed, and nothing is run.
        command = [PROGRAM.with_name(program), *arguments, "--help"]
        outcome = subprocess.run(command, env={}, capture_output=True, text=True)
        assert outcome.returncode == 0, line + outcome.stderr


def test_every_example_of_settings_is_accepted(bottega):
    examples = [code for page in PAGES for _, code in blocks(page, "toml")]
    assert examples
    for example in examples:
        bottega.configure(example)
        bottega.run("doctor", "--only=documents")


@pytest.mark.parametrize(
    ("program", "start", "word"), [("bottega", "ad", "admin"), ("bottega-docs", "xl", "xlsx")]
)
def test_a_shell_completes_public_commands_and_each_has_a_man_page(program, start, word, tmp_path):
    script = f"""
        source <({program} completions bash)
        function=$(complete -p {program} | sed 's/.*-F \\(\\S*\\).*/\\1/')
        for start in {start} man; do
            COMP_WORDS=({program} $start) COMP_CWORD=1
            $function {program} $start {program}
            echo "${{COMPREPLY[*]}}"
        done
        {program} man-pages .
    """
    environment = {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    offered = subprocess.check_output(["bash", "-c", script], cwd=tmp_path, env=environment)
    assert word in offered.decode().split() and b"man-pages" not in offered
    assert ".SH SYNOPSIS" in (tmp_path / f"{program}-{word}.1").read_text()
