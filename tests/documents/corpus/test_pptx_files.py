"""Public slide decks."""

import re

import pptx
from docx_and_pptx import commonest_word, deck_text, edit, faults, is_strict, parts_with, recall
from tool import changed_parts

LOOKS = {"text-overflow", "overlap", "off-slide", "empty-placeholder"}
SLIDES = """
# Part

## Figures
<!-- layout: key_figure -->
- **4** Things

## Mixed
- One

|a|b|
|-|-|
|1|2|

<!-- notes: Say so -->
"""


def assert_sound(docs, original, output):
    assert faults(docs, output) <= faults(docs, original) | LOOKS
    if not is_strict(original):
        pptx.Presentation(output)


def slide_count(docs, file):
    return docs("read", file, "--outline").count("## [s")


def varied_edits(docs, file):
    """Changes each chart, copies each slide, deletes the first and its shapes, and adds three."""
    text = docs("read", file, "--addresses")
    data = {
        "categories": ["1", "2"],
        "series": [{"name": f"N{n}", "values": [n, 7]} for n in range(4)],
    }
    charts = re.findall(r"\[(s\d+\.\d+)\].*\nChart \((?:column|bar|line|pie|area|doughnut)\)", text)
    edits = [{"op": "set", "at": chart, "data": data} for chart in charts]
    edits += [{"op": "duplicate", "at": f"s{n + 1}"} for n in range(slide_count(docs, file))]
    edits += [{"op": "delete", "at": shape} for shape in re.findall(r"\[(s2\.\d+)\]", text)[:1]]
    return [*edits, {"op": "insert", "markdown": SLIDES}, {"op": "delete", "at": "s1"}]


def test_reads_the_words_that_python_pptx_finds(docs, pptx_file):
    markdown = docs("read", pptx_file)
    assert (
        markdown.strip() if is_strict(pptx_file) else recall(deck_text(pptx_file), markdown) >= 0.98
    )


def test_renders_each_slide(docs, pptx_file):
    pictures = docs("render", pptx_file, "-o", "slides", "--dpi", "10").split()
    assert len(pictures) == slide_count(docs, pptx_file)


def test_replace_changes_only_the_parts_that_hold_the_text(docs, pptx_file):
    word = commonest_word(docs("read", pptx_file))
    if word is None:
        assert "does not occur" in docs.refused("replace", pptx_file, "zq", "x", "-o", "out.pptx")
        return
    docs("replace", pptx_file, word, "ZQ&<X", "-o", "out.pptx")
    output = docs.folder / "out.pptx"
    assert set() < changed_parts(pptx_file, output) <= parts_with(pptx_file, word)
    assert "does not occur" in docs.refused("replace", output, word, "x", "-o", "again.pptx")
    assert_sound(docs, pptx_file, output)


def test_edits_leave_it_sound(docs, pptx_file):
    output = edit(docs, pptx_file, "out.pptx", varied_edits(docs, pptx_file))
    assert slide_count(docs, output) == 2 * slide_count(docs, pptx_file) + 2
    assert_sound(docs, pptx_file, output)


def test_serves_as_a_template(docs, pptx_file):
    docs("pptx", "create", "-", "--template", pptx_file, "-o", "new.pptx", stdin=SLIDES)
    assert slide_count(docs, "new.pptx") == 3
    assert_sound(docs, pptx_file, docs.folder / "new.pptx")


def test_libreoffice_opens_every_edited_deck(docs, corpus, libreoffice):
    files = sorted((corpus / "pptx").iterdir())
    outputs = [edit(docs, file, file.name, varied_edits(docs, file)) for file in files]
    for flat in libreoffice.convert(outputs, "fodp"):
        assert "Things" in flat.read_text()
