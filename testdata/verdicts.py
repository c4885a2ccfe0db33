#!/usr/bin/env python3
"""Has Java judge table definitions and changes, and writes its verdicts for the tests of sql/ddl.

A definition is accepted if Java can create the table, write it twice and compact it. A change is accepted if Java can
make it and still open the table.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
COLUMNS = {"id": "INT", "p": "STRING", "n": "BIGINT", "s": "STRING", "g": "INT"}
ROW: list[object] = [1, "a", 2, "+I", 3]
NESTED: dict[str, object] = {
    "ARRAY<INT>": {"type": "ARRAY", "element": "INT"},
    "MULTISET<INT>": {"type": "MULTISET", "element": "INT"},
    "MAP<STRING, INT>": {"type": "MAP", "key": "STRING", "value": "INT"},
    "MAP<INT, INT>": {"type": "MAP", "key": "INT", "value": "INT"},
    "ROW<a INT>": {"type": "ROW", "fields": [{"name": "a", "type": "INT"}]},
}
SCALARS = (
    "BOOLEAN|TINYINT|INT|BIGINT|FLOAT|DOUBLE|DECIMAL(10, 2)|DECIMAL(30, 4)|CHAR(3)|VARCHAR(9)|STRING|BINARY(3)|"
    "BYTES|DATE|TIME(3)|TIMESTAMP(3)|TIMESTAMP(9)|TIMESTAMP(6) WITH LOCAL TIME ZONE"
).split("|")

# Cases are separated by | or a line end, and their options by spaces. _ in a value stands for a space.
ON_BOTH_KINDS = """bucket=0|bucket=-1|bucket=-2|bucket=-3|bucket=x|bucket=_2|bucket=2|bucket=4294967298
bucket-key=id|bucket=2 bucket-key=id|bucket=2 bucket-key=n|bucket=2 bucket-key=nope|bucket=2 bucket-key=ID
bucket=2 bucket-key=|bucket=2 bucket-key=id bucket-function.type=mod
bucket=2 bucket-key=id bucket-function.type=murmur|merge-engine=first-row|merge-engine=Aggregation
merge-engine=dedup|changelog-producer=input|changelog-producer=lookup|changelog-producer=full-compaction
changelog-producer=none|changelog-producer=all|deletion-vectors.enabled=true|deletion-vectors.enabled=yes
full-compaction.delta-commits=1|bucket=1 bucket-key=id full-compaction.delta-commits=1|streaming-read-overwrite=true
sequence.field=n|sequence.field=nope|rowkind.field=s|rowkind.field=nope|rowkind.field=n|primary-key.nullable=true
row-tracking.enabled=true|data-evolution.enabled=true|row-tracking.enabled=true data-evolution.enabled=true
clustering.incremental=true clustering.columns=n|table-read.sequence-number.enabled=true
sequence.snapshot-ordering=true|sequence.snapshot-ordering=true write-only=true|manifest-sort.enabled=true
primary-key=n|partition=p|partition=nope|fields.nope.aggregate-function=sum|fields.n.aggregate-function=sum
fields.n.aggregate-function=total|chain-table.enabled=true|pk-clustering-override=true|pk-btree.index.columns=n
blob-field=s|vector-field=s|fields=x|fields.n.stats-mode=some"""
ON_APPEND = """file.format=orc|file.format=AVRO|file.format=xml|file.compression=snappy|file.compression=gzip
file.compression=none|file.compression=lz4|file.compression=zip|file.format=orc file.compression=zlib
file.format=orc file.compression=gzip|file.format=orc file.compression=lz4|file.format=orc file.compression=none
file.format=avro file.compression=snappy|file.format=avro file.compression=deflate
file.format=avro file.compression=lz4|file.format=avro file.compression=null|manifest.compression=snappy
manifest.compression=rar|target-file-size=8_mb|target-file-size=8MiB|target-file-size=big|target-file-size=1.5gb
target-file-row-num=0|snapshot.time-retained=2_h|snapshot.time-retained=2_weeks|snapshot.num-retained.min=0
snapshot.num-retained.max=5|snapshot.num-retained.min=2 snapshot.num-retained.max=5|changelog.num-retained.max=3
changelog.num-retained.min=0|snapshot.num-retained.max=20 changelog.num-retained.min=30|write-only=TRUE|write-only=1
metadata.stats-mode=truncate(8)|metadata.stats-mode=truncate(0)|metadata.stats-mode=most|metadata.stats-mode=Full
auto-create=true|path=/elsewhere|type=table|type=view|scan.mode=latest|scan.mode=from-snapshot
scan.mode=from-timestamp|scan.mode=incremental|scan.mode=latest scan.snapshot-id=1
scan.snapshot-id=1 scan.timestamp-millis=5|scan.mode=earliest|scan.fallback-branch=b
record-level.expire-time=1_d record-level.time-field=n|record-level.time-field=s|record-level.time-field=nope
tag.automatic-creation=daily|tag.automatic-creation=process-time|tag.creation-period=weekly|unknown.option=1
bukcet=2|parquet.page.size=4096|file-index.bloom-filter.columns=n,_s|file-index.bloom-filter.columns=nope
file-index.bloom-filter.columns=|file-index.bloom-filter.columns=n,,s|file-index.bloom.columns=n
file-index.bloom-filter.n.fpp=0.1|file-index.bitmap.columns=s[a]
file-index.bloom-filter.columns=n file-index.bloom-filter.n.fpp=0.01 file-index.bloom-filter.n.items=100
file-index.bloom-filter.columns=n file-index.bloom-filter.n.fpp=low
file-index.bloom-filter.columns=n file-index.bloom-filter.n.items=1e3|file-index.in-manifest-threshold=1_kb
data-file.path-directory=data/files|data-file.prefix=part-|compaction.min.file-num=many|bucket=2 bucket-key=id,n
bucket=2 bucket-key=s bucket-function.type=mod|variant.shredding.maxInferBufferRow=0
bucket=2 bucket-key=id clustering.incremental=true clustering.columns=n|partition.expiration-time=7_d
sink.parallelism=2"""
GROUP = "merge-engine=partial-update fields.g.sequence-group"
ON_KEYED = f"""merge-engine=first-row changelog-producer=lookup|merge-engine=first-row changelog-producer=input
merge-engine=first-row deletion-vectors.enabled=true|merge-engine=first-row sequence.field=n|sequence.field=n,g
sequence.field=n,n|sequence.field=n,_g|sequence.field=|sequence.field=n sequence.field.sort-order=down
changelog-producer=lookup full-compaction.delta-commits=1
deletion-vectors.enabled=true changelog-producer=full-compaction
deletion-vectors.enabled=true changelog-producer=input|deletion-vectors.enabled=true changelog-producer=lookup
streaming-read-overwrite=true changelog-producer=lookup
merge-engine=aggregation sequence.field=n fields.n.aggregate-function=max
merge-engine=aggregation fields.n.aggregate-function=total|merge-engine=aggregation fields.n.aggregate-function=SUM
merge-engine=aggregation fields.default-aggregate-function=sum
merge-engine=aggregation fields.default-aggregate-function=max
merge-engine=aggregation fields.default-aggregate-function=most
merge-engine=aggregation fields.id.aggregate-function=listagg|merge-engine=aggregation fields.n.ignore-retract=maybe
merge-engine=aggregation aggregation.remove-record-on-delete=true|merge-engine=partial-update|{GROUP}=n,s
{GROUP}=n,_s|{GROUP}=nope|{GROUP}=id|merge-engine=partial-update fields.id.sequence-group=n
merge-engine=partial-update fields.g,n.sequence-group=s|{GROUP}=s fields.n.sequence-group=s
{GROUP}=n fields.n.aggregate-function=sum|{GROUP}=s fields.n.aggregate-function=sum
merge-engine=partial-update fields.n.aggregate-function=last_non_null_value
merge-engine=partial-update fields.n.aggregate-function=sum|{GROUP}=n partial-update.remove-record-on-delete=true
{GROUP}=n partial-update.remove-record-on-sequence-group=g
{GROUP}=n partial-update.remove-record-on-sequence-group=n
{GROUP}=n partial-update.remove-record-on-sequence-group=g ignore-delete=true
merge-engine=partial-update partial-update.remove-record-on-delete=true ignore-delete=true|num-levels=1|num-levels=3
merge-engine=partial-update partial-update.remove-record-on-delete=true|file.format.per.level=0:avro
file.format.per.level=avro|file.format.per.level=0:xml|file.compression.per.level=0:lz4|sort-engine=min-heap
sort-engine=quick|force-lookup=true|record-level.expire-time=1_d|write-buffer-size=lots
num-sorted-run.compaction-trigger=3|lookup-compact=gentle"""
SETTINGS = """bucket=4|bucket=-1|bucket=0|bucket-key=id|merge-engine=aggregation|sequence.field=n
sequence.field=nope|rowkind.field=s|deletion-vectors.enabled=true|deletion-vectors.enabled=false
changelog-producer=input|force-lookup=true|type=table|type=format-table|primary-key=id|primary-key=n|partition=p
path=/elsewhere|write-only=true|file.format=orc|ignore-delete=true|data-file.path-directory=d
snapshot.num-retained.max=2|file-index.bitmap.columns=s|index-file-in-data-file-dir=true|bucket-function.type=mod"""
FLAGS = """deletion-vectors.enabled=true|deletion-vectors.modifiable=true deletion-vectors.enabled=true
ignore-delete=true|force-lookup=true"""


@dataclass(frozen=True)
class Case:
    options: dict[str, str] = field(default_factory=dict)
    key: tuple[str, ...] = ()
    partition: tuple[str, ...] = ()
    extra: tuple[str, str] | None = None  # A further column, which holds NULL.
    written: bool = True
    change: tuple[str, ...] = ()  # A step's name and arguments.

    def steps(self) -> list[dict[str, object]]:
        columns: dict[str, object] = dict(COLUMNS)
        if self.extra:
            columns[self.extra[0]] = NESTED.get(self.extra[1], self.extra[1])
        steps: list[dict[str, object]] = [
            {"do": "create", "columns": columns, "key": self.key, "partition": self.partition, "options": self.options}
        ]
        write: dict[str, object] = {"do": "write", "rows": [ROW + [None] * bool(self.extra)]}
        if (self.key or "primary-key" in self.options) and self.options.get("bucket", "-1") == "-1":
            write["bucket"] = 0
        if self.change:
            names = {"set": ["key", "value"], "reset": ["key"], "rename": ["column", "to"]}.get(
                self.change[0], ["column", "type"]
            )
            return [
                *steps,
                *[write] * self.written,
                {"do": self.change[0], **dict(zip(names, self.change[1:], strict=False))},
            ]
        compacts = self.key and self.options.get("bucket") != "-2"
        return [*steps, *[write, write] * self.written, *[{"do": "compact", "full": True}] * bool(compacts)]

    def sql(self) -> str:
        """Spells the case, with @ for the usual columns."""
        elements = [
            "@",
            *[" ".join(self.extra or ())] * bool(self.extra),
            *[f"PRIMARY KEY ({', '.join(self.key)})"] * bool(self.key),
        ]
        text = f"CREATE TABLE t ({', '.join(elements)})"
        if self.partition:
            text += f" PARTITIONED BY ({', '.join(self.partition)})"
        if self.options:
            text += " WITH (" + ", ".join(f"'{key}'='{value}'" for key, value in self.options.items()) + ")"
        if not self.change:
            return text
        clauses = {
            "set": "SET ('{}'='{}')",
            "reset": "RESET ('{}')",
            "rename": "RENAME {} TO {}",
            "drop": "DROP {}",
            "add": "ADD {} {}",
        }
        clause = clauses.get(self.change[0], "ALTER {} TYPE {}").format(*self.change[1:])
        return f"{text}; {'INSERT; ' * self.written}ALTER TABLE t {clause}"


def option_sets(text: str) -> Iterator[dict[str, str]]:
    for case in text.replace("\n", "|").split("|"):
        pairs = (item.split("=") for item in case.split())
        yield {key: value if key.endswith("function") else value.replace("_", " ") for key, value in pairs}


def definitions() -> Iterator[Case]:
    yield from (Case(options) for options in option_sets(ON_BOTH_KINDS + "\n" + ON_APPEND))
    yield from (Case(options, ("id",)) for options in option_sets(ON_BOTH_KINDS))
    yield from (Case({"bucket": "1", **options}, ("id",)) for options in option_sets(ON_KEYED))
    for key in [(), ("id",), ("id", "p"), ("p",), ("id", "id"), ("nope",)]:
        for options in option_sets(
            "bucket=2 bucket-key=id|bucket=2 bucket-key=p|sequence.field=n|manifest-sort.enabled=true"
        ):
            yield Case(options, key, ("p",))
    yield from (
        Case(extra=(name, "INT"))
        for name in ["_KEY_a", "_VALUE_KIND", "_SEQUENCE_NUMBER", "_LEVEL", "_ROW_ID", "rowkind", "_key_a"]
    )
    for kind in [*SCALARS, *NESTED, "VARIANT"]:
        case = Case(extra=("x", kind))
        yield replace(case, key=("x",), written=False)
        yield replace(case, partition=("x",), written=False)
        yield replace(case, options={"bucket": "2", "bucket-key": "x"}, written=False)
        yield from (replace(case, options={"file.format": name}) for name in ["orc", "avro"])
        yield from (
            replace(case, options={f"file-index.{name}.columns": "x"})
            for name in ["bloom-filter", "bitmap", "bsi", "range-bitmap"]
        )
    yield from (Case({"file-index.bitmap.columns": "x[a]"}, extra=("x", kind)) for kind in NESTED)
    for function in [
        "sum",
        "product",
        "max",
        "listagg",
        "bool_and",
        "first_value",
        "collect",
        "merge_map",
        "rbm32",
        "nested_update",
    ]:
        for kind in [
            "BOOLEAN",
            "DECIMAL(10, 2)",
            "VARCHAR(9)",
            "STRING",
            "BYTES",
            "DATE",
            "ARRAY<INT>",
            "MAP<INT, INT>",
        ]:
            yield Case(
                {"bucket": "1", "merge-engine": "aggregation", "fields.x.aggregate-function": function},
                ("id",),
                extra=("x", kind),
            )


def changes() -> Iterator[Case]:
    keyed = Case({"bucket": "2"}, ("id",))
    for table in [Case(), keyed, replace(keyed, written=False)]:
        yield from (
            replace(table, change=("set", *item)) for options in option_sets(SETTINGS) for item in options.items()
        )
    for options in option_sets(FLAGS):
        table = replace(keyed, options={"bucket": "2", **options})
        yield from (
            replace(table, change=change)
            for change in [("set", [*options][-1], "false"), ("reset", [*options][-1]), ("reset", "bucket")]
        )
    full = Case({"bucket": "2", "bucket-key": "id", "sequence.field": "g"}, ("id", "p"), ("p",))
    for column in ["id", "p", "n", "g", "nope"]:
        for change in [
            ("drop", column),
            ("rename", column, "z"),
            ("rename", column, "s"),
            ("retype", column, "BIGINT"),
            ("add", column, "INT"),
        ]:
            yield replace(full, change=change)
    yield from (
        replace(full, change=change)
        for change in [("add", "z", "INT NOT NULL"), ("add", "_LEVEL", "INT"), ("rename", "n", "_KEY_n")]
    )
    for old in SCALARS:
        yield from (Case(extra=("x", old), written=False, change=("retype", "x", new)) for new in SCALARS if new != old)


def main() -> None:
    cases = [*definitions(), *changes()]
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "steps.json")
        script.write_text(
            "\n".join(
                json.dumps({"do": "judge", "table": f"d.t{i}", "steps": case.steps()}) for i, case in enumerate(cases)
            )
        )
        output = subprocess.run(
            [HERE / "java/paimon", "build", folder, script], check=True, stdout=subprocess.PIPE, text=True
        ).stdout
    verdicts = [line.split(" ", 2)[1:] for line in output.splitlines() if line.startswith("verdict ")]
    lines = []
    for case, (step, *message) in zip(cases, verdicts, strict=True):
        print(step, case.sql(), *message, file=sys.stderr)
        # Tarn only widens columns, so Java's other casts say nothing about it.
        if step != "accepted" or case.written or case.change[:1] != ("retype",):
            lines.append(f"{'accepted' if step == 'accepted' else 'refused'}\t{case.sql()}\n")
    (HERE / "verdicts.txt").write_text("".join(lines))


if __name__ == "__main__":
    main()
