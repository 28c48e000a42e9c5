"""The manual's pages, and the blocks of code on them."""

import re

from support.program import ROOT

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
PAGES = sorted(
    str(page.relative_to(ROOT))
    for pattern in ("*.md", "docs/**/*.md", "examples/README.md", "skills/README.md")
    for page in ROOT.glob(pattern)
)


def blocks(page, *languages):
    found = BLOCK.findall((ROOT / page).read_text())
    return [(language, code) for language, code in found if language in languages]


def commands(language, code):
    """The commands of a `sh` or `console` block, without the output that the latter shows."""
    lines = code.replace("\\\n", " ").splitlines()
    return lines if language == "sh" else [line[2:] for line in lines if line.startswith("$ ")]


def prose(page):
    return BLOCK.sub("", (ROOT / page).read_text())
