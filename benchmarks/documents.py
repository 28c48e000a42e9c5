"""The document tool: on public files beside its peers, and on files of growing size."""

import json
import os
import statistics
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from figures import Beside, Figure, against_peer
from plan import Plan
from processes import PROGRAM, Command, FailedError, Home, new_home

TOOL = PROGRAM.with_name("bottega-docs")
PEERS = Path(os.environ["DOCUMENT_PEERS"])
RUNS = 3
# A command that has taken this much CPU time is not run again: a cold cache is then a small share.
ENOUGH_MILLISECONDS = 2500

EDITS = {
    "docx": {"op": "insert", "markdown": "One more paragraph."},
    "pptx": {"op": "add", "at": "s1", "text": "More", "x": 9, "y": 9, "width": 200, "height": 40},
    "xlsx": {"op": "add_sheet", "name": "More"},
}
PYPDF = """import pypdf
for page in pypdf.PdfReader(argv[1]).pages: print(page.extract_text())"""
PDFPLUMBER = """import pdfplumber
for page in pdfplumber.open(argv[1]).pages: print(page.extract_tables())"""
PDFIUM = """import pypdfium2
pypdfium2.PdfDocument(argv[1])[0].render(scale=4 / 3).to_pil().save("peer.png")"""
PYTHON_DOCX = """import docx
document = docx.Document(argv[1])
document.add_paragraph("One more paragraph.")
document.save("peer.docx")"""
PYTHON_PPTX = """import pptx
from pptx.util import Pt
deck = pptx.Presentation(argv[1])
deck.slides[0].shapes.add_textbox(Pt(9), Pt(9), Pt(200), Pt(40)).text = "More"
deck.save("peer.pptx")"""
OPENPYXL = """import openpyxl
book = openpyxl.load_workbook(argv[1])
book.create_sheet("More")
book.save("peer.xlsx")"""


@dataclass(frozen=True)
class Peer:
    name: str
    # The file's path follows.
    command: Command
    # How many times faster the tool is to be.
    lead: int


def library(name: str, code: str, lead: int) -> Peer:
    return Peer(name, [PEERS / "python", "-c", f"from sys import argv\n{code}"], lead)


def libreoffice(extension: str, lead: int) -> Peer:
    command = ["soffice", "--headless", "--convert-to", extension, "--outdir", "peer"]
    return Peer("LibreOffice", command, lead)


MARKITDOWN = Peer("markitdown", [PEERS / "markitdown"], 20)
PAIRS = [
    *((kind, "read", MARKITDOWN) for kind in ("xlsx", "pdf", "docx", "pptx")),
    ("xlsx", "recalc", libreoffice("xlsx", 20)),
    ("xlsx", "edit", library("openpyxl", OPENPYXL, 2)),
    ("pdf", "read", library("pypdf", PYPDF, 5)),
    ("pdf", "tables", library("pdfplumber", PDFPLUMBER, 5)),
    ("pdf", "render", library("PDFium", PDFIUM, 2)),
    ("docx", "edit", library("python-docx", PYTHON_DOCX, 5)),
    ("pptx", "edit", library("python-pptx", PYTHON_PPTX, 5)),
    ("docx", "convert", libreoffice("pdf", 5)),
    ("pptx", "convert", libreoffice("pdf", 5)),
]


def commands(file: Path) -> dict[str, Command]:
    """All that can be done to a file of its kind."""
    kind, out = file.suffix[1:], ["-o", f"out{file.suffix}"]
    found: dict[str, Command] = {
        "read": ["read", file],
        "check": ["check", file],
        "render": ["render", file, "-o", "pages", "--pages=1"],
    }
    if kind == "pdf":
        found["tables"] = ["pdf", "tables", file]
        found["merge"] = ["pdf", "merge", file, file, *out]
        return found
    found["edit"] = [kind, "edit", file, json.dumps(EDITS[kind]), *out]
    found["replace"] = ["replace", file, "Region", "Area", *out]
    if kind == "xlsx":
        found["recalc"] = ["recalc", file, *out]
    else:
        found["convert"] = ["convert", file, "-o", "out.pdf"]
    return found


def best(home: Home, *command: str | Path) -> float:
    """The cheapest of a few runs, which leaves out cold caches."""
    costs: list[float] = []
    while len(costs) < RUNS and sum(costs) < ENOUGH_MILLISECONDS:
        costs.append(home.cpu(*command, may_find="check" in command))
    return min(costs)


def measure(plan: Plan) -> Iterator[Figure]:
    with new_home() as home:
        for kind, work, peer in PAIRS:
            files = sorted((plan.corpus / "documents" / kind).iterdir())
            yield compare(home, work, peer, files if plan.has_slow_peers else files[2::6])
        makers: list[tuple[str, Callable[[Path, int], Command], list[int], str]] = [
            ("xlsx", workbook, plan.sizes(100, 10_000), "rows"),
            ("docx", prose, plan.sizes(3, 300), "sections"),
            ("pdf", prose, plan.sizes(3, 300), "sections"),
            ("pptx", prose, plan.sizes(3, 300), "slides"),
        ]
        for kind, source, counts, unit in makers:
            for count in counts:
                file = home.folder / f"made.{kind}"
                create = [kind, "create", *source(home.folder, count), "-o", file]
                for work, command in {"create": create, **commands(file)}.items():
                    ours, floor = best(home, TOOL, *command), Beside("cp", home.copying(file))
                    yield Figure(f"{kind}: {work}", f"{count:,} {unit}", ours, floor)
                if (kind, count) == ("xlsx", 100_000):
                    home.run("time", "--format=%M", "--output=peak", TOOL, "read", file)
                    peak = int((home.folder / "peak").read_text()) * 1024 / 1e6
                    yield Figure("xlsx: read", "a million cells", peak, target=200, unit="MB")


def compare(home: Home, work: str, peer: Peer, files: list[Path]) -> Figure:
    """The medians over the files that the peer can process. The tool must process them all."""
    pairs = []
    for file in files:
        theirs = None
        with suppress(FailedError):
            if file.suffix == ".pdf":
                # Fails for one that needs a password.
                home.run(TOOL, "pdf", "info", file)
            theirs = best(home, *peer.command, file)
        if theirs:
            pairs.append((best(home, TOOL, *commands(file)[work]), theirs))
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    size = f"{len(pairs)} files, at worst 1/{min(other / own for own, other in pairs):.1f}"
    kind = files[0].suffix[1:]
    return against_peer(f"{kind}: {work}", size, ours, Beside(peer.name, theirs), peer.lead)


def workbook(folder: Path, rows: int) -> Command:
    """Ten columns: a distinct text, a repeated one, a date, six numbers and a look-up."""
    lines = ["Order,Region,Day,A,B,C,D,E,F"]
    for row in range(rows):
        numbers = ",".join(str(row * factor % 99_991 / 4) for factor in range(3, 9))
        lines.append(f"Order {row},Region {row % 50},2025-01-{row % 28 + 1:02},{numbers}")
    (folder / "rows.csv").write_text("\n".join(lines))
    edits = [
        {"op": "add_sheet", "name": "Data"},
        {"op": "import", "at": "A1", "path": "rows.csv"},
        {"op": "set", "at": f"J2:J{rows + 1}", "formula": "D2*E2+VLOOKUP(A2,A:F,6,FALSE)"},
    ]
    return [json.dumps(edits)]


def prose(folder: Path, sections: int) -> Command:
    """Each has a heading, and in turn sentences, a list or a table."""
    contents = [
        "Sales grew in **every** quarter, while costs held steady. " * 5,
        "- One point, with a few words to it\n" * 5,
        "| Month | Sales |\n|---|---|\n" + "| May | 1,200 |\n" * 5,
    ]
    parts = (f"## Region {number}\n\n{contents[number % 3]}\n\n" for number in range(sections))
    (folder / "prose.md").write_text("".join(parts))
    return ["prose.md"]
