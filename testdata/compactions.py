#!/usr/bin/env python3
"""Prints steps that set Tarn's compaction against Java's, for `java/paimon build`.

Usage: compactions.py FIRST_SEED COUNT ROUND

Round 0 writes the tables of the database `ours`. Before each later round, the test copies that to `javas` and compacts
`ours`: fully if the sum of seed and round is even.
"""

import io
import sys
from contextlib import redirect_stdout
from copy import copy

from histories import History
from recipes.steps import WRITE_ONLY, Row, Table

EXPIRED, FRESH = 1_000_000_000, 2_147_483_000


class Compactions(History):
    database = "ours"

    def layout_options(self, folds: bool) -> dict[str, object]:
        random, options = self.random, super().layout_options(folds)
        self.options = options
        self.folds = folds
        if not self.key:
            return options
        producers = ["none", "lookup", "lookup", *(["full-compaction"] * 2 if self.mode == "merge" else [])]
        options["changelog-producer"] = producer = random.choice(producers)
        if producer != "none" and self.mode != "first-row":
            options["changelog-producer.ignore-update-before"] = random.random() < 0.2
            options["changelog-producer.ignore-delete"] = random.random() < 0.2
            if random.random() < 0.4:
                options["changelog-producer.row-deduplicate"] = True
                options["changelog-producer.row-deduplicate-ignore-fields"] = ",".join(self.changeable)
                self.changeable.clear()
        if self.mode == "merge" and random.random() < 0.25:
            self.columns["stamp"] = "INT"
            options |= {"record-level.expire-time": "1 d", "record-level.time-field": "stamp"}
            options["metadata.stats-mode"] = "full"
        return options

    def row(self) -> Row:
        stamps = [EXPIRED, None, *[FRESH] * 6]
        return [
            self.random.choice(stamps) if name == "stamp" else value
            for name, value in zip(self.columns, super().row(), strict=True)
        ]

    def write_only(self, tables: list[Table], commits: int) -> None:
        for _ in range(commits):
            rows = [self.change() for _ in range(self.random.choice([1, 3, 10, 100]))]
            for table in tables:
                table.write(rows, WRITE_ONLY)

    def play(self, number: int, full: bool) -> None:
        ours, javas = self.table, copy(self.table)
        javas.name = ours.name.replace("ours", "javas")
        if number == 0:
            self.run()
        else:
            javas.observe("before")
            if self.key:
                javas.compact(full)
            for table in ours, javas:
                table.observe("compacted")
            self.write_only([ours, javas], 1)
            # Elsewhere the rows depend on which runs are picked, and so on the sizes of files.
            any_pick = self.mode == "vectors" or not (self.folds or {"seq", "stamp"} & set(self.columns))
            any_pick &= bool(self.key)  # Java's two minor compactions of an append bucket conflict with each other.
            for table in ours, javas:
                if self.key or "bucket" in self.options:
                    table.compact(full=not any_pick)
                table.expire().observe("continued")
        self.write_only([ours], self.random.choice([1, 2, 6]))


if __name__ == "__main__":
    first, count, wanted = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        with redirect_stdout(sys.stdout if wanted == 0 else io.StringIO()):
            history = Compactions(seed)
        for round_number in range(wanted + 1):
            with redirect_stdout(sys.stdout if wanted == round_number else io.StringIO()):
                history.play(round_number, full=(seed + round_number) % 2 == 0)
