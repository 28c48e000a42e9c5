"""A measurement, what it is held against, and the table of them all."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass

HEADINGS = ["Work", "Input", "Bottega", "Beside", "Its figure", "Ratio", "Target"]

Trial = Callable[[], float]


@dataclass(frozen=True)
class Beside:
    """A peer, or a floor: the least that the same work could cost."""

    name: str
    value: float


@dataclass(frozen=True)
class Figure:
    work: str
    input: str
    value: float
    beside: Beside | None = None
    # The most that the value may be.
    target: float | None = None
    unit: str = "ms"

    def ratio(self) -> float:
        return self.value / self.beside.value if self.beside else 0

    def cells(self) -> list[str]:
        cells = [self.work, self.input, self.show(self.value), "", "", "", ""]
        if self.beside:
            ratio = self.ratio()
            shown = f"{digits(ratio)}x" if ratio >= 1 or not ratio else f"1/{digits(1 / ratio)}"
            cells[3:6] = self.beside.name, self.show(self.beside.value), shown
        if self.target is not None:
            cells[6] = (
                f"{self.show(self.target)}: {'met' if self.value <= self.target else 'MISSED'}"
            )
        return cells

    def show(self, value: float) -> str:
        return f"{digits(value)} {self.unit}"


def against_peer(work: str, input: str, value: float, peer: Beside, lead: float = 2) -> Figure:
    """The target is to be `lead` times faster."""
    return Figure(work, input, value, peer, peer.value / lead)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def digits(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def table(figures: Iterable[Figure]) -> str:
    rows = [HEADINGS, *(one.cells() for one in sorted(figures, key=Figure.ratio, reverse=True))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def medians(rounds: int, *trials: Trial) -> list[float]:
    """The median of what each trial gives. They take turns, so that noise hits all."""
    samples = [[trial() for trial in trials] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]
