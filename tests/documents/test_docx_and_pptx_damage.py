"""Whatever is wrong inside a document or a deck, a command succeeds or says why it cannot."""

import copy
import json
import random
import zipfile

import pytest
from lxml import etree
from tool import parts

MARKDOWN = """\
---
title: Sample
---
## List
1. One [link](https://example.org)
    - Two

## Table
| One | b |
|---|---|
| 1 | 2 |

## Chart
```chart
{"categories": ["One", "b"], "series": [{"name": "c", "values": [1, 2]}]}
```
"""
EDITS = {
    "docx": [
        {"op": "insert", "at": "p1", "markdown": "[TOC]\n\n- New"},
        {"op": "comment", "at": "p1", "text": "Why?"},
        {"op": "delete", "at": "p2"},
        {"op": "reject"},
    ],
    "pptx": [
        {"op": "duplicate", "at": "s1"},
        {"op": "insert", "markdown": "## New\nText\n\n|a|\n|-|\n|b|\n\n<!-- notes: Say -->"},
        {"op": "delete", "at": "s1"},
    ],
}
VALUES = ["", "0", "-1", "9", "4294967295", "-99999999999999", "1e39", "NaN", "é", "restart"]


def damage(original, file, rng):
    """Removes, repeats and moves some elements, and gives attributes absurd values."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in parts(original).items():
            if name.endswith(".xml") and not name.startswith("["):
                root = etree.XML(data)
                elements = list(root.iter("{*}*"))[1:]
                for element in rng.sample(elements, min(len(elements) // 12, 200)):
                    if element.attrib and rng.random() < 0.8:
                        element.set(rng.choice(element.keys()), rng.choice(VALUES))
                    elif rng.random() < 0.5:
                        element.getparent().remove(element)
                    elif len(element) < 4:
                        rng.choice(elements).append(copy.deepcopy(element))
                data = etree.tostring(root)
            archive.writestr(name, data)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kind", ["docx", "pptx"])
def test_no_command_fails_unexpectedly(docs, kind, seed):
    file, output = docs.folder / f"damaged.{kind}", f"out.{kind}"
    docs(kind, "create", "-", "-o", output, stdin=MARKDOWN)
    damage(docs.folder / output, file, random.Random(seed))
    for command in (
        ["read", file, "--addresses"],
        ["check", file],
        ["convert", file, "-o", "out.pdf"],
        ["replace", file, "One", "1", "-o", output],
        [kind, "edit", file, json.dumps(EDITS[kind]), "-o", output],
    ):
        outcome = docs.run(*command)
        assert outcome.returncode in (0, 1), (command, outcome.stderr)
