#!/usr/bin/env python3
"""Prints seeded random histories in which Java and Tarn take turns. Usage: turns.py FIRST_SEED COUNT

Each line is a step for `java/paimon build`, with "tarn" set if the turn is Tarn's and "sql" if it is DDL.
Only Tarn takes the steps "update" and "delete", whose conditions the test draws from the rows.
"""

import sys
from typing import Self

from histories import History
from recipes.steps import COPY_ON_WRITE, DELETION_VECTORS, WRITE_ONLY, Row, Table
from recipes.values import ordinary

DORIS_FUNCTIONS = {"sum": "SUM", "min": "MIN", "max": "MAX", "last_value": "REPLACE"}
DORIS_MODELS = {"append": "DUPLICATE", "vectors": "UNIQUE", "merge": "AGGREGATE"}
DORIS_RANGES = "PARTITION BY RANGE (k0) (PARTITION low VALUES LESS THAN ('0'), PARTITION up VALUES LESS THAN MAXVALUE)"
STORAGE_OPTIONS = ("file", "parquet", "metadata", "target", "manifest", "num-sorted-run")
ALTERATIONS = {
    "add": ["ADD {column} {type}", "ADD COLUMNS ({column} {type})", "ADD COLUMN {column} {type}"],
    "drop": ["DROP {column}", "DROP COLUMNS ({column})", "DROP COLUMN {column}"],
    "rename": ["RENAME {column} TO {to}", "RENAME COLUMN {column} TO {to}", "RENAME COLUMN {column} {to}"],
    "retype": ["MODIFY {column} {type}", "ALTER COLUMN {column} TYPE {type}", "MODIFY COLUMN {column} {type}"],
    "set": ["SET ('{key}' = '{value}')", "SET TBLPROPERTIES ('{key}' = '{value}')", 'SET ("{key}" = "{value}")'],
}
FLINK, SPARK, DORIS = range(3)


def properties(options: dict[str, object]) -> str:
    return ", ".join(
        f"'{key}' = '{str(value).lower() if isinstance(value, bool) else value}'" for key, value in options.items()
    )


class SharedTable(Table):
    """Adds to each step whose turn it is."""

    def __init__(self, name: str, history: "Turns", options: dict[str, object], sql: str) -> None:
        self.history, self.definition = history, sql
        super().__init__(name, history.columns, history.key, history.partition, options)

    def amend(self, action: str, **fields: object) -> None:
        self._step(action, **fields)

    def _step(self, action: str, **fields: object) -> Self:
        if action == "create":
            fields["sql"] = self.definition
        elif action in ALTERATIONS:
            fields["sql"] = f"ALTER TABLE {self.name} " + ALTERATIONS[action][self.history.dialect].format(**fields)
        return super()._step(action, tarn=self.history.tarn, replays=self.history.replays, **fields)


class Turns(History):
    database = "turns"
    table: SharedTable

    def __init__(self, seed: int) -> None:
        self.dialect, self.tarn, self.replays = seed % 3, seed % 4 != 0, False
        super().__init__(seed)

    def create(self, name: str, options: dict[str, object]) -> Table:
        if self.dialect == DORIS and self.mode in DORIS_MODELS:
            options = {key: value for key, value in options.items() if key.startswith(STORAGE_OPTIONS)}
            sql = self.doris_definition(options)
        else:
            self.vary(options)
            sql = self.paimon_definition(options)
        self.options = options
        return SharedTable(name, self, options, f"CREATE TABLE {name} {sql}")

    def settle(self, options: dict[str, object]) -> None:
        """Allows only full compactions where rows depend on which runs are merged, and so on the sizes of files."""
        self.folds = options.get("merge-engine") in ("partial-update", "aggregation")
        self.fragile = self.mode == "merge" and (self.folds or "sequence.field" in options)
        if self.fragile:
            options |= {"num-sorted-run.compaction-trigger": 100, "force-lookup": False}

    def vary(self, options: dict[str, object]) -> None:
        random = self.random
        self.settle(options)
        if not self.key:
            options |= DELETION_VECTORS if "bucket" not in options and random.random() < 0.5 else {}
            options["compaction.min.file-num"] = 2
            return
        if random.random() < 0.35:
            del options["bucket-key"]
            options |= {"bucket": -1, "dynamic-bucket.target-row-num": random.choice([20, 100])}
        producers = ["none", *([] if self.fragile else ["lookup"]), *([] if self.mode == "first-row" else ["input"])]
        if self.mode == "merge" and not self.fragile:
            producers.append("full-compaction")
            options |= COPY_ON_WRITE if random.random() < 0.2 else {}
        options["changelog-producer"] = producer = random.choice(producers)
        if producer == "lookup":
            options.pop("full-compaction.delta-commits", None)
        self.replays = producer == "lookup" or producer == "input" and not self.folds and "seq" not in self.columns

    def paimon_definition(self, options: dict[str, object]) -> str:
        columns = [f"{name} {kind}" for name, kind in self.columns.items()]
        if self.key and self.dialect == SPARK:
            options = options | {"primary-key": ",".join(self.key)}
        elif self.key:
            columns.append(f"PRIMARY KEY ({', '.join(self.key)}) NOT ENFORCED")
        partitions = "PARTITIONED BY (p)" if self.partition else ""
        keyword = "TBLPROPERTIES" if self.dialect == SPARK else "WITH"
        return f"({', '.join(columns)}) {partitions} {keyword} ({properties(options)})"

    def doris_definition(self, options: dict[str, object]) -> str:
        """Also turns the columns and options into those that the definition stands for."""
        random, given = self.random, dict(options)
        key = sorted(name for name in self.columns if name[0] == "k")
        # Doris counts a length in bytes.
        values = {name: "STRING" if "CHAR" in kind else kind for name, kind in self.columns.items() if name[0] in "kv"}
        self.columns = {name: values[name] for name in key} | values
        self.key, self.partition, self.retracts = key if self.key else [], [], self.mode == "vectors"
        suffixes = dict.fromkeys(self.columns, "")
        options |= {"bucket": random.randint(1, 3), "bucket-key": "k0"}
        if self.mode == "vectors":
            options |= DELETION_VECTORS
        elif self.mode == "merge":
            options["merge-engine"] = "aggregation"
            suffixes |= {name: "REPLACE_IF_NOT_NULL" for name in self.columns if name not in key}
            for function, word in DORIS_FUNCTIONS.items():
                self.columns[f"a_{function}"] = random.choice(["INT", "BIGINT", "DOUBLE", "DECIMAL(20, 0)"])
                options[f"fields.a_{function}.aggregate-function"], suffixes[f"a_{function}"] = function, word
            self.changeable.clear()
        self.settle(options)
        given |= {name: options[name] for name in ["num-sorted-run.compaction-trigger"] if name in options}
        ranges = DORIS_RANGES if self.columns["k0"] in ("INT", "BIGINT") else ""
        buckets = f"DISTRIBUTED BY HASH (k0) BUCKETS {options['bucket']}"
        columns = ", ".join(f"{name} {kind} {suffixes[name]}" for name, kind in self.columns.items())
        model = f"ENGINE=OLAP {DORIS_MODELS[self.mode]} KEY ({', '.join(key)})"
        return f"({columns}) {model} {ranges} {buckets} PROPERTIES ({properties(given)})"

    def row(self) -> Row:
        """A lookup folds a lone record only if it rewrites the file, so folding such a record must change nothing."""
        row = super().row()
        for i, (name, kind) in enumerate(self.columns.items()):
            if self.folds and not self.fragile and (row[i] in ("", " ") or name.startswith("seq") and row[i] is None):
                row[i] = ordinary(kind, 0)
        return row

    def compact(self) -> None:
        # Java's two minor compactions of an append bucket conflict with each other.
        self.table.compact(full=self.fragile or not self.key or self.random.random() < 0.5)

    def write(self) -> None:
        make = self.row if self.tarn else self.change
        rows = [make() for _ in range(self.random.choice([1, 10, 100, 400]))]
        if self.tarn or self.random.random() < 0.7:
            self.table.write(rows)
            return
        self.table.write(rows, WRITE_ONLY)
        self.tarn, replays, self.replays = True, self.replays, False
        self.compact()
        self.replays = replays

    def amend(self) -> None:
        """Updates or deletes where SQL's meaning can be kept, and else writes."""
        options, needed = self.options, [*self.key, "seq"]
        groups = any(name.endswith("sequence-group") for name in options)
        removes = options.get(f"{options.get('merge-engine')}.remove-record-on-delete") and not groups
        values = [name for name in self.columns if name[0] in "vc"]
        if self.mode == "first-row" or options.get("ignore-delete") or self.folds and not removes:
            self.write()
        elif self.folds or not values or self.random.random() < 0.5:
            self.table.amend("delete", keyed=bool(self.key), kept=needed if self.folds else list(self.columns))
        else:
            self.table.amend("update", keyed=bool(self.key), column=self.random.choice(values), rows=[self.row()])

    def turn(self, number: int) -> None:
        chance = self.random.random()
        if chance < 0.4 or number < 2:
            self.write()
        elif chance < 0.65 and self.tarn:
            self.amend()
        elif chance < 0.5:
            self.write()
        elif chance < 0.65:
            self.table.expire()
        elif chance < 0.78:
            self.compact()
        elif chance < 0.81:
            self.table.set("file.compression", self.random.choice(["zstd", "snappy"]))
        elif chance < 0.93 and not (self.dialect == DORIS and self.folds):
            self.alter(number)
        else:
            self.table.overwrite(self.row() for _ in range(30))

    def run(self) -> None:
        for number in range(12):
            self.tarn ^= self.random.random() < 0.8
            self.turn(number)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        Turns(seed).run()
