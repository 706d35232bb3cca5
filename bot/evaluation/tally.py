"""A count with its 95% Wilson interval."""

import math
from dataclasses import dataclass

_Z = 1.96


@dataclass
class Tally:
    hits: int = 0
    total: int = 0
    failed: int = 0  # calls that gave no usable answer, which are not in the total

    def add(self, hit: bool | None) -> None:
        if hit is None:
            self.failed += 1
        else:
            self.hits += hit
            self.total += 1

    @property
    def interval(self) -> tuple[float, float]:
        if not self.total:
            return 0, 1
        centre = (self.hits + _Z**2 / 2) / (self.total + _Z**2)
        spread = _Z / (self.total + _Z**2) * math.sqrt(self.hits * (self.total - self.hits) / self.total + _Z**2 / 4)
        return max(centre - spread, 0), min(centre + spread, 1)

    def __str__(self) -> str:
        low, high = self.interval
        failures = f", {self.failed} failed" if self.failed else ""
        return f"{self.hits}/{self.total} ({low:.0%} to {high:.0%}){failures}"
