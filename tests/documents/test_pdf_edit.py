"""Reports, forms and changes to pages, as other programs then see them."""

import json
import re
import subprocess

import pypdf
import pytest
from forms import write_form
from pdfs import assert_sound, page_texts, picture
from PIL import ImageChops
from pypdf.generic import ArrayObject, ByteStringObject, DictionaryObject, NameObject

VALUES = {
    "Company": "Žluťoučký Ω (Ltd)",
    "Country": "Sweden",
    "Agreed": True,
    "Size": "Large",
    "Remarks": "One\nTwo",
    "Code": "AB12",
}


@pytest.fixture
def form(tmp_path):
    write_form(tmp_path / "form.pdf")
    return tmp_path / "form.pdf"


@pytest.fixture
def report(docs, tmp_path):
    chapters = [
        f"# {name}\n\nThe secret of {name}. See [the end](#gamma).\n"
        for name in ("Alpha", "Beta", "Gamma")
    ]
    docs("pdf", "create", "-", "-o", "report.pdf", stdin="\n<!-- pagebreak -->\n\n".join(chapters))
    return tmp_path / "report.pdf"


def bookmarks(file):
    reader = pypdf.PdfReader(file)
    return [
        (entry.title, reader.get_destination_page_number(entry) + 1) for entry in reader.outline
    ]


def test_the_contents_name_the_pages_that_headings_are_on(docs, tmp_path):
    table = "| Item | Cost |\n|---|---|\n" + "| Tea | 5 |\n" * 90
    markdown = "---\ntitle: Costs: 2026\ncover: true\n---\n\n[TOC]\n\n# First\n\n"
    markdown += f"{table}\n# Last\n\nÜber.[^a]\n\n[^a]: A note."
    docs("pdf", "create", "-", "-o", "report.pdf", stdin=markdown)
    assert_sound(tmp_path / "report.pdf")
    pages = page_texts(tmp_path / "report.pdf")
    assert bookmarks(tmp_path / "report.pdf") == [("First", 2), ("Last", len(pages))]
    assert re.search(rf"Last[. ]+{len(pages)}", pages[1])
    assert all(
        "Item Cost" in page and f"{number} / {len(pages)}" in page
        for number, page in enumerate(pages[1:], 2)
    )
    assert "A note." in pages[-1]
    assert (
        json.loads(docs("pdf", "info", "report.pdf", "--format", "json"))["title"] == "Costs: 2026"
    )


@pytest.mark.parametrize(
    ("markdown", "cause"),
    [
        ("![](missing.png)", "missing.png"),
        ("---\ntitel: x\n---\n", "titel"),
        ("\U0010fffd", "no font"),
    ],
)
def test_a_report_that_would_lack_something_is_refused(docs, markdown, cause):
    assert cause in docs.refused("pdf", "create", "-", "-o", "out.pdf", stdin=markdown)


def test_selected_pages_keep_their_bookmarks_and_nothing_of_the_others(docs, report, tmp_path):
    docs("pdf", "select", report, "--pages", "2,1,2", "-o", "out.pdf")
    assert_sound(tmp_path / "out.pdf")
    assert [text.split()[0] for text in page_texts(tmp_path / "out.pdf")] == [
        "Beta",
        "Alpha",
        "Beta",
    ]
    assert bookmarks(tmp_path / "out.pdf") == [("Alpha", 2), ("Beta", 1)]
    assert (
        pypdf.PdfReader(report).pages[2]["/Contents"]._data
        not in (tmp_path / "out.pdf").read_bytes()
    )
    assert docs("pdf", "split", report, "--every", "2", "-o", "parts").split() == [
        "parts/pages-1-2.pdf",
        "parts/pages-3-3.pdf",
    ]


def test_split_makes_a_sound_file_of_each_page(docs, report, tmp_path):
    files = [tmp_path / path for path in docs("pdf", "split", report, "-o", "parts").split()]
    assert [page_texts(file) for file in files] == [[text] for text in page_texts(report)]
    assert [bookmarks(file) for file in files] == [
        [(name, 1)] for name in ("Alpha", "Beta", "Gamma")
    ]
    assert_sound(files[1])


def test_split_warns_once_that_a_signature_no_longer_holds(docs, report, tmp_path):
    writer = pypdf.PdfWriter(clone_from=report)
    signature = {"/ByteRange": ArrayObject(), "/Contents": ByteStringObject(b"signed")}
    entries = DictionaryObject({NameObject(key): value for key, value in signature.items()})
    writer.root_object[NameObject("/Perms")] = DictionaryObject(
        {NameObject("/DocMDP"): writer._add_object(entries)}
    )
    writer.write(tmp_path / "signed.pdf")
    outcome = docs.run("pdf", "split", "signed.pdf", "-o", "parts")
    assert len(outcome.stdout.split()) == 3
    assert outcome.stderr.count("digital signature does not hold") == 1


def test_merged_files_keep_their_bookmarks_links_and_fields(docs, report, form, tmp_path):
    docs("pdf", "merge", form, report, form, "-o", "out.pdf")
    assert_sound(tmp_path / "out.pdf")
    reader = pypdf.PdfReader(tmp_path / "out.pdf")
    assert bookmarks(tmp_path / "out.pdf") == [("Alpha", 2), ("Beta", 3), ("Gamma", 4)]
    assert (
        reader.pages[1].annotations[0].get_object()["/Dest"][0]
        == reader.pages[3].indirect_reference
    )
    assert {"Company", "Company_2"} <= reader.get_fields().keys()
    docs("pdf", "select", "out.pdf", "--pages", "1-2", "-o", "out.pdf")
    assert pypdf.PdfReader(tmp_path / "out.pdf").get_fields().keys() == VALUES.keys()


def test_a_renamed_field_takes_no_name_that_its_own_file_has(docs, form):
    docs("pdf", "merge", form, form, "-o", "two.pdf")
    docs("pdf", "merge", form, "two.pdf", "-o", "three.pdf")
    fields = json.loads(docs("pdf", "fields", "three.pdf", "--format", "json"))
    names = [field["name"] for field in fields if field["name"].startswith("Company")]
    assert names == ["Company", "Company_3", "Company_2"]


def test_links_to_headings_ignore_case_and_a_dead_one_is_reported(docs, tmp_path):
    markdown = "# Costs\n\n[Up](#Costs)\n\n[Away](#gains)"
    outcome = docs.run("pdf", "create", "-", "-o", "out.pdf", stdin=markdown)
    assert re.findall("no heading `(.*?)`", outcome.stderr) == ["#gains"]
    assert len(pypdf.PdfReader(tmp_path / "out.pdf").pages[0].annotations) == 1


def test_a_footnote_keeps_its_number_whatever_the_case_of_its_label(docs, tmp_path):
    docs("pdf", "create", "-", "-o", "out.pdf", stdin="One[^a], two[^A]\n\n[^a]: Remark")
    assert page_texts(tmp_path / "out.pdf")[0].count("Remark") == 1


def test_a_footnote_that_only_another_refers_to_is_printed(docs, tmp_path):
    markdown = "Text[^a]\n\n[^a]: Outer[^b]\n\n[^b]: Inner[^a]"
    docs("pdf", "create", "-", "-o", "out.pdf", stdin=markdown)
    assert re.findall("Outer|Inner", page_texts(tmp_path / "out.pdf")[0]) == ["Outer", "Inner"]


def test_a_crop_box_beyond_the_paper_does_not_move_a_stamp(docs, report, tmp_path):
    writer = pypdf.PdfWriter(clone_from=report)
    writer.pages[0].cropbox = pypdf.generic.RectangleObject([-100, -100, 900, 1000])
    writer.write(tmp_path / "wide.pdf")
    stamp = '{"page": 1, "x": 200, "y": 20, "text": "PAID"}'
    docs("pdf", "stamp", report, stamp, "-o", "expected.pdf")
    docs("pdf", "stamp", "wide.pdf", stamp, "-o", "out.pdf")
    assert picture(tmp_path / "out.pdf").tobytes() == picture(tmp_path / "expected.pdf").tobytes()


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_stamps_and_watermarks_go_by_the_page_as_it_is_shown(docs, report, tmp_path, degrees):
    docs("pdf", "rotate", report, degrees, "--pages", "1", "-o", "turned.pdf")
    assert [page.rotation for page in pypdf.PdfReader(tmp_path / "turned.pdf").pages] == [
        degrees % 360,
        0,
        0,
    ]
    docs(
        "pdf",
        "stamp",
        "turned.pdf",
        '{"page": 1, "x": 200, "y": 20, "text": "PAID IN FULL"}',
        "-o",
        "out.pdf",
    )
    left, top, right, bottom = ImageChops.difference(
        picture(tmp_path / "turned.pdf"), picture(tmp_path / "out.pdf")
    ).getbbox()
    assert (left, top, right - left, bottom - top) == pytest.approx((200, 22, 64, 8), abs=4)
    docs("pdf", "watermark", "out.pdf", "DRAFT", "--pages", "1,3", "-o", "out.pdf")
    assert ["DRAFT" in text for text in page_texts(tmp_path / "out.pdf")] == [True, False, True]


def test_an_encrypted_file_stays_so_until_it_is_decrypted(docs, report, tmp_path):
    docs("pdf", "encrypt", report, "--new-password", "pässword", "-o", "locked.pdf")
    assert "--password" in docs.refused("read", "locked.pdf")
    assert "password is wrong" in docs.refused("read", "locked.pdf", "--password", "other")
    docs("pdf", "merge", report, "locked.pdf", "--password", "pässword", "-o", "both.pdf")
    assert pypdf.PdfReader(tmp_path / "both.pdf").trailer["/Encrypt"]["/R"] == 6
    assert_sound(tmp_path / "both.pdf", "pässword")
    docs("pdf", "decrypt", "locked.pdf", "--password", "pässword", "-o", "open.pdf")
    assert page_texts(tmp_path / "open.pdf") == page_texts(report)


@pytest.mark.parametrize("algorithm", ["RC4-40", "RC4-128", "AES-128", "AES-256"])
def test_files_that_others_encrypted_can_be_changed(docs, report, tmp_path, algorithm):
    writer = pypdf.PdfWriter(clone_from=report)
    writer.encrypt("user", "owner", algorithm=algorithm)
    writer.write(tmp_path / "locked.pdf")
    assert docs("read", "locked.pdf", "--password", "user") == docs("read", report)
    docs("pdf", "watermark", "locked.pdf", "DRAFT", "--password", "owner", "-o", "out.pdf")
    assert_sound(tmp_path / "out.pdf", "user")
    assert "DRAFT" in page_texts(tmp_path / "out.pdf", "user")[0]


def test_an_empty_owner_password_opens_nothing(docs, report, tmp_path):
    for user, owner, code in [("user", "", 1), ("", "owner", 0)]:
        command = [
            "qpdf",
            "--encrypt",
            user,
            owner,
            "256",
            "--allow-insecure",
            "--",
            report,
            tmp_path / "locked.pdf",
        ]
        subprocess.run(command, check=True)
        assert docs.run("read", "locked.pdf").returncode == code


def test_filled_values_are_stored_and_show(docs, form, tmp_path):
    docs("pdf", "fill", form, json.dumps(VALUES), "-o", "filled.pdf")
    assert_sound(tmp_path / "filled.pdf")
    stored = {
        name: field["/V"]
        for name, field in pypdf.PdfReader(tmp_path / "filled.pdf").get_fields().items()
    }
    assert stored == VALUES | {"Agreed": "/Yes", "Size": "/Large"}
    fields = json.loads(docs("pdf", "fields", "filled.pdf", "--format", "json"))
    assert {field["name"]: field["value"] for field in fields} == VALUES
    changes = ImageChops.difference(picture(form), picture(tmp_path / "filled.pdf"))
    for field in fields:
        left, top = field["position"]
        assert changes.crop((left + 3, top + 3, left + 17, top + 17)).getextrema()[1] > 100, field
    assert "- Field Country: Sweden" in docs("read", "filled.pdf")


def test_a_flattened_form_looks_the_same_without_fields(docs, form, tmp_path):
    docs("pdf", "fill", form, json.dumps(VALUES), "-o", "filled.pdf")
    docs("pdf", "flatten", "filled.pdf", "-o", "flat.pdf")
    assert not pypdf.PdfReader(tmp_path / "flat.pdf").get_fields()
    assert VALUES["Company"] in page_texts(tmp_path / "flat.pdf")[0]
    assert (
        ImageChops.difference(
            picture(tmp_path / "filled.pdf"), picture(tmp_path / "flat.pdf")
        ).getextrema()[1]
        < 30
    )


def test_a_value_without_an_appearance_is_found_and_mended(docs, form):
    writer = pypdf.PdfWriter(clone_from=form)
    company = writer.pages[0].annotations[0].get_object()
    company[pypdf.generic.NameObject("/V")] = pypdf.generic.TextStringObject("Unseen")
    del company["/AP"]
    writer.write(form)
    assert "field Company" in docs.run("check", form).stdout
    docs("pdf", "fill", form, "{}", "-o", form)
    docs("check", form)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"Firm": "x"}, "use one of `Company`"),
        ({"Country": "Spain"}, "use one of `Norway`, `Sweden`"),
        ({"Agreed": "maybe"}, "true or false"),
        ({"Code": "1234567"}, "at most 6 characters"),
        ({"Remarks": "word " * 900}, "does not fit"),
    ],
)
def test_a_wrong_value_is_refused_and_nothing_is_written(docs, form, tmp_path, values, message):
    assert message in docs.refused("pdf", "fill", form, json.dumps(values), "-o", "out.pdf")
    assert not (tmp_path / "out.pdf").exists()
