"""What a run was asked to cover."""

from dataclasses import dataclass
from pathlib import Path

SIZES = ["small", "large", "tenfold"]


@dataclass(frozen=True)
class Plan:
    corpus: Path
    clones: Path | None
    size_count: int
    has_slow_peers: bool

    def sizes(self, small: int, large: int) -> list[int]:
        return [small, large, 10 * large][: self.size_count]
