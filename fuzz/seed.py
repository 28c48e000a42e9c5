"""Fills a fuzz target's corpus from a folder of test cases: seed.py TARGET CASES CORPUS"""

import hashlib
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

# Larger parts are styles and layouts, which slow every run and show the package layer nothing new.
MAX_PART_BYTES = 4000


def listing(entries: dict[str, bytes]) -> bytes:
    """The format that `as_zip` reads, in src/lib.rs."""
    return b"\x1e".join(name.encode() + b"\n" + contents for name, contents in entries.items())


def frontmatter(cases: Path) -> Iterator[bytes]:
    return (file.read_bytes() for file in cases.rglob("SKILL.md"))


def bundle(cases: Path) -> Iterator[bytes]:
    for case in cases.iterdir():
        if case.is_file():
            yield case.read_bytes()
            continue
        entries = {}
        for file in case.rglob("*"):
            if file.is_symlink():
                entries[f"@{file.relative_to(case)}"] = bytes(file.readlink())
            elif file.is_file():
                entries[str(file.relative_to(case))] = file.read_bytes()
        yield listing(entries)


def office(cases: Path) -> Iterator[bytes]:
    for file in filter(zipfile.is_zipfile, cases.rglob("*.???x")):
        yield file.read_bytes()
        with zipfile.ZipFile(file) as package:
            parts = {name: package.read(name) for name in package.namelist()}
        yield listing(
            {
                name: contents
                for name, contents in parts.items()
                if len(contents) <= MAX_PART_BYTES and "slideLayout" not in name
            }
        )
        yield from (listing({name: parts[name]}) for name in parts if "chart" in name)


if __name__ == "__main__":
    target, cases, corpus = sys.argv[1:]
    seeds = {"frontmatter": frontmatter, "bundle": bundle, "office": office}[target]
    for seed in seeds(Path(cases)):
        Path(corpus, hashlib.sha1(seed).hexdigest()).write_bytes(seed)
