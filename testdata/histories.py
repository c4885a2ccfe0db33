#!/usr/bin/env python3
"""Prints the steps of seeded random tables, for `java/paimon build`. Usage: histories.py FIRST_SEED COUNT [RELEASE]"""

import json
import sys
from random import Random

import nested
from recipes.features import FILE_CODECS, Release, casts, indexable, known_to
from recipes.nested_values import Type, array, mapping, random_type, random_value, row
from recipes.steps import DELETION_VECTORS, WRITE_ONLY, Change, Row, Table, pages
from recipes.storage_cases import CODECS
from recipes.values import SCALARS, ordinary, parse, pick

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
    """A table of scalars in Parquet, which Tarn can write too."""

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

    def new_type(self) -> str:
        return self.random.choice(TYPES)

    def value(self, name: str) -> object:
        nulls = 0 if name in self.key else 0.15
        if name == "p" or name.startswith("seq"):
            return pick(self.random, self.columns[name], 2, nulls)
        return pick(self.random, self.columns[name], 2 if name == "k1" else self.spread, nulls, odd=0.05)

    def row(self) -> Row:
        return [self.value(name) for name in self.columns]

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
            self.columns[name] = self.new_type()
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


class AnyHistory(History):
    """Adds whatever else a release of Java writes: formats, nested types, casts and every kind of bucket."""

    def __init__(self, seed: int, release: Release) -> None:
        self.release = release
        self.nested: dict[str, Type] = {}
        self.past_types: dict[str, list[str]] = {}
        self.homes: dict[str, Row] = {}
        self.only_partition: list[object] = []
        super().__init__(seed)

    def create(self, name: str, options: dict[str, object]) -> Table:
        random = self.random
        self.formats = random.choice([["parquet"], ["parquet"], ["orc"], ["orc"], ["avro"], list(FILE_CODECS)])
        if self.partition and random.random() < 0.5:
            self.columns["p"] = random.choice(["BIGINT", "DECIMAL(9, 2)", "TIMESTAMP(3)", "TIMESTAMP(6)", "CHAR(4)"])
        self.columns = {column: self.storable(of) for column, of in self.columns.items()}
        self.add_nested()
        self.choose_buckets(options)
        options |= self.file_options() | self.index_options(options)
        self.vary_functions(options)
        self.options = {key: value for key, value in options.items() if known_to(self.release, key)}
        if any("remove-record" in key for key in options.keys() - self.options.keys()):
            self.retracts = False
        return Table(name, self.columns | self.nested, self.key, self.partition, self.options)

    def vary_functions(self, options: dict[str, object]) -> None:
        for key, function in list(options.items()):
            if function == "listagg":
                options[key.replace("aggregate-function", "list-agg-delimiter")] = self.random.choice([",", " ", "a|"])
            elif function == "first_non_null_value" and self.random.random() < 0.5:
                options[key] = "first_not_null_value"
        if options.get("merge-engine") == "aggregation" and self.random.random() < 0.3:
            options["fields.default-aggregate-function"] = "last_value"

    def storable(self, of: str) -> str:
        return of.replace("TIMESTAMP(9)", "TIMESTAMP(6)") if "avro" in self.formats else of

    def new_type(self) -> str:
        return self.storable(super().new_type())

    def add_nested(self) -> None:
        random = self.random
        if random.random() < 0.5:
            drawn: dict[str, Type] = {
                "r": row(a="INT", b=random_type(random, 1)),
                "n": random_type(random, random.randint(1, 3)),
            }
            if not known_to(self.release, "deep nesting"):
                drawn = {"r": row(a="INT", b="STRING"), "n": random.choice([array("INT"), mapping("STRING", "DATE")])}
            self.nested = json.loads(self.storable(json.dumps(drawn)))
        if self.formats == ["parquet"] and known_to(self.release, "variant") and random.random() < 0.4:
            documents: list[Type] = ["VARIANT", "VARIANT", array("VARIANT")]
            self.nested["doc"] = random.choice(documents)
        self.columns |= dict.fromkeys(self.nested, "nested")

    def file_format(self) -> dict[str, object]:
        name = self.random.choice(self.formats)
        codecs = [codec for codec in FILE_CODECS[name] if known_to(self.release, f"{name} {codec}")]
        if self.buckets == "postponed":  # Records wait in Avro, under the same codec.
            codecs = ["snappy", "zstd"]
        return {"file.format": name, "file.compression": self.random.choice(codecs)}

    def file_options(self) -> dict[str, object]:
        choices: dict[str, list[object]] = {
            "orc.row.index.stride": [0, 1000, 10000],
            "orc.stripe.row.count": [100, 1 << 30],
            "orc.rows.between.memory.checks": [1],
            "orc.write.batch-size": [40, 1024],
            "orc.compress.size": [300, 1 << 18],
            "orc.buffer.size.enforce": [True],
            "orc.dictionary.key.threshold": [0, 0.8, 1],
            "orc.encoding.strategy": ["SPEED", "COMPRESSION"],
            "orc.bloom.filter.columns": ["k0", "k0,v0"],
            "orc.timestamp-ltz.legacy.type": [True, False],
            "manifest.compression": ["zstd", "snappy"],
            "manifest.delete-file-drop-stats": [True],
            "metadata.stats-dense-store": [True, False],
            "data-file.thin-mode": [True],
            "data-file.path-directory": ["data"],
            "file.suffix.include.compression": [True],
            "index-file-in-data-file-dir": [True],
            "partition.legacy-name": [True, False],
            "variant.inferShreddingSchema": ["doc" in self.nested],
        }
        options = {key: self.random.choice(values) for key, values in choices.items() if self.random.random() < 0.5}
        if self.nested:  # Java often cannot read back nested strings from pages of version 2.
            options["parquet.writer.version"] = "v1"
        # Only the writer can then give the answers. Releases fold in different ways, and early ones misread nesting.
        reads_alike = "a00" not in self.columns and not (self.nested and self.release < (1, 0))
        if self.release < (2, 1) and self.random.random() < 0.4 and reads_alike:
            options["manifest.format"] = "orc"
        if len(self.formats) > 1 and self.random.random() < 0.4:
            options |= {"file.format.per.level": "0:avro,5:orc", "file.compression.per.level": "0:snappy,5:zstd"}
        return options | self.file_format()

    def index_options(self, given: dict[str, object]) -> dict[str, object]:
        """Indexes a key and a value, whose type may change."""
        options: dict[str, object] = {}
        self.indexes = [kind for kind in self.random.sample([*INDEXED, "bsi"], 2) if known_to(self.release, kind)]
        self.indexed = self.changeable.pop() if self.changeable else ""
        for kind in self.indexes:
            columns = [name for name in ("k0", self.indexed) if name and indexable(kind, self.columns[name])]
            if columns and f"file-index.{kind}.columns" not in given:
                options[f"file-index.{kind}.columns"] = ",".join(columns)
                options |= {f"file-index.{kind}.{name}.items": 200 for name in columns if kind == "bloom-filter"}
        return options

    def choose_buckets(self, options: dict[str, object]) -> None:
        random, kinds = self.random, ["fixed"] * 3
        if self.key:
            kinds += ["dynamic", "postponed"]
        if (
            self.partition
            and self.mode in ("merge", "vectors")
            and not {"merge-engine", "sequence.field"} & set(options)
        ):
            kinds += ["crossing"] * 4
        kinds = [kind for kind in kinds if known_to(self.release, kind)]
        self.buckets = random.choice(kinds) if "bucket" in options else "none"
        match self.buckets:
            case "none":
                # Java cannot compact tracked rows into Avro.
                options["row-tracking.enabled"] = random.random() < 0.3 and "avro" not in self.formats
                options["compaction.min.file-num"] = 2
            case "fixed":
                whole = ["mod"] * 2 if self.columns["k0"] in ("INT", "BIGINT") else []
                hashed = known_to(self.release, "hive") and not self.columns["k0"].startswith(("TIMESTAMP", "DECIMAL"))
                hive = ["hive"] if hashed else []
                options["bucket-function.type"] = random.choice(["default", *hive, *whole])
                options["primary-key.nullable"] = bool(self.key) and random.random() < 0.4
            case "postponed":
                options["bucket"] = -2
            case _:
                del options["bucket-key"]
                options |= {"bucket": -1, "dynamic-bucket.target-row-num": random.choice([20, 100])}
        if self.buckets == "crossing":
            self.key.remove("p")

    def value(self, name: str) -> object:
        if name in self.nested:
            return random_value(self.random, self.nested[name])
        if name == "p" and self.only_partition:
            return self.only_partition[0]
        if name[0] == "k" and self.options.get("primary-key.nullable") and self.random.random() < 0.1:
            return None
        value = super().value(name)
        # ORC moves these times, which leaves a file's keys out of order. Java's rows then depend on its plan.
        if (
            name in self.key
            and "orc" in self.formats
            and str(value).startswith(("0001-01-01 ", "1969-12-31 23:59:59."))
        ):
            return ordinary(self.columns[name], 0)
        if name in self.key and self.release < (2, 0) and value in ("NaN", "-0.0"):  # These had no place in the order.
            return 0.5
        return value

    def moves(self, change: Change) -> list[Change]:
        """Retracts a key from the partition that it leaves, as Flink does."""
        values = dict(zip(self.columns, change if isinstance(change, list) else [*change.values()][0], strict=True))
        key = [values[name] for name in self.key]
        home, self.homes[repr(key)] = self.homes.get(repr(key), [values["p"]]), [values["p"]]
        left = [home[0] if name == "p" else value for name, value in values.items()]
        return [change] if home == [values["p"]] else [{"-D": left}, change]

    def commit(self, rows: list[Change], options: dict[str, object]) -> None:
        options |= self.file_format()
        if self.buckets == "crossing":
            self.table.write([move for change in rows for move in self.moves(change)], options, bucket=0)
        elif self.buckets == "postponed" and self.random.random() < 0.7:
            self.table.write(rows, options | {"bucket": 2})
        else:
            self.table.write(rows, options)

    def write(self) -> None:
        rows = [self.change() for _ in range(self.random.choices([1, 10, 100, 400, 1300], [4, 4, 4, 3, 1])[0])]
        waits = self.random.random() < (0.5 if self.mode == "merge" else 0.1)
        self.commit(rows, dict(WRITE_ONLY) if waits else {})

    def retype(self, column: str) -> None:
        """Old files are cast straight to the newest type, so every earlier one must lead to it."""
        past = self.past_types.setdefault(column, [])
        kinds = [kind for kind in self.indexes if column == self.indexed and indexable(kind, self.columns[column])]
        past.append(self.columns[column])
        targets = [of for of in map(self.storable, TYPES) if all(casts(self.release, old, of) for old in past)]
        if targets := [of for of in targets if of != past[-1] and all(indexable(kind, of) for kind in kinds)]:
            self.columns[column] = self.random.choice(targets)
            self.table.retype(column, self.columns[column])

    def alter(self, step: int) -> None:
        chance = self.random.random()
        if chance < 0.4 and "r" in self.nested and known_to(self.release, "nested changes"):
            nested.alter(self.random, self.table, self.nested, step)
        elif chance < 0.7 and (columns := [*self.changeable, *filter(None, [self.indexed])]):
            column = self.random.choice(columns)
            self.retype(column)
            if column in self.changeable:  # Under another name, its past would be forgotten.
                self.changeable.remove(column)
        else:
            super().alter(step)

    def rescale(self) -> None:
        """Leaves the other partitions with their old number of buckets."""
        self.only_partition = [self.value("p")] if self.partition else []
        self.table.set("bucket", 5).overwrite(self.row() for _ in range(50))
        self.write()

    def run(self) -> None:
        self.commit([self.row() for _ in range(200)], {})
        for step in range(self.random.randint(3, 10)):
            chance = self.random.random()
            if chance < 0.5:
                self.write()
            elif chance < 0.65 and self.buckets != "postponed":
                self.table.compact(full=not self.key or self.random.random() < 0.7)
            elif chance < 0.93:
                self.alter(step)
            elif chance < 0.96 and self.buckets != "crossing":
                self.table.overwrite(self.row() for _ in range(5))
        if self.buckets == "fixed" and self.random.random() < 0.4:
            self.rescale()


class Patched(AnyHistory):
    """Data evolution: one file of rows, and then files of some of their columns or of members of those."""

    def create(self, name: str, options: dict[str, object]) -> Table:
        self.key, self.partition, self.buckets, self.indexed, self.indexes = [], [], "none", "", []
        self.formats = self.random.choice([["parquet"], ["parquet"], ["orc"], ["parquet", "orc", "avro"]])
        self.columns = {column: self.storable(of) for column, of in self.columns.items()} | {"r": "nested"}
        drawn = row(a="INT", b=random_type(self.random, 1), c="STRING", d="DATE")
        self.nested = {"r": json.loads(self.storable(json.dumps(drawn)))}
        switches = ["row-tracking.enabled", "data-evolution.enabled", "data-evolution.nested-field.enabled"]
        self.options = {**dict.fromkeys(switches, True), **pages(7), **self.file_format()}
        return Table(name, self.columns | self.nested, options=self.options)

    def patch(self) -> None:
        random, whole = self.random, self.nested["r"]
        assert isinstance(whole, dict)
        members = [member for member in whole["fields"] if random.random() < 0.4] or whole["fields"][:1]
        others = [name for name in self.columns if name != "r" and random.random() < 0.3]
        piece: Type = {"type": "ROW", "fields": members}
        rows = [[random_value(random, piece, nulls=0.5), *map(self.value, others)] for _ in range(60)]
        self.table.patch([*(f"r.{member['name']}" for member in members), *others], rows)

    def run(self) -> None:
        self.commit([self.row() for _ in range(60)], {})
        for step in range(10):
            if self.random.random() < 0.7:
                self.patch()
            else:
                self.alter(step)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    major, minor, *_ = map(int, [*sys.argv[3:], "2.1"][0].split("."))
    for table_seed in range(first, first + count):
        kind = Patched if table_seed % 12 == 11 and known_to((major, minor), "nested-field") else AnyHistory
        kind(table_seed, (major, minor)).run()
