"""Running the document tool, the examples of its skills, and LibreOffice."""

import os
import re
import subprocess
import tempfile
import zipfile
from pathlib import Path

BINARY = Path(os.environ["TESTED_BOTTEGA_DOCS"]).resolve()
SKILLS = Path(__file__).parents[2] / "skills"


class Tool:
    def __init__(self, folder):
        self.folder = folder

    def run(self, *arguments, stdin=None):
        command = [BINARY, *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.folder, input=stdin, capture_output=True, text=True, timeout=300
        )

    def __call__(self, *arguments, stdin=None):
        """The stdout of a command that must succeed."""
        outcome = self.run(*arguments, stdin=stdin)
        assert outcome.returncode == 0, outcome.stdout + outcome.stderr
        return outcome.stdout

    def refused(self, *arguments, stdin=None):
        """The stderr of a command that must be refused as bad input."""
        outcome = self.run(*arguments, stdin=stdin)
        assert outcome.returncode == 1, outcome.stdout + outcome.stderr
        return outcome.stderr

    def run_examples(self, skill):
        """Runs the `sh` blocks of a skill, SKILL.md first, and returns what they print."""
        pages = [SKILLS / skill / "SKILL.md", *sorted((SKILLS / skill).glob("references/*.md"))]
        block = re.compile(r"^(`{3,})sh\n(.*?)^\1$", re.DOTALL | re.MULTILINE)
        examples = [code for page in pages for _, code in block.findall(page.read_text())]
        assert examples
        environment = os.environ | {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
        printed = ""
        for example in examples:
            outcome = subprocess.run(
                ["bash", "-euo", "pipefail", "-c", example],
                cwd=self.folder,
                env=environment,
                capture_output=True,
                text=True,
            )
            assert outcome.returncode == 0, example + outcome.stdout + outcome.stderr
            printed += outcome.stdout
        return printed


class LibreOffice:
    def __init__(self, folder):
        self.folder = folder

    def convert(self, files, extension):
        """Converts files in one run, and returns the results. Each must open."""
        output = Path(tempfile.mkdtemp(dir=self.folder))
        profile = f"-env:UserInstallation={(self.folder / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", extension, "--outdir", output]
        subprocess.run([*command, *files], check=True, capture_output=True, timeout=900)
        results = [output / f"{Path(file).stem}.{extension.split(':')[0]}" for file in files]
        assert [result.name for result in results if not result.exists()] == []
        return results


def parts(file):
    """The parts of an Office file, by name."""
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def changed_parts(before, after):
    """The names of the parts that differ between two Office files, or that only one has."""
    old, new = parts(before), parts(after)
    return {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
