"""Making files to test on, and what python-docx and python-pptx find in the results."""

import json
import re
import zipfile
from collections import Counter
from xml.sax.saxutils import escape

import docx
import pptx
from docx.table import Table
from lxml import etree
from pptx.shapes.group import GroupShape
from tool import parts


def words(text):
    return Counter(re.findall(r"[^\W_]+", text))


def recall(expected, markdown):
    """The share of the expected words, with their repeats, that the Markdown has."""
    wanted = words(expected)
    unmarked = re.sub(r"\*+|~~|</?(u|sub|sup)>", "", markdown)
    found = words(markdown) | words(unmarked)
    return (wanted & found).total() / wanted.total() if wanted else 1


def block_texts(container):
    for block in container.iter_inner_content():
        if isinstance(block, Table):
            # By their elements, or a merged cell would count once for each place that it covers.
            for row in block.rows:
                for cell in row._tr.tc_lst:
                    yield from block_texts(docx.table._Cell(cell, block))
        else:
            yield block.text


def document_text(file):
    return "\n".join(block_texts(docx.Document(file)))


def shape_texts(shapes):
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from shape_texts(shape.shapes)
        elif shape.has_text_frame:
            yield shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield from (cell.text for cell in shape.table.iter_cells())


def deck_text(file):
    texts = []
    for slide in pptx.Presentation(file).slides:
        texts += shape_texts(slide.shapes)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            texts.append(notes.text)
    return "\n".join(texts)


def commonest_word(markdown):
    """A word of the text, and not of a link or of a label that `read` adds."""
    text = re.sub(
        r"!\[.*?\)|\]\(.*?\)|<!--.*?-->|\$\$?.*?\$\$?|Chart \(.*|\[Embedded.*", " ", markdown
    )
    labels = ("Slide", "Footer", "Chart", "Notes", "Comment", "Diagram", "Series")
    found = (word for word, _ in words(text).most_common() if len(word) > 3 and word.isalpha())
    return next((word for word in found if word not in labels), None)


def parts_with(file, text):
    """The parts that hold a text, however it is split, and the workbooks of charts."""
    found = set()
    for name, contents in parts(file).items():
        is_xml = name.endswith(".xml") and contents
        if name.endswith(".xlsx") or (is_xml and text in "".join(etree.XML(contents).itertext())):
            found.add(name)
    return found


def faults(docs, file):
    """The kinds of fault that `check` finds."""
    return {fault["code"] for fault in json.loads(docs.run("check", file, "--format=json").stdout)}


def edit(docs, file, output, edits, *options):
    """Applies edits, and returns the path of the result."""
    docs(output.rsplit(".")[-1], "edit", file, "-", "-o", output, *options, stdin=json.dumps(edits))
    return docs.folder / output


def rewritten(file, part, old, new):
    """Changes the markup of one part, in place."""
    contents = parts(file)
    assert old.encode() in contents[part]
    contents[part] = contents[part].replace(old.encode(), new.encode(), 1)
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return file


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def document_with(docs, body):
    """A document of python-docx's, with this markup in its body."""
    docx.Document().save(file := docs.folder / "given.docx")
    return rewritten(file, "word/document.xml", "<w:body>", f"<w:body>{body}")


def is_strict(file):
    """Neither library opens Strict Open XML."""
    return b"purl.oclc.org" in parts(file)["_rels/.rels"]
