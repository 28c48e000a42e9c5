"""Public Word documents."""

import random
import re

import docx
from docx_and_pptx import commonest_word, document_text, edit, faults, is_strict, parts_with, recall
from tool import changed_parts

AUTHOR = "Corpus check"


def assert_sound(docs, original, output):
    assert faults(docs, output) <= faults(docs, original)
    if not is_strict(original):
        docx.Document(output)


def without_comments(markdown):
    """Accepting a deletion removes the comments on it, which `read` still shows."""
    return re.split(r"\n\[\^c\d+\]: Comment", markdown)[0].strip()


def varied_edits(docs, file):
    """Edits of every kind, at places that depend only on the file's name."""
    body = re.split(r"<!-- (?:header|footer) -->|\n\[\^", docs("read", file, "--addresses"))[0]
    pick = random.Random(file.name).choice
    paragraphs = re.findall(r"\[(p\d+)\]", body)
    word = commonest_word(docs("read", file))
    edits = [
        {"op": "set", "at": pick(paragraphs), "text": "Wholly <new> & different\twording."},
        {"op": "style", "at": pick(paragraphs), "style": "Heading 2", "color": "red"},
        {"op": "insert", "at": pick(paragraphs), "markdown": "# Added\n\n- one\n- two\n\n|a|\n|-|"},
        {"op": "insert", "at": pick(paragraphs), "before": True, "markdown": "*Before*"},
    ]
    if word and word in body:
        edits.insert(
            0,
            {"op": "replace", "at": f"p1-{paragraphs[-1]}", "old": word, "new": f"{word} and more"},
        )
    if rows := re.findall(r"\[(t\d+\.r\d+)\]", body):
        edits.append({"op": "delete", "at": pick(rows)})
    return edits


def test_reads_the_words_that_python_docx_finds(docs, docx_file):
    markdown = docs("read", docx_file)
    assert (
        markdown.strip()
        if is_strict(docx_file)
        else recall(document_text(docx_file), markdown) >= 0.98
    )


def test_renders(docs, docx_file):
    assert docs("render", docx_file, "-o", "pages", "--pages", "1-2", "--dpi", "20").split()


def test_replace_changes_only_the_parts_that_hold_the_text(docs, docx_file):
    word = commonest_word(docs("read", docx_file))
    if word is None:
        assert "does not occur" in docs.refused("replace", docx_file, "zq", "x", "-o", "out.docx")
        return
    docs("replace", docx_file, word, "ZQ&<X", "-o", "out.docx")
    output = docs.folder / "out.docx"
    assert set() < changed_parts(docx_file, output) <= parts_with(docx_file, word)
    assert "does not occur" in docs.refused("replace", output, word, "x", "-o", "again.docx")
    assert_sound(docs, docx_file, output)


def test_rejecting_our_changes_restores_the_text(docs, docx_file):
    edits = varied_edits(docs, docx_file)
    tracked = edit(docs, docx_file, "tracked.docx", edits, "--track", "--author", AUTHOR)
    rejected = edit(docs, tracked, "rejected.docx", {"op": "reject", "author": AUTHOR})
    accepted = edit(docs, tracked, "accepted.docx", {"op": "accept"})
    for changes in ("accept", "reject"):
        original = docs("read", docx_file, "--changes", changes)
        assert docs("read", rejected, "--changes", changes) == original
    assert without_comments(docs("read", accepted)) == without_comments(
        docs("read", tracked, "--changes", "accept")
    )
    for output in (tracked, rejected, accepted, edit(docs, docx_file, "plain.docx", edits)):
        assert_sound(docs, docx_file, output)


def test_serves_as_a_template(docs, docx_file):
    markdown = "---\ntitle: New\n---\n[TOC]\n\n# One\n\n1. Text[^1]\n\n|a|\n|-|\n|b|\n\n[^1]: Note"
    docs("docx", "create", "-", "--template", docx_file, "-o", "new.docx", stdin=markdown)
    assert "| a |\n|---|\n| b |" in docs("read", "new.docx")
    assert_sound(docs, docx_file, docs.folder / "new.docx")


def test_libreoffice_opens_every_redline(docs, corpus, libreoffice):
    files = sorted((corpus / "docx").iterdir())
    outputs = [edit(docs, file, file.name, varied_edits(docs, file), "--track") for file in files]
    for flat in libreoffice.convert(outputs, "fodt"):
        assert "Added" in flat.read_text()
