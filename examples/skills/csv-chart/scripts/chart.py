#!/usr/bin/env python3
"""Draws a bar chart of each numeric column of a CSV file, labelled by its first column."""

import os
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

MAX_BARS = 30
MAX_CHARTS = 8


def main(path: Path) -> None:
    table = pd.read_csv(path, sep=None, engine="python", encoding="utf-8-sig", index_col=0)
    numbers = table.select_dtypes("number").dropna(axis="columns", how="all")
    if numbers.empty:
        sys.exit(f"{path} has no column of numbers. Decimals must be written with a point.")

    for name, column in numbers.items():
        print(f"{name}: highest {column.idxmax()}, lowest {column.idxmin()}")
    for name in table.columns.difference(numbers.columns):
        print(f"{name}: not charted, since it is not all numbers")

    shown = numbers.iloc[:MAX_BARS, :MAX_CHARTS]
    plt.rcParams["text.parse_math"] = False
    size = (3.4 * len(shown.columns), 1.2 + 0.32 * len(shown))
    figure, axes = plt.subplots(1, len(shown.columns), figsize=size, sharey=True, squeeze=False)
    for axis, (name, column) in zip(axes[0], shown.items(), strict=True):
        bars = axis.barh(range(len(column)), column, color="#3b6ea5", tick_label=column.index)
        axis.bar_label(bars, fmt="{:,g}", padding=3, fontsize=8)
        axis.set_title(name, fontsize=10, loc="left")
        axis.margins(x=0.2)
        axis.set_xticks([])
        axis.spines[["top", "right", "bottom"]].set_visible(False)
    axes[0][0].invert_yaxis()
    output = Path(os.environ.get("OUTPUT_DIR", ".")) / f"{path.stem}.png"
    figure.savefig(output, dpi=150, bbox_inches="tight")
    part = "" if shown.shape == numbers.shape else f", of the first {shown.shape} rows and columns"
    print(f"saved {output.name}{part}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: chart.py FILE")
    main(Path(sys.argv[1]))
