#!/usr/bin/env python3
"""Prints the steps of seeded random tables, for `java/paimon build`. Usage: histories.py FIRST_SEED COUNT"""

import sys
from random import Random

from recipes.steps import DELETION_VECTORS, WRITE_ONLY, Change, Row, Table, pages
from recipes.storage_cases import CODECS
from recipes.values import SCALARS, parse, pick

TYPES = list(SCALARS.values())
PARTITION_TYPES = ["INT", "STRING", "DATE", "BOOLEAN"]
SEQUENCE_TYPES = ["INT", "BIGINT", "TIMESTAMP(3)", "DECIMAL(9, 2)", "STRING"]
WIDER = {"TINYINT": "INT", "SMALLINT": "BIGINT", "INT": "BIGINT", "FLOAT": "DOUBLE", "DECIMAL(9, 2)": "DECIMAL(24, 4)"}
INDEXED = {
    "bloom-filter": {"INT", "BIGINT", "STRING", "DATE", "DOUBLE", "TIMESTAMP", "BYTES"},
    "bitmap": {"INT", "BIGINT", "STRING", "DATE", "BOOLEAN", "TINYINT"},
    "range-bitmap": {"INT", "SMALLINT", "STRING", "DATE"},
}
NUMBERS = ["TINYINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(9, 2)", "DECIMAL(20, 0)", "DECIMAL(38, 10)"]
FUNCTIONS = {
    "sum": NUMBERS,
    "product": NUMBERS,
    "min": [*NUMBERS, "STRING", "DATE", "TIMESTAMP(6)"],
    "max": [*NUMBERS, "STRING", "DATE", "TIMESTAMP(9)"],
    "last_value": TYPES,
    "last_non_null_value": TYPES,
    "first_value": TYPES,
    "first_non_null_value": TYPES,
    "listagg": ["STRING"],
    "bool_and": ["BOOLEAN"],
    "bool_or": ["BOOLEAN"],
}
RETRACTING = ["sum", "last_value", "last_non_null_value"]


class History:
    database = "random"

    def __init__(self, seed: int) -> None:
        self.random = random = Random(seed)
        self.mode = random.choice(["append", "merge", "merge", "merge", "vectors", "vectors", "first-row"])
        self.spread = random.choice([5, 40, 300])
        self.partition = ["p"] if random.random() < 0.3 else []
        keys = {f"k{i}": random.choice(["INT", "BIGINT", "STRING", *TYPES]) for i in range(random.randint(1, 2))}
        values = {f"v{i}": random.choice(TYPES) for i in range(random.randint(1, 4))}
        self.columns = {name: random.choice(PARTITION_TYPES) for name in self.partition} | keys | values
        self.key = [] if self.mode == "append" else [*self.partition, *keys]
        self.changeable = list(values)
        self.retracts = True
        options = self.engine_options() if random.random() < 0.4 and self.mode in ("merge", "vectors") else {}
        options |= self.storage_options() | self.layout_options(folds=bool(options))
        self.columns = dict(random.sample(list(self.columns.items()), len(self.columns)))
        self.table = self.create(f"{self.database}.seed{seed}", options)

    def create(self, name: str, options: dict[str, object]) -> Table:
        return Table(name, self.columns, self.key, self.partition, options)

    def storage_options(self) -> dict[str, object]:
        random = self.random
        options: dict[str, object] = {
            "file.compression": random.choice(CODECS),
            "parquet.writer.version": random.choice(["v1", "v2"]),
            "parquet.enable.dictionary": random.random() < 0.7,
            "parquet.bloom.filter.enabled": random.random() < 0.2,
            "parquet.bloom.filter.max.bytes": 1024,
            "metadata.stats-mode": random.choice(["truncate(16)", "truncate(3)", "full", "counts", "none"]),
            "target-file-size": random.choice(["2 kb", "128 mb"]),
            "manifest.merge-min-count": random.choice([2, 30]),
            "file-index.in-manifest-threshold": random.choice(["1 b", "1 mb"]),
            "parquet.block.size": random.choice([2000, 1 << 27]),
            **pages(random.choice([3, 20, 1000])),
        }
        kind, column = random.choice(list(INDEXED)), self.changeable[0]
        if parse(self.columns[column])[0] in INDEXED[kind]:
            options[f"file-index.{kind}.columns"] = column
            if kind == "bloom-filter":
                options[f"file-index.{kind}.{column}.items"] = 200
            self.changeable.remove(column)
        return options

    def engine_options(self) -> dict[str, object]:
        """Makes the table partial-update or aggregation, with columns of its own."""
        random = self.random
        engine = random.choice(["partial-update", "aggregation"])
        options: dict[str, object] = {"merge-engine": engine, "force-lookup": random.random() < 0.2}
        self.retracts = random.random() < 0.7
        groups = random.randint(0, 2) if engine == "partial-update" else 0
        removes = not groups and (engine == "partial-update" and self.retracts or random.random() < 0.4)
        for group in range(max(groups, 1)):
            members = [f"a{group}{i}" for i in range(3)]
            for name in members:
                function = random.choice(RETRACTING if removes and self.retracts else list(FUNCTIONS))
                self.columns[name] = random.choice(FUNCTIONS[function])
                if engine == "aggregation" or groups and random.random() < 0.6:
                    options[f"fields.{name}.aggregate-function"] = function
                    options[f"fields.{name}.distinct"] = random.random() < 0.5
                    ignores = function not in RETRACTING or random.random() < 0.2
                    options[f"fields.{name}.ignore-retract"] = ignores and not removes
            if groups:
                order = [f"seq{group}{i}" for i in range(random.randint(1, 2))]
                self.columns |= {name: random.choice(SEQUENCE_TYPES) for name in order}
                options[f"fields.{','.join(order)}.sequence-group"] = ",".join(members)
        if groups and random.random() < 0.5:
            options["partial-update.remove-record-on-sequence-group"] = "seq00"
        if removes:
            options[f"{engine}.remove-record-on-delete"] = True
        return options

    def layout_options(self, folds: bool) -> dict[str, object]:
        random = self.random
        if self.mode == "append" and random.random() < 0.5:
            return {}
        options: dict[str, object] = {"bucket": random.randint(1, 4), "bucket-key": "k0"}
        if self.mode == "vectors":
            options |= {**DELETION_VECTORS, "deletion-vectors.bitmap64": random.random() < 0.5}
        if self.mode == "first-row":
            options |= {"merge-engine": "first-row", "ignore-delete": True}
        if self.mode in ("merge", "vectors"):
            options["num-sorted-run.compaction-trigger"] = random.choice([2, 5])
            options["ignore-delete"] = not folds and random.random() < 0.1
            if random.random() < 0.3:
                self.columns["seq"] = random.choice(SEQUENCE_TYPES)
                options["sequence.field"] = "seq"
                options["sequence.field.sort-order"] = random.choice(["ascending", "descending"])
        return options

    def row(self) -> Row:
        def value(name: str, column_type: str) -> object:
            nulls = 0 if name in self.key else 0.15
            if name == "p" or name.startswith("seq"):
                return pick(self.random, column_type, 2, nulls)
            return pick(self.random, column_type, 2 if name == "k1" else self.spread, nulls, odd=0.05)

        return [value(name, column_type) for name, column_type in self.columns.items()]

    def change(self) -> Change:
        if self.key and self.retracts and self.random.random() < 0.25:
            return {self.random.choice(["-D", "-D", "-U", "+U"]): self.row()}
        return self.row()

    def write(self) -> None:
        rows = [self.change() for _ in range(self.random.choice([1, 10, 100, 600]))]
        self.table.write(rows, WRITE_ONLY if self.random.random() < (0.5 if self.mode == "merge" else 0.1) else {})

    def alter(self, step: int) -> None:
        action, name = self.random.choice(["add", "drop", "rename", "widen"]), f"c{step}"
        column = self.random.choice(self.changeable) if self.changeable else ""
        if action == "add" or not column:
            self.columns[name] = self.random.choice(TYPES)
            self.changeable.append(name)
            self.table.add(name, self.columns[name])
        elif action == "drop":
            del self.columns[column]
            self.changeable.remove(column)
            self.table.drop(column)
        elif action == "rename":
            self.columns = {name if old == column else old: kind for old, kind in self.columns.items()}
            self.changeable[self.changeable.index(column)] = name
            self.table.rename(column, name)
        elif wider := WIDER.get(self.columns[column]):
            self.columns[column] = wider
            self.table.retype(column, wider)

    def run(self) -> None:
        self.table.write(self.row() for _ in range(200))
        for step in range(self.random.randint(2, 9)):
            chance = self.random.random()
            if chance < 0.6:
                self.write()
            elif chance < 0.75 and self.key:
                self.table.compact(full=self.random.random() < 0.7)
            elif chance < 0.95:
                self.alter(step)
            else:
                self.table.overwrite(self.row() for _ in range(5))


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for table_seed in range(first, first + count):
        History(table_seed).run()
