"""Editing Word documents, with and without tracked changes."""

import json
import random

import docx
import pytest
from docx_and_pptx import document_text, document_with, edit, faults, run
from tool import changed_parts, parts

CONTRACT = """\
---
footer:
---
# Terms

1. Pay within **sixty** days.[^1]
2. Notice is ninety days.

| Item | Fee |
|---|---|
| Hosting | 10 |
| Support | 20 |

Signed by both parties.

[^1]: Working days.
"""


@pytest.fixture
def contract(docs):
    docs("docx", "create", "-", "-o", "contract.docx", stdin=CONTRACT)
    return docs.folder / "contract.docx"


def edited(docs, file, edits, *options):
    output = edit(docs, file, "out.docx", edits, *options)
    assert faults(docs, output) == set()
    return output


def runs_of(file):
    return [(run.text, run.bold) for run in docx.Document(file).paragraphs[0].runs]


def test_replace_finds_split_text_and_keeps_formats_and_unknown_markup(docs):
    unknown = '<x:kept xmlns:x="urn:x" a="1"/>'
    runs = run("To Ac") + unknown + run("me ") + run("Holdings", "<w:b/>") + run(".")
    file = document_with(docs, f"<w:p>{runs}</w:p>")
    docs("replace", file, "Acme Holdings", "R&D <Ltd> Holdings", "-o", "out.docx")
    output = docs.folder / "out.docx"
    assert runs_of(output) == [("To R&D <Ltd>", None), (" ", None), ("Holdings", True), (".", None)]
    assert changed_parts(file, output) == {"word/document.xml"}
    assert unknown.encode() in parts(output)["word/document.xml"]


def test_replace_reaches_text_boxes_and_unbinds_content_controls(docs):
    box = f"<w:txbxContent><w:p>{run('old')}</w:p></w:txbxContent>"
    both = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    bound = "<w:sdtPr><w:dataBinding/></w:sdtPr>"
    control = f"<w:sdt>{bound}<w:sdtContent>{run('old')}</w:sdtContent></w:sdt>"
    file = document_with(
        docs, f"<w:p><w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>{control}</w:p>"
    )
    assert "2 occurrences" in docs.run("replace", file, "old", "new", "-o", "out.docx").stderr
    body = parts(docs.folder / "out.docx")["word/document.xml"]
    assert (body.count(b">new<"), b">old<" in body, b"dataBinding" in body) == (3, False, False)


def test_addresses_keep_their_meaning_through_a_batch(docs, contract):
    edits = [
        {"op": "insert", "at": "p2", "markdown": "Second."},
        {"op": "insert", "at": "p2", "markdown": "Third."},
        {"op": "delete", "at": "t1.r2"},
        {"op": "set", "at": "p3", "text": "Notice is thirty days."},
        {"op": "insert_rows", "at": "t1.r3", "rows": [["1. *Backup*", 30]]},
        {"op": "style", "at": "p10", "style": "heading 2"},
    ]
    assert docs("read", edited(docs, contract, edits)) == (
        "# Terms\n\n1. Pay within **sixty** days.[^1]\n2. Second.\n3. Third.\n"
        "4. Notice is thirty days.\n\n| Item | Fee |\n|---|---|\n| Support | 20 |\n"
        "| 1. *Backup* | 30 |\n\n## Signed by both parties.\n\n[^1]: Working days.\n"
    )


def test_deleted_text_takes_its_notes_and_comments_with_it(docs, contract):
    commented = edit(
        docs, contract, "commented.docx", {"op": "comment", "at": "p2", "text": "Why?"}
    )
    assert [comment.text for comment in docx.Document(commented).comments] == ["Why?"]
    output = edited(docs, commented, {"op": "delete", "at": "p2"})
    assert not any(b"Why?" in part or b"Working" in part for part in parts(output).values())


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"op": "set", "at": "p99", "text": ""}, "no `p99` in a document of 11 paragraphs"),
        ({"op": "replace", "old": "NOTICE\u00a0is", "new": ""}, 'the file has "Notice is"'),
        ({"op": "comment", "find": "days", "text": "?"}, "occurs 3 times, in p2, p3, p11"),
        ({"op": "insert_rows", "at": "t1", "rows": [["a"]]}, "1 text for a row of 2 cells"),
        ({"op": "insert", "at": "p1", "markdown": "x"}, "removed by an earlier edit"),
        ({"op": "style", "at": "p2", "style": "Hyperlink"}, "is a character style"),
        ({"op": "style", "at": "p2", "weight": 700}, "unknown field `weight`"),
        ({"op": "fill", "values": {"name": "x"}}, "there is no placeholder `name`"),
        ({"op": "accept", "author": "Nobody"}, "no tracked change by `Nobody`"),
    ],
)
def test_a_batch_with_a_wrong_edit_changes_nothing(docs, contract, wrong, cause):
    before = contract.read_bytes()
    edits = json.dumps([{"op": "delete", "at": "p1"}, wrong])
    message = docs.refused("docx", "edit", contract, edits, "-o", contract)
    assert "edit 2: " in message
    assert cause in message
    assert contract.read_bytes() == before


@pytest.mark.parametrize("options", [(), ("--track",)])
def test_fill_knows_placeholders_controls_and_merge_fields(docs, options):
    control = (
        '<w:sdt><w:sdtPr><w:tag w:val="city"/><w:showingPlcHdr/></w:sdtPr>'
        f"<w:sdtContent>{run('Click here', '<w:i/>')}</w:sdtContent></w:sdt>"
    )
    field = f'<w:fldSimple w:instr=" MERGEFIELD sum ">{run("«sum»", "<w:b/>")}</w:fldSimple>'
    file = document_with(
        docs, f"<w:p>{run('{{ na') + run('me}}, ') + control + run(' ') + field}</w:p>"
    )
    values = {"name": "A & {{city}}", "city": "Graz", "sum": 12}
    output = edited(docs, file, {"op": "fill", "values": values}, *options)
    assert docs("read", output, "--changes", "accept") == "A & {{city}}, Graz **12**\n"


def test_one_authors_changes_to_anothers_can_be_settled_apart(docs):
    file = document_with(docs, f"<w:p>{run('Pay soon.')}</w:p>")
    reword = {"op": "set", "at": "p1", "text": "Pay within sixty whole days."}
    first = edit(docs, file, "first.docx", reword, "--track", "--author", "Seller")
    second = edit(
        docs, first, "second.docx", {"op": "replace", "old": "sixty", "new": "ten"}, "--track"
    )
    assert faults(docs, second) == set()
    rejected = edited(docs, second, {"op": "reject", "author": "Bottega"})
    assert docs("read", rejected, "--changes", "mark") == docs("read", first, "--changes", "mark")
    assert document_text(edited(docs, second, {"op": "accept"})) == "Pay within ten whole days."


def test_accepting_a_deleted_paragraph_mark_joins_the_paragraphs(docs):
    mark = '<w:pPr><w:rPr><w:del w:id="1" w:author="A"/></w:rPr></w:pPr>'
    file = document_with(docs, f"<w:p>{mark}{run('One, ')}</w:p><w:p>{run('two.')}</w:p>")
    assert document_text(edited(docs, file, {"op": "accept"})) == "One, two."
    assert document_text(edited(docs, file, {"op": "reject"})) == "One, \ntwo."


def test_a_filled_template_becomes_a_document(docs):
    docs("docx", "create", "-", "-o", "form.dotx", stdin="Dear {{name}}")
    assert b"template.main" in parts(docs.folder / "form.dotx")["[Content_Types].xml"]
    letter = edited(docs, "form.dotx", {"op": "fill", "values": {"name": "all"}})
    assert document_text(letter) == "Dear all"
    assert faults(docs, letter.rename(docs.folder / "renamed.dotx")) == {"wrong-extension"}
    assert "must end in .dotx" in docs.run("replace", "form.dotx", "D", "d", "-o", "a.pdf").stderr


def test_clauses_are_numbered_on_and_bullets_do_not_join_them(docs):
    text = "---\nclauses: true\nfooter:\n---\n# A\n1. One\n    1. Part\n\n# B\n1. Two"
    docs("docx", "create", "-", "-o", "clauses.docx", stdin=text)
    edits = [{"op": "insert", "at": "p5", "markdown": markdown} for markdown in ("Three", "- Dot")]
    assert docs("read", edited(docs, "clauses.docx", edits)) == (
        "# 1 A\n\n- 1.1 One\n    - (a) Part\n\n# 2 B\n\n- 2.1 Two\n- 2.2 Three\n- Dot\n"
    )


def random_edits(rng):
    """Edits of the contract, each at a place of its own."""
    words = ["pay", "within", "days", "notice", "é", "1,000", "&", "<x>"]

    def phrase():
        return " ".join(rng.choices(words, k=rng.randint(1, 6)))

    blocks = ["- a\n- b", "## Head", "|a|\n|-|\n|b|\n\nAfter", "Plain *text*"]
    kinds = [
        lambda at: {"op": "set", "at": at, "text": phrase()},
        lambda at: {"op": "delete", "at": at},
        lambda at: {"op": "style", "at": at, "bold": True, "style": "Quote"},
        lambda at: {"op": "insert", "at": at, "before": True, "markdown": rng.choice(blocks)},
    ]
    return [
        {"op": "replace", "old": rng.choice(["sixty days", "s", "n six"]), "new": phrase()},
        *(rng.choice(kinds)(f"p{number}") for number in rng.sample([1, 2, 3, 5, 7, 10], 4)),
        rng.choice(
            [{"op": "delete", "at": "t1.r3"}, {"op": "insert_rows", "at": "t1", "rows": [["a", 1]]}]
        ),
    ]


@pytest.mark.parametrize("seed", range(25))
def test_accepting_equals_editing_and_rejecting_equals_the_original(docs, contract, seed):
    edits = random_edits(random.Random(seed))
    tracked = edit(docs, contract, "tracked.docx", edits, "--track")
    assert faults(docs, tracked) == set()
    plain = docs("read", edited(docs, contract, edits))
    assert docs("read", edited(docs, tracked, {"op": "accept"})) == plain
    rejected = edited(docs, tracked, {"op": "reject"})
    assert docs("read", rejected, "--addresses") == docs("read", contract, "--addresses")
    assert document_text(rejected) == document_text(contract)
