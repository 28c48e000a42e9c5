"""Writes the reference pages from what the programs say of themselves: references.py BOTTEGA OUT"""

import json
import re
import subprocess
import sys
import tempfile
import urllib.request
from collections import defaultdict
from pathlib import Path
from typing import Any

NOTICE = "<!-- scripts/references writes this page from the code. -->"
COMMANDS = """\
# Commands

Data goes to standard output, and messages to standard error. The exit code is 0 for success, 1 for
bad input or findings, and 2 for wrong usage or an unexpected failure. A command's options hold for
the commands under it."""
DOCUMENT_COMMANDS = """\
# Commands of the document tool

[Documents](../documents.md) explains the input and the limits."""
VARIABLES = """\
# Variables

[Operating](../operating.md#settings) says how these combine with `bottega.toml`, and has the
settings that only that file takes."""
ROUTES = """\
# HTTP routes

Send a key as `x-api-key` or as a bearer token. A server's `/openapi.json` has each route's
parameters and bodies. [Operating](../operating.md#watching) has those for health and metrics."""
RULES = """\
# Rules of the scanner

Each row is a finding that the [scanner](../security.md#the-scanner) can make. Some only warn on
weaker evidence, such as a command in a document and not in a script. Under a heading about dangers
a `fail` becomes a `warn`, and a passage that itself warns of an attack is no finding. A model's
review words its own reasons."""


def api_description(bottega: Path) -> Any:
    with tempfile.TemporaryDirectory() as home:
        # The model is never asked. Naming one keeps the local one out of it.
        command = [
            str(bottega),
            "serve",
            "--listen=127.0.0.1:0",
            "--model-url=http://model.invalid",
        ]
        with subprocess.Popen(
            command, env={"HOME": home}, stderr=subprocess.PIPE, text=True
        ) as server:
            try:
                for line in server.stderr or []:
                    if address := re.search(r"listening on (\S+)", line):
                        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                        return json.load(direct.open(f"{address[1]}/openapi.json"))
            finally:
                server.terminate()
    sys.exit("error: the server did not start")


def routes(bottega: Path) -> str:
    rows = defaultdict(list)
    for path, operations in api_description(bottega)["paths"].items():
        for method, operation in operations.items():
            summary = " ".join(operation["summary"].split()).removesuffix(".")
            rows[operation["tags"][0]].append(f"| `{method.upper()} {path}` | {summary} |\n")
    return "\n".join(
        f"## {subject}\n\n| Route | Does |\n|---|---|\n{''.join(rows[subject])}"
        for subject in sorted(rows)
    )


def main(bottega: Path, folder: Path) -> None:
    def ask(program: str, command: str) -> str:
        return subprocess.check_output([bottega.with_name(program), command], env={}, text=True)

    for name, introduction, body in [
        ("commands", COMMANDS, ask("bottega", "command-reference")),
        ("document-commands", DOCUMENT_COMMANDS, ask("bottega-docs", "command-reference")),
        ("variables", VARIABLES, ask("bottega", "variable-reference")),
        ("routes", ROUTES, routes(bottega)),
        ("rules", RULES, ask("bottega", "rule-reference")),
    ]:
        (folder / f"{name}.md").write_text(f"{NOTICE}\n\n{introduction}\n\n{body}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
