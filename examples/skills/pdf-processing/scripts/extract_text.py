#!/usr/bin/env python3
"""Saves the text of a PDF, and prints the start of it."""

import os
import sys
from pathlib import Path

import pdfplumber

PREVIEW_CHARACTERS = 1500


def main(path: Path) -> None:
    with pdfplumber.open(path) as pdf:
        pages = [page.extract_text() for page in pdf.pages]
    text = "\n\n".join(pages)
    if not text.strip():
        sys.exit(f"{path} holds no text. It is probably a scan.")
    output = Path(os.environ.get("OUTPUT_DIR", ".")) / f"{path.stem}.txt"
    output.write_text(text + "\n", encoding="utf-8")
    print(text[:PREVIEW_CHARACTERS])
    print(f"saved {output.name} (pages: {len(pages)}, characters: {len(text)})")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: extract_text.py FILE")
    main(Path(sys.argv[1]))
