"""The benchmark's raw results: one line for each turn's figure."""

from __future__ import annotations

import statistics
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Figure:
    median: float
    least: float
    greatest: float


class Results:
    def __init__(self, path: Path) -> None:
        self.remarks: list[str] = []
        self.values: dict[str, dict[str, dict[str, list[float]]]] = {}
        for line in path.read_text().splitlines():
            if line.startswith("# "):
                self.remarks.append(line[2:])
                continue
            course, entrant, measure, value = line.split("\t")
            measures = self.values.setdefault(course, {}).setdefault(entrant, {})
            measures.setdefault(measure, []).append(float(value))

    def entrants(self, course: str) -> list[str]:
        return list(self.values.get(course, {}))

    def measures(self, course: str, entrant: str) -> list[str]:
        return list(self.values.get(course, {}).get(entrant, {}))

    def turns(self, course: str, entrant: str, measure: str) -> list[float]:
        return self.values.get(course, {}).get(entrant, {}).get(measure, [])

    def figure(self, course: str, entrant: str, measure: str) -> Figure | None:
        turns = self.turns(course, entrant, measure)
        return Figure(statistics.median(turns), min(turns), max(turns)) if turns else None

    def median(self, course: str, entrant: str, measure: str) -> float | None:
        figure = self.figure(course, entrant, measure)
        return figure.median if figure else None


def number(value: float) -> str:
    """Three significant digits, and never an exponent."""
    if value == 0:
        return "0"
    rounded = float(f"{value:.3g}")
    exponent = int(f"{rounded:e}".split("e")[1])
    return f"{rounded:,.{max(0, 2 - exponent)}f}"


def rate(value: float) -> str:
    if value >= 999_500:
        return f"{number(value / 1e6)} M"
    return f"{number(value / 1e3)} k" if value >= 999.5 else number(value)
