"""Times Bottega beside its peers and floors, and ranks the figures, worst first."""

import argparse
import importlib
import sys
from pathlib import Path

from figures import Figure, table
from plan import SIZES, Plan

# Each is a module with a function `measure`.
PARTS = [
    "authoring",
    "installing",
    "scanning",
    "sandbox",
    "running",
    "registry",
    "transfers",
    "turns",
    "repositories",
    "documents",
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the public test data, in corpus/")
    parser.add_argument("--only", action="append", choices=PARTS, help="may be repeated")
    parser.add_argument("--up-to", choices=SIZES, default=SIZES[-1], help="the largest input")
    parser.add_argument(
        "--skip-slow-peers", action="store_true", help="give them only what takes seconds"
    )
    parser.add_argument(
        "--clones", type=Path, help="repositories of skills to scan [default: the catalog]"
    )
    parser.add_argument("--list", action="store_true", help="name the parts that would run")
    options = parser.parse_args()
    if not (options.folder / "corpus/catalog").is_dir():
        parser.error(f"{options.folder} has no corpus/catalog")
    if options.list:
        return print(*options.only or PARTS)

    plan = Plan(
        corpus=options.folder.resolve() / "corpus",
        clones=options.clones,
        size_count=SIZES.index(options.up_to) + 1,
        has_slow_peers=not options.skip_slow_peers,
    )
    figures: list[Figure] = []
    try:
        for part in options.only or PARTS:
            for figure in importlib.import_module(part).measure(plan):
                print(*figure.cells(), sep="  ", file=sys.stderr)
                figures.append(figure)
    finally:
        # A run is long, so an interrupted one still shows what it has.
        print(table(figures))


if __name__ == "__main__":
    main()
