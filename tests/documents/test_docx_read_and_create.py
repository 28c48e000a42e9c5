"""Reading, creating and checking Word documents."""

import json

import docx
import pypdf
import pytest
from docx_and_pptx import document_with, faults, rewritten, run
from PIL import Image
from tool import parts

MARKDOWN = """\
# One & <two>

Plain, **bold**, *italic*, ~~struck~~ and [a link](https://example.org/a?b=1&c=2).[^1]

1. First
    - Inner
2. Second

> Quoted

| Item | Price |
|---|---|
| A \\| B | 1,200 |

[^1]: A note.
"""


def create(docs, markdown, *options):
    docs("docx", "create", "-", "-o", "new.docx", *options, stdin=markdown)
    assert faults(docs, "new.docx") == set()
    return docs.folder / "new.docx"


def test_the_skills_examples_run_and_open_elsewhere(docs, libreoffice):
    printed = docs.run_examples("docx")
    assert "within {--60--}{++30++}{>>Legal<<} days[^c1] of receipt" in printed
    assert "in reply to c1, resolved: Agreed." in printed
    files = sorted(docs.folder.glob("*.docx"))
    for file, pdf in zip(files, libreoffice.convert(files, "pdf"), strict=True):
        assert faults(docs, file) == set()
        first = next(line.text for line in docx.Document(file).paragraphs if line.text)
        assert first.split()[0] in pypdf.PdfReader(pdf).pages[0].extract_text()


def test_a_link_reaches_the_second_heading_of_a_name(docs):
    body = docx.Document(create(docs, "# Notes\n\n# Notes\n\n[x](#notes-1)")).element
    assert body.xpath("//w:hyperlink/@w:anchor") == body.xpath("//w:bookmarkStart/@w:name")[1:]


def test_markdown_comes_back_as_it_was_written(docs):
    expected = MARKDOWN.replace("<two>", "\\<two>")
    assert docs("read", create(docs, "---\nfooter:\n---\n" + MARKDOWN)) == expected


def test_a_document_has_real_styles_and_page_set_up(docs):
    Image.new("RGB", (4000, 1000), "red").save(docs.folder / "wide.png")
    settings = "---\ntitle: T\nauthor: Finance\nsize: letter\nlandscape: true\nmargin: 2in\n---\n"
    document = docx.Document(create(docs, f"{settings}{MARKDOWN}\n![Wide](wide.png)"))
    assert [paragraph.style.name for paragraph in document.paragraphs] == [
        *("Title", "Byline", "Heading 1", "Normal", "List Number", "List Bullet", "List Number"),
        *("Quote", "Figure", "Caption"),
    ]
    section, picture = document.sections[0], document.inline_shapes[0]
    assert (section.page_width.inches, section.left_margin.inches) == (11, 2)
    assert (picture.width.inches, picture.height.inches) == (7, 1.75)
    assert (document.core_properties.title, document.core_properties.author) == ("T", "Finance")


def test_the_contents_have_the_pages_that_libreoffice_finds(docs, libreoffice):
    chapters = "".join(f"# Chapter {n}\n\n{'Some words of text. ' * 330}\n\n" for n in "ABCD")
    file = create(docs, f"[TOC]\n\n{chapters}")
    pages = [
        page.extract_text() for page in pypdf.PdfReader(libreoffice.convert([file], "pdf")[0]).pages
    ]
    for name in "ABCD":
        page = max(number for number, text in enumerate(pages, 1) if f"Chapter {name}" in text)
        assert f"Chapter {name}\t{page}\n" in docs("read", file)


def test_a_template_gives_its_styles_and_header_but_not_its_text(docs):
    template = docx.Document()
    template.styles["Heading 1"].font.name = "Georgia"
    template.sections[0].header.paragraphs[0].text = "Letterhead"
    template.add_comment(template.add_paragraph().add_run("Old secret"), "Secret remark")
    template.save(docs.folder / "template.docx")
    file = create(docs, MARKDOWN, "--template", "template.docx")
    document = docx.Document(file)
    assert document.paragraphs[0].style.font.name == "Georgia"
    assert document.sections[0].header.paragraphs[0].text == "Letterhead"
    assert not any(b"ecret" in part for part in parts(file).values())


@pytest.mark.parametrize(
    ("markdown", "cause"),
    [
        ("![x](missing.png)", "cannot read `missing.png`"),
        ("# Here\n\n[x](#there)", "use one of `here`"),
        ("<!-- style: Fancy -->\nText", "there is no style `Fancy`"),
        ("A[^1]\n\n[^1]: Itself[^1]", "is not in the body"),
    ],
)
def test_bad_markdown_is_refused_with_its_cause(docs, markdown, cause):
    assert cause in docs.refused("docx", "create", "-", "-o", "new.docx", stdin=markdown)
    assert not (docs.folder / "new.docx").exists()


def test_text_that_looks_like_markdown_stays_text(docs):
    lines = ["# not a heading", "1. not a list", "*stars* and <b>tags</b>", "| bars |"]
    file = document_with(docs, "".join(f"<w:p>{run(line)}</w:p>" for line in lines))
    again = docx.Document(create(docs, docs("read", file)))
    assert [paragraph.text for paragraph in again.paragraphs] == lines


def test_fields_show_their_results_and_merged_cells_keep_their_columns(docs):
    def mark(kind):
        return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'

    code = '<w:r><w:instrText>HYPERLINK "https://example.org"</w:instrText></w:r>'
    wide = f'<w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr><w:p>{run("wide")}</w:p></w:tc>'
    file = document_with(
        docs,
        f"<w:p>{mark('begin')}{code}{mark('separate')}{run('site')}{mark('end')}</w:p>"
        f"<w:tbl><w:tr>{wide}<w:tc><w:p>{run('third')}</w:p></w:tc></w:tr></w:tbl>",
    )
    assert (
        docs("read", file) == "[site](https://example.org)\n\n| wide | | third |\n|---|---|---|\n"
    )


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (
            '<w:p><w:pPr><w:jc w:val="left"/><w:pStyle w:val="Title"/></w:pPr></w:p>',
            "element-order",
        ),
        ("<w:p><w:r/><w:pPr/></w:p>", "element-order"),
        ('<w:bookmarkStart w:id="1" w:name="a"/>' * 2, "duplicate-id"),
        ('<w:p><w:hyperlink r:id="rId99"/></w:p>', "dangling-relationship"),
        ('<w:p><w:r><w:footnoteReference w:id="7"/></w:r></w:p>', "dangling-reference"),
        ("<w:tbl><w:tr><w:tc/></w:tr></w:tbl>", "empty-cell"),
        ("<w:tbl><w:tblPr/></w:tbl>", "empty-table"),
        (run("outside a paragraph"), "misplaced-element"),
        (f'<w:p><w:del w:id="1" w:author="A">{run("x")}</w:del></w:p>', "misplaced-element"),
        ('<w:p><w:r><w:fldChar w:fldCharType="begin"/></w:r></w:p>', "unbalanced-field"),
        ('<w:p unknown:id="1"/>', "undeclared-prefix"),
        ("<w:p>", "damaged-part"),
    ],
)
def test_check_knows_what_makes_word_offer_a_repair(docs, body, code):
    assert faults(docs, document_with(docs, body)) == {code}


def test_check_finds_a_missing_content_type(docs):
    file = rewritten(create(docs, "Text"), "[Content_Types].xml", "/word/styles.xml", "/other.xml")
    assert faults(docs, file) == {"missing-content-type"}


def test_the_schemas_describe_every_edit_and_setting(docs):
    edits = json.loads(docs("docx", "schema"))["oneOf"]
    assert {"replace", "fill", "reject"} < {edit["properties"]["op"]["const"] for edit in edits}
    assert "footer" in json.loads(docs("docx", "schema", "create"))["properties"]


def test_libreoffice_converts_when_asked_and_loads_no_linked_file(docs):
    Image.new("RGB", (40, 40), "red").save(docs.folder / "private.png")
    file = create(docs, "Hello\n\n![](private.png)")
    rewritten(file, "word/document.xml", "r:embed", "r:link")
    address = f'"{(docs.folder / "private.png").as_uri()}" TargetMode="External"'
    rewritten(file, "word/_rels/document.xml.rels", '"media/image1.png"', address)
    docs("convert", file, "-o", "exact.pdf", "--engine", "libreoffice")
    reader = pypdf.PdfReader(docs.folder / "exact.pdf")
    assert "LibreOffice" in reader.metadata.producer
    assert "Hello" in reader.pages[0].extract_text()
    assert (40, 40) not in [picture.image.size for picture in reader.pages[0].images]

    (docs.folder / "old.rtf").write_text(r"{\rtf1 From {\b long} ago}")
    docs("convert", "old.rtf", "-o", "old.docx", "--engine", "libreoffice")
    assert docs("read", "old.docx") == "From **long** ago\n"
