#!/usr/bin/env python3
"""Tables with a past. Given a seed and a count, it prints the steps of random ones; or else it rewrites travel/."""

import gzip
import io
import json
import random
import shutil
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import Self

from recipes.steps import DELETION_VECTORS, WRITE_ONLY, Change, Options, Row, Table

HERE = Path(__file__).resolve().parent
PAIMON = HERE / "java" / "paimon"
COLUMNS = {"id": "INT", "day": "DATE", "amount": "BIGINT", "note": "STRING", "at": "TIMESTAMP(3)"}
SUMS: Options = {"merge-engine": "aggregation", "fields.amount.aggregate-function": "sum"}
KEYED: dict[str, Options] = {
    "merged": {},
    "vectors": {**DELETION_VECTORS, "changelog-producer": "lookup"},
    "sums": {**SUMS, "table-read.sequence-number.enabled": True},
    "logged": {"changelog-producer": "input", "sequence.field": "at"},
    "vector_sums": {**DELETION_VECTORS, **SUMS},
    "partial": {"merge-engine": "partial-update", "partial-update.remove-record-on-delete": True, "force-lookup": True},
    "first": {"merge-engine": "first-row", "ignore-delete": True, "changelog-producer": "lookup"},
    "full": {"changelog-producer": "full-compaction", "data-file.thin-mode": True},
    "ordered": {"sequence.snapshot-ordering": True, **WRITE_ONLY},
    "nullable": {"primary-key.nullable": True, "bucket-function.type": "hive"},
    "modulo": {"bucket-function.type": "mod", "metadata.stats-mode": "counts"},
    "dynamic": {"bucket": -1, "dynamic-bucket.target-row-num": 6},
}


class Past(Table):
    """A table that is written at random."""

    def __init__(self, name: str, dice: random.Random, keyed: bool, options: Options) -> None:
        self.dice, self.keyed, self.options, self.added = dice, keyed, options, 0
        partition = ["day"] if dice.random() < 0.5 or "partition.legacy-name" in options else []
        super().__init__(name, COLUMNS, ["id", *partition] if keyed else [], partition, options)

    def job(self, job: str, **fields: object) -> Self:
        return self._step("travel", job=job, **fields)

    def upkeep(self, job: str, name: str, snapshot: int) -> Self:
        return self._step("upkeep", job=job, name=name, id=snapshot)

    def row(self) -> Row:
        dice = self.dice
        key = None if "primary-key.nullable" in self.options and dice.random() < 0.1 else dice.randrange(-3, 12)
        at = f"2024-03-01 08:{dice.randrange(3):02}:00.{dice.choice([0, 250]):03}"
        values = [dice.choice([None, 1, 2]), dice.choice([None, "a", "é <b>"]), at]
        return [key, f"2024-01-0{dice.randint(1, 2)}", *values, *[dice.randrange(2)] * self.added]

    def changes(self) -> list[Change]:
        changes: list[Change] = []
        retracts = self.keyed and "pk-clustering-override" not in self.options  # Tarn refuses those.
        for _ in range(self.dice.randint(3, 9)):
            row, chance = self.row(), self.dice.random()
            if chance < 0.15 and retracts:
                changes.append({"-D": row})
            elif chance < 0.35 and retracts:
                changes += [{"-U": row}, {"+U": row[:2] + self.row()[2:]}]
            else:
                changes.append(row)
        return changes

    def live(self, commits: int) -> Self:
        for commit in range(1, commits + 1):
            last = commit == commits
            self.write(self.changes(), WRITE_ONLY if last or self.dice.random() < 0.3 else {})
            if commit % 2 == 1:
                self.tag(f"2024-01-{commit:02}")
            if commit == 2:
                self.add("extra", "INT").added = 1
            elif not last and self.dice.random() < 0.4:
                self.compact(full=self.dice.random() < 0.5)
        return self


def keyed(name: str, dice: random.Random, kind: str, commits: int) -> Past:
    return Past(name, dice, True, {"bucket": dice.randint(1, 2), **KEYED[kind]}).live(commits)


def tracked(name: str, dice: random.Random, options: Options) -> Past:
    table = Past(name, dice, False, {"row-tracking.enabled": True, "compaction.min.file-num": 2, **options})
    return table.live(3).compact().write(table.changes())


def with_fallback(name: str, dice: random.Random, option: str, vectors: bool = False) -> None:
    options = {"bucket": 2, **DELETION_VECTORS} if vectors else {}
    table = Past(name, dice, vectors, {"partition.legacy-name": False, **options})
    table.write([[1, "2024-01-01", 1, "main", None]])
    other = table.branch("other").write(table.changes())
    table.write([[2, "2024-01-03", 1, "main", None]])
    other.write(table.changes())
    table.write([[3, "2024-01-02", 1, "main", None]], WRITE_ONLY).set(option, "other").job("views")
    other.job("views")


def fixed() -> None:
    dice = random.Random(1)
    orders = keyed("past.merged", dice, "merged", 3).job("watermark", value=100).retype("amount", "STRING")
    orders.job("fork", name="b", tag="2024-01-01").job("analyze").job("watermark", value=200)
    orders.upkeep("tag", "week", 2).upkeep("consumer", "reader", 2).job("views")
    for kind in ("vectors", "sums", "logged"):
        keyed(f"past.{kind}", dice, kind, 3).job("views")
    indexes = {
        "file-index.bitmap.columns": "note",
        "file-index.bloom-filter.columns": "id",
        "file-index.bloom-filter.id.items": 9,
    }
    tracked("past.tracked", dice, indexes).job("views")
    with_fallback("past.fallback", dice, "scan.fallback-branch")
    for name in ("past.crossing", "past.postponed"):  # Flink writes these.
        print(json.dumps({"do": "travel", "job": "views", "table": name}))


def at_random(seed: int) -> None:
    dice, name = random.Random(seed), f"past.t{seed}"
    kinds = ["clustered", "evolved", *reversed(KEYED), "tracked", "fallback"]  # Those that travel/ has come last.
    kind = kinds[seed % len(kinds)]
    if kind in KEYED:
        table = keyed(name, dice, kind, 6)
        if kind == "modulo":
            table.set("ignore-delete", True)
        elif dice.random() < 0.3:
            table.rename("note", "remark")
        table.job("views")
    elif kind == "fallback":
        with_fallback(
            name,
            dice,
            dice.choice(["scan.fallback-branch", "scan.primary-branch"]),
            vectors=seed // len(kinds) % 2 == 0,
        )
    elif kind == "clustered":
        clustering = {"pk-clustering-override": True, "clustering.columns": "amount", "bucket": 1, **DELETION_VECTORS}
        Past(name, dice, True, clustering).live(2).job("views")
    elif kind == "tracked":
        tracked(name, dice, {"file-index.bloom-filter.columns": "note"}).job("views")
    else:
        Past(name, dice, False, {"row-tracking.enabled": True, "data-evolution.enabled": True}).live(2).job("views")


def regenerate() -> None:
    with redirect_stdout(io.StringIO()) as steps:
        fixed()
    shutil.rmtree(HERE / "travel", ignore_errors=True)
    batch = ["execution.runtime-mode=batch", "parallelism.default=1", "table.dml-sync=true"]
    subprocess.run([PAIMON, "flink", HERE / "travel", HERE / "travels.sql", *batch], check=True)
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        file.write(steps.getvalue())
        file.flush()
        views = subprocess.run([PAIMON, "build", HERE / "travel", file.name], check=True, stdout=subprocess.PIPE)
    (HERE / "travel" / "answers.jsonl.gz").write_bytes(gzip.compress(views.stdout, mtime=0))


if __name__ == "__main__":
    if len(sys.argv) == 1:
        regenerate()
    for number in range(int(sys.argv[2])) if len(sys.argv) > 1 else ():
        at_random(int(sys.argv[1]) + number)
