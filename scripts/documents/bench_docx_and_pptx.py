"""The three comparisons that documents and decks have in common."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path

from timing import TOOL, compare, corpus_files, libreoffice, python


def compare_all(kind: str, edit: Mapping[str, object], library: str, same_edit: str) -> None:
    """`same_edit` is code that does with `library` what `edit` does."""
    files = corpus_files()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compare(
            "Read, against markitdown",
            files,
            lambda file: [TOOL, "read", file],
            lambda file: ["markitdown", file],
        )
        compare(
            f"Open, edit and save, against {library}",
            files,
            lambda file: [TOOL, kind, "edit", file, json.dumps(edit), "-o", folder / file.name],
            lambda file: python(same_edit, file, folder / f"peer.{kind}"),
        )
        compare(
            "To PDF, against LibreOffice",
            files,
            lambda file: [TOOL, "convert", file, "-o", folder / "own.pdf"],
            lambda file: libreoffice(file, "pdf", folder),
        )
