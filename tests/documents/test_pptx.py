"""Reading, creating, editing and checking slide decks."""

import io
import json
import random

import openpyxl
import pptx
import pypdf
import pytest
from docx_and_pptx import deck_text, edit, faults, rewritten
from PIL import Image
from pptx.util import Pt
from tool import changed_parts, parts

CHART = {"categories": ["North", "South"], "series": [{"name": "Sales", "values": [1, 2]}]}
DECK = f"""\
# Opening

## Points
- One [link](https://example.org)
    - Inner
1. First
2. Second

<!-- notes: Secret remark -->

## Chart
```chart
{json.dumps(CHART)}
```

## Table
| Name | Sum |
|---|---|
| a | 1 |
| **Total** | **1** |

## Picture
![A red square](red.png)
"""


def create(docs, text, *options):
    Image.new("RGB", (300, 300), "red").save(docs.folder / "red.png")
    docs("pptx", "create", "-", "-o", "new.pptx", *options, stdin=text)
    assert faults(docs, "new.pptx") == set()
    return docs.folder / "new.pptx"


@pytest.fixture
def deck(docs):
    return create(docs, DECK)


def edited(docs, file, edits):
    output = edit(docs, file, "out.pptx", edits)
    assert faults(docs, output) == set()
    return output


def titles(file):
    return [slide.shapes.title.text for slide in pptx.Presentation(file).slides]


def chart_of(file, index):
    """What a slide's chart shows, and what its workbook holds."""
    chart = next(s.chart for s in pptx.Presentation(file).slides[index].shapes if s.has_chart)
    sheet = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active
    shown = list(chart.plots[0].categories), [list(series.values) for series in chart.series]
    return shown, list(sheet.values)[1:]


def test_the_skills_examples_run_and_open_elsewhere(docs, libreoffice):
    assert "| Q4 | 3.2 | 1 |" in docs.run_examples("pptx")
    files = sorted(docs.folder.glob("*.pptx"))
    for file, pdf in zip(files, libreoffice.convert(files, "pdf"), strict=True):
        assert faults(docs, file) == set()
        for title, page in zip(titles(file), pypdf.PdfReader(pdf).pages, strict=True):
            assert title.split()[-1] in page.extract_text()


def test_all_content_is_in_placeholders_and_reads_back(docs, deck):
    slides = pptx.Presentation(deck).slides
    assert [slide.slide_layout.name for slide in slides] == [
        "Title Slide",
        *["Title and Content"] * 4,
    ]
    assert all(shape.is_placeholder for slide in slides for shape in slide.shapes)
    assert chart_of(deck, 2) == ((["North", "South"], [[1, 2]]), [("North", 1), ("South", 2)])
    markdown = docs("read", deck)
    assert "- One [link](https://example.org)\n    - Inner\n1. First\n2. Second" in markdown
    for expected in ("Notes: Secret remark", "| South | 2 |", "| a | 1 |", "![A red square]"):
        assert expected in markdown


def test_a_template_gives_its_layouts_but_not_its_slides(docs):
    template = pptx.Presentation()
    template.slides.add_slide(template.slide_layouts[0]).shapes.title.text = "Old text"
    template.save(docs.folder / "template.pptx")
    figures = "\n## Sum\n<!-- layout: key_figure -->\n- **7** Days"
    file = create(docs, DECK + figures, "--template", "template.pptx")
    presentation = pptx.Presentation(file)
    assert presentation.slide_width == template.slide_width
    assert len(presentation.slide_layouts) == len(template.slide_layouts) + 1
    assert not any(b"Old text" in part for part in parts(file).values())


def test_what_does_not_fit_goes_on_over_more_slides(docs):
    items = "".join(f"{number}. Item {number}\n" for number in range(1, 41))
    rows = "".join(f"| Row {number} | {number} |\n" for number in range(100))
    file = create(docs, f"## List\n{items}\n## Table\n| Name | Sum |\n|---|---|\n{rows}")
    markdown = docs("read", file)
    assert set(titles(file)) == {"List", "List (continued)", "Table", "Table (continued)"}
    assert all(line in markdown for line in (items + rows).splitlines())
    assert markdown.count("| Name | Sum |") == sum(title[0] == "T" for title in titles(file))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "there are no slides"),
        (f"## A\n{'word ' * 2000}", "slide 1: the text that starts `word word"),
        ("## A\n<!-- layout: Fancy -->", "there is no layout `Fancy`"),
        ("## A\n<!-- layout: key_figure -->\nText", "write each as `- **4.2m** Revenue`"),
        ('{"slides": [{"table": [["a", "b"], ["c"]]}]}', "row 2 of the table has 1 cell"),
        ('{"slides": [{"bullets": []}]}', "unknown field `bullets`"),
    ],
)
def test_bad_input_is_refused_with_its_cause(docs, text, cause):
    assert cause in docs.refused("pptx", "create", "-", "-o", "new.pptx", stdin=text)


def test_replace_keeps_formats_and_changes_one_part(docs):
    presentation = pptx.Presentation()
    for pieces in (["Ac", "me Ltd"], ["Other"]):
        title = presentation.slides.add_slide(presentation.slide_layouts[5]).shapes.title
        for index, piece in enumerate(pieces):
            run = title.text_frame.paragraphs[0].add_run()
            run.text, run.font.bold = piece, index == 0
    presentation.save(original := docs.folder / "split.pptx")
    docs("replace", original, "Acme", "R&D", "-o", output := docs.folder / "out.pptx")
    runs = pptx.Presentation(output).slides[0].shapes.title.text_frame.paragraphs[0].runs
    assert [(run.text, run.font.bold) for run in runs] == [("R&D", True), (" Ltd", False)]
    assert changed_parts(original, output) == {"ppt/slides/slide1.xml"}


def test_replace_changes_a_charts_labels_and_its_workbook(docs, deck):
    docs("replace", deck, "North", "East", "-o", output := docs.folder / "out.pptx")
    assert chart_of(output, 2) == ((["East", "South"], [[1, 2]]), [("East", 1), ("South", 2)])


def test_a_copy_has_its_own_chart_and_notes(docs, deck):
    data = {
        "categories": ["X"],
        "series": [{"name": "A", "values": [5]}, {"name": "B", "values": [6]}],
    }
    edits = [
        {"op": "duplicate", "at": "s2", "name": "points"},
        {"op": "duplicate", "at": "s3", "name": "chart"},
        {"op": "set", "at": "points.notes", "text": "Other remark"},
        {"op": "set", "at": "chart.chart", "data": data},
    ]
    output = edited(docs, deck, edits)
    slides = pptx.Presentation(output).slides
    notes = [slides[index].notes_slide.notes_text_frame.text for index in (1, 2)]
    assert notes == ["Secret remark", "Other remark"]
    assert chart_of(output, 3) == chart_of(deck, 2)
    assert chart_of(output, 4) == ((["X"], [[5], [6]]), [("X", 5, 6)])


def test_new_data_is_not_cut_off_by_a_fixed_axis(docs):
    deck = create(docs, json.dumps({"slides": [{"chart": CHART | {"min": 0, "max": 3}}]}))
    data = CHART | {"series": [{"name": "Sales", "values": [1, 9]}]}
    output = edited(docs, deck, {"op": "set", "at": "s1.chart", "data": data})
    axis = pptx.Presentation(output).slides[0].shapes[0].chart.value_axis
    assert (axis.minimum_scale, axis.maximum_scale) == (0, None)


def test_set_keeps_the_look_of_texts_tables_and_pictures(docs, deck):
    Image.new("RGB", (400, 100), "blue").save(docs.folder / "blue.png")
    edits = [
        {"op": "set", "at": "s2.title", "text": "1. New"},
        {"op": "set", "at": "s2.body", "text": "- A\n- B"},
        {"op": "set", "at": "s4.table", "table": [["N", "S"], ["a", 1], ["b", 2], ["All", 3]]},
        {"op": "set", "at": "s5.image", "image": "blue.png"},
    ]
    output = edited(docs, deck, edits)
    markdown = docs("read", output)
    assert "## Slide 2: 1. New\n\n- A\n- B\n" in markdown
    assert "| a | 1 |\n| b | 2 |\n| **All** | **3** |" in markdown
    picture = pptx.Presentation(output).slides[4].placeholders[1]
    assert picture.width / picture.height == pytest.approx(4)
    assert [name for name in parts(output) if "media" in name] == ["ppt/media/image2.png"]


def test_a_deleted_slide_leaves_nothing_behind_even_if_it_is_linked_to(docs, deck):
    presentation = pptx.Presentation(deck)
    presentation.slides[0].shapes.title.click_action.target_slide = presentation.slides[1]
    presentation.save(deck)
    output = edited(docs, deck, {"op": "delete", "at": "s2-s3"})
    assert titles(output) == ["Opening", "Table", "Picture"]
    assert not any(b"Secret" in part or b"North" in part for part in parts(output).values())


def test_a_deleted_shape_takes_its_animation_with_it(docs, deck):
    target = '<p:set><p:cBhvr><p:tgtEl><p:spTgt spid="3"/></p:tgtEl></p:cBhvr></p:set>'
    timing = f"<p:timing><p:tnLst>{target}</p:tnLst></p:timing></p:sld>"
    rewritten(deck, "ppt/slides/slide2.xml", "</p:sld>", timing)
    assert "Inner" not in deck_text(edited(docs, deck, {"op": "delete", "at": "s2.body"}))


@pytest.mark.parametrize("seed", range(10))
def test_slides_end_up_in_the_order_that_a_list_would_have(docs, deck, seed):
    rng, order, edits = random.Random(seed), titles(deck), []
    address = {title: f"s{number}" for number, title in enumerate(order, 1)}
    for number in range(8):
        one, other = rng.sample(order, 2)
        match rng.choice(["move", "insert", "delete" if len(order) > 2 else "move"]):
            case "move":
                edits.append({"op": "move", "at": address[one], "to": address[other]})
                order.remove(one)
                order.insert(order.index(other) + 1, one)
            case "insert":
                name = address[f"n{number}"] = f"n{number}"
                slide = {"slide": {"title": name}, "name": name}
                edits.append({"op": "insert", "at": address[one], "before": True, **slide})
                order.insert(order.index(one), name)
            case _:
                edits.append({"op": "delete", "at": address[one]})
                order.remove(one)
    assert titles(edited(docs, deck, edits)) == order


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"op": "delete", "at": "s9"}, "there is no slide `s9`"),
        ({"op": "set", "at": "s1.title", "text": ""}, "`s1` was deleted by an earlier edit"),
        ({"op": "set", "at": "s2.chart", "text": ""}, "use one of `s2.2`, `s2.3`"),
        ({"op": "set", "at": "s4.table.r9.c1", "text": ""}, "no cell in row 9 and column 1"),
        ({"op": "set", "at": "s3.chart", "data": CHART | {"categories": [1]}}, "2 values for 1"),
    ],
)
def test_a_batch_with_a_wrong_edit_changes_nothing(docs, deck, wrong, cause):
    before = deck.read_bytes()
    edits = json.dumps([{"op": "delete", "at": "s1"}, wrong])
    assert cause in docs.refused("pptx", "edit", deck, edits, "-o", deck)
    assert deck.read_bytes() == before


@pytest.mark.parametrize(
    ("layout", "boxes", "codes"),
    [
        (6, [(50, 50, "Fits"), (50, 150, "Fits too")], set()),
        (6, [(50, 50, "Far too much text. " * 12)], {"text-overflow"}),
        (6, [(50, 50, "One text"), (60, 55, "Another")], {"overlap"}),
        (6, [(650, 50, "At the edge")], {"off-slide"}),
        (5, [], {"empty-placeholder"}),
    ],
)
def test_check_measures_how_slides_look(docs, layout, boxes, codes):
    presentation = pptx.Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[layout])
    for x, y, text in boxes:
        frame = slide.shapes.add_textbox(Pt(x), Pt(y), Pt(200), Pt(40)).text_frame
        frame.text, frame.word_wrap = text, True
    presentation.save(docs.folder / "boxes.pptx")
    assert faults(docs, "boxes.pptx") == codes


@pytest.mark.parametrize(
    ("part", "old", "new", "code"),
    [
        ("ppt/slides/slide2.xml", 'id="3"', 'id="2"', "duplicate-id"),
        ("ppt/presentation.xml", 'id="257"', 'id="256"', "duplicate-id"),
        ("ppt/presentation.xml", 'id="257"', 'id="7"', "invalid-id"),
        ("ppt/slides/slide2.xml", "</a:t>", "</a:t><a:rPr/>", "element-order"),
        ("ppt/slides/_rels/slide5.xml.rels", "image1", "gone", "dangling-relationship"),
        ("ppt/slides/slide4.xml", "<a:tblGrid>", '<a:tblGrid><a:gridCol w="9"/>', "ragged-table"),
        ("[Content_Types].xml", "slides/slide1", "slides/gone", "missing-content-type"),
    ],
)
def test_check_knows_what_makes_powerpoint_offer_a_repair(docs, deck, part, old, new, code):
    assert code in faults(docs, rewritten(deck, part, old, new))


def test_a_hidden_slide_is_drawn_but_not_printed(docs, deck):
    rewritten(deck, "ppt/slides/slide2.xml", "<p:sld ", '<p:sld show="0" ')
    docs("convert", deck, "-o", "deck.pdf")
    assert len(pypdf.PdfReader(docs.folder / "deck.pdf").pages) == 4
    last = Image.open(docs.folder / docs("render", deck, "-o", "slides").split()[4])
    assert last.convert("RGB").getpixel((last.width // 2, last.height // 2)) == (255, 0, 0)
