"""Prints Markdown tables a row at a time, and keeps count of what went wrong."""

from collections.abc import Iterator
from contextlib import contextmanager

from bench.rows import WrongRowsError
from bench.tarn import TarnError


class Report:
    def __init__(self) -> None:
        self.failures = 0
        self.missed = 0
        self._widths: list[int] = []

    def table(self, title: str, *headings: str) -> None:
        self._widths = [16, *(max(len(heading), 9) for heading in headings[1:])]
        print(f"\n### {title}\n")
        self.row(*headings)
        self.row(*("-" * width for width in self._widths))

    def row(self, *cells: str | float) -> None:
        texts = [f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells]
        texts += [""] * (len(self._widths) - len(texts))
        print("|", " | ".join(map(str.ljust, texts, self._widths)), "|", flush=True)

    def at_least(self, ratio: float, target: float | None) -> str:
        return self._verdict(ratio >= target, f"at least {target:g}x") if target else ""

    def under(self, value: float, limit: float | None, unit: str) -> str:
        return self._verdict(value < limit, f"under {limit:.0f}{unit}") if limit else ""

    @contextmanager
    def case(self, name: str) -> Iterator[None]:
        """Turns an error or a wrong answer into a row, so that the suite goes on."""
        try:
            yield
        except (TarnError, WrongRowsError) as error:
            self.failures += 1
            self.row(name, "FAILED: " + " ".join(str(error).split())[:400])

    def _verdict(self, met: bool, target: str) -> str:
        self.missed += not met
        return f"{target}: {'met' if met else 'MISSED'}"
