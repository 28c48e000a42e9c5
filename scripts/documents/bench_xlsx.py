"""Times reading and calculating workbooks, and measures a sheet of a million cells."""

import json
import subprocess
import tempfile
from pathlib import Path

from timing import TOOL, best, compare, corpus_files, libreoffice

ROWS = 100_000


def write_large_workbook(folder: Path) -> Path:
    """Ten columns: a distinct text, a repeated one, a date, six numbers and a formula."""
    lines = ["Order,Region,Day,A,B,C,D,E,F"]
    for row in range(ROWS):
        numbers = ",".join(str(row * factor % 99_991 / 4) for factor in range(3, 9))
        lines.append(f"Order {row},Region {row % 50},2025-01-{row % 28 + 1:02},{numbers}")
    (folder / "large.csv").write_text("\n".join(lines))
    edits = [
        {"op": "add_sheet", "name": "Data"},
        {"op": "import", "at": "A1", "path": "large.csv"},
        {"op": "set", "at": f"J2:J{ROWS + 1}", "formula": "D2*E2+VLOOKUP(A2,A:F,6,FALSE)"},
    ]
    command = [TOOL, "xlsx", "create", json.dumps(edits), "-o", "large.xlsx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "large.xlsx"


def main(folder: Path) -> None:
    files, output = corpus_files(), folder / "out.xlsx"
    compare("read", files, lambda file: [TOOL, "read", file], lambda file: ["markitdown", file])
    compare(
        "recalc",
        files,
        lambda file: [TOOL, "recalc", file, "-o", output],
        lambda file: libreoffice(file, "xlsx", folder),
    )
    large = write_large_workbook(folder)
    for command in (["read"], ["read", "--outline"], ["recalc", "-o", str(output)]):
        cost = best([TOOL, *command, large])
        if cost is None:
            raise SystemExit(f"{command[0]} fails on a million cells")
        figures = f"{cost.cpu_seconds:.2f} s of CPU, {cost.peak_megabytes:.0f} MB"
        print(f"a million cells, {' '.join(command[:2])}: {figures}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
