"""What documents, reports and decks have in common as they are made from Markdown."""

import pytest
from PIL import Image

CLEAN = """\
---
title: Tidés
author: Ann
---

## High water

- One
    - Inner

1. First
2. Second

| Port | Height |
|---|---|
| Brest | 7.2 |
"""
SAVED = {
    "cr": CLEAN.replace("\n", "\r").encode(),
    "crlf_with_bom": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf_16": CLEAN.encode("utf-16"),
    "utf_16_big_endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "no_break_spaces": CLEAN.replace("- ", "-\xa0").replace(". ", ".\xa0").encode(),
}


def create(docs, kind, markdown):
    (docs.folder / "in.md").write_bytes(markdown)
    docs(kind, "create", "in.md", "-o", f"new.{kind}")
    return docs("read", f"new.{kind}")


@pytest.mark.parametrize("kind", ["docx", "pdf", "pptx"])
def test_the_way_a_file_was_saved_makes_no_difference(docs, kind):
    expected = create(docs, kind, CLEAN.encode())
    assert all(word in expected for word in ["Tidés", "Inner", "Second", "Brest"])
    found = {name: create(docs, kind, saved) for name, saved in SAVED.items()}
    assert found == dict.fromkeys(SAVED, expected)


@pytest.mark.parametrize("kind", ["docx", "pdf", "pptx"])
def test_pictures_and_heading_links_may_be_percent_encoded(docs, kind):
    Image.new("RGB", (40, 30)).save(docs.folder / "my pic.png")
    markdown = "## Café\n\n[Up](#caf%C3%A9)\n\n![Plan](my%20pic.png)"
    outcome = docs.run(kind, "create", "-", "-o", f"new.{kind}", stdin=markdown)
    assert outcome.returncode == 0, outcome.stderr
    assert "no heading" not in outcome.stderr
    assert ("[1 picture]" if kind == "pdf" else "![Plan]") in docs("read", f"new.{kind}")


@pytest.mark.parametrize("kind", ["docx", "pdf"])
@pytest.mark.parametrize(
    ("markdown", "cause"),
    [
        ("", "the Markdown is empty"),
        ("---\ncolour: red\n---\n", "unknown field `colour`"),
        ("---\nmargin: 9in\n---\n", "over a third of the page"),
        ("---\ncover: true\n---\nText", "a `cover` needs a `title`"),
        ("---\nheader: a | b | c | d\n---\nText", "the header has more than"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(docs, kind, markdown, cause):
    assert cause in docs.refused(kind, "create", "-", "-o", f"new.{kind}", stdin=markdown)


@pytest.mark.parametrize("slide", ["## Title[^1]", "| Cell[^1] |\n|---|", "Text[^1]"])
def test_a_deck_refuses_a_footnote_wherever_it_is(docs, slide):
    refusal = docs.refused("pptx", "create", "-", "-o", "new.pptx", stdin=f"{slide}\n\n[^1]: Lost")
    assert "a slide cannot have footnotes" in refusal
