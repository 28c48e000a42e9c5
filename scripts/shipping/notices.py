"""Prints the licences of all that is linked into some packages: notices.py PACKAGE..."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

NOTICE_NAME = re.compile(r"licen[cs]e|copying|copyright|notice|unlicense", re.IGNORECASE)
NOT_LINKED = {"benches", "examples", "scripts", "test_data", "tests"}
RULE = "=" * 100
INTRODUCTION = """\
Bottega is under the Apache License 2.0. Its programs contain the works below, and Rust's standard
library, which is under the same licence or the MIT licence. Each text follows the works that it
covers. The fonts named Bottega are subsets of the fonts that their licences name."""
# For the few crates that are published without their licence's text.
STANDARD_TEXTS = Path(__file__).with_name("licences")

Package = dict[str, Any]


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], text=True)


def linked(programs: list[str]) -> Iterator[Package]:
    """The metadata alone would also list what only tests, macros and build scripts use."""
    names = set()
    for program in programs:
        tree = cargo("tree", "-p", program, "--edges=normal,no-proc-macro", "--prefix=none")
        names |= {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = json.loads(cargo("metadata", "--format-version=1", "--filter-platform=host-tuple"))
    for package in metadata["packages"]:
        if (package["name"], f"v{package['version']}") in names:
            yield package


def notices(package: Package) -> Iterator[tuple[str, str]]:
    """Each of a package's texts, with what it covers. Those in subfolders cover fonts and data."""
    folder = Path(package["manifest_path"]).parent
    title = f"{package['name']} {package['version']}"
    files = [
        file.relative_to(folder)
        for file in sorted(folder.rglob("*"))
        if NOTICE_NAME.match(file.name) and file.is_file() and file.suffix != ".rs"
    ]
    files = [file for file in files if NOT_LINKED.isdisjoint(file.parts)]
    for file in files:
        subject = f"({package['license']})" if len(file.parts) == 1 else f"({file})"
        yield f"{title} {subject}", (folder / file).read_text(errors="replace")
    if package["source"] and all(len(file.parts) > 1 for file in files):
        authors = ", ".join(package["authors"]) or "its authors"
        yield f"{title} ({package['license']}), copyright {authors}", standard_text(package)


def standard_text(package: Package) -> str:
    for choice in re.split(" OR |/", package["license"]):
        file = Path("LICENSE") if choice == "Apache-2.0" else STANDARD_TEXTS / f"{choice}.txt"
        if file.exists():
            return file.read_text()
    sys.exit(f"error: {package['name']} needs the text of {package['license']} in {STANDARD_TEXTS}")


def main() -> None:
    covered: defaultdict[str, list[str]] = defaultdict(list)
    spelling: dict[str, str] = {}
    for package in linked(sys.argv[1:]):
        for work, text in notices(package):
            words = " ".join(text.split())
            spelling.setdefault(words, text.strip("\n"))
            covered[words].append(work)
    print(INTRODUCTION)
    for words, works in covered.items():
        print("", RULE, *works, RULE, "", spelling[words], sep="\n")


if __name__ == "__main__":
    main()
