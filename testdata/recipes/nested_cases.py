"""Tables of nested and VARIANT columns."""

import json
from collections.abc import Mapping
from random import Random

from .nested_values import Type, array, mapping, multiset, random_value, row
from .steps import WRITE_ONLY, Change, Options, Table, pages

LINE = row(id="INT", at="INT", note="STRING")

# Each way of aggregating a nested column: its type, and its options.
FOLDS: dict[str, tuple[Type, dict[str, object]]] = {
    "collected": (array("INT"), {"aggregate-function": "collect"}),
    "words": (array("STRING"), {"aggregate-function": "collect", "distinct": True}),
    "amounts": (array("DECIMAL(20, 2)"), {"aggregate-function": "collect", "distinct": True}),
    "kept": (array("BIGINT"), {"aggregate-function": "collect", "ignore-retract": True}),
    "merged": (mapping("STRING", array("INT")), {"aggregate-function": "merge_map"}),
    "timed": (
        mapping("INT", row(v="INT", ts="STRING")),
        {"aggregate-function": "merge_map_with_keytime", "ignore-retract": True},
    ),
    "appended": (array(row(id="INT", flag="BOOLEAN")), {"aggregate-function": "nested_update", "count-limit": 9}),
    "updated": (array(LINE), {"aggregate-function": "nested_update", "nested-key": "id"}),
    "latest": (
        array(LINE),
        {
            "aggregate-function": "nested_update",
            "nested-key": "note,id",
            "nested-sequence-field": "at",
            "nested-key-null-strategy": "ignore",
            "count-limit": 6,
        },
    ),
    "patched": (
        array(LINE),
        {"aggregate-function": "nested_partial_update", "nested-key": "id", "ignore-retract": True},
    ),
    "last": (row(a="INT", b=array("INT")), {"aggregate-function": "last_non_null_value"}),
}


def rows(random: Random, columns: Mapping[str, Type], keys: range, spread: int = 50) -> list[list[object]]:
    """The first column is the key."""
    return [[k, *(random_value(random, of, spread) for of in list(columns.values())[1:])] for k in keys]


def folded(name: str, random: Random, grouped: bool, commits: int) -> Table:
    """An aggregation table, or else a partial-update table with a sequence group."""
    columns = {"k": "INT", "g": "INT", **{column: of for column, (of, _) in FOLDS.items()}}
    options = {f"fields.{column}.{key}": value for column, (_, of) in FOLDS.items() for key, value in of.items()}
    options |= {"bucket": 1, "merge-engine": "partial-update" if grouped else "aggregation", **WRITE_ONLY}
    if grouped:
        options["fields.g.sequence-group"] = ",".join(FOLDS)
    table = Table(name, columns, key=["k"], options=options)
    for commit in range(commits):
        # One record for each key, since a writer folds its own before any retraction meets the older ones.
        changes: list[Change] = [
            {"-U": values} if commit and random.random() < 0.25 else values
            for values in rows(random, columns, range(12), spread=3)
            if random.random() < 0.8
        ]
        table.write(changes)
    return table


def build() -> None:
    random = Random(7)
    deep: dict[str, Type] = {
        "k": "INT",
        "grid": array(array("INT NOT NULL")),
        "seen": mapping("STRING", row(at="TIMESTAMP(3) WITH LOCAL TIME ZONE", sizes=array("DOUBLE"))),
        "bag": multiset("DATE"),
        "r": row(id="BIGINT", inner=row(price="DECIMAL(38, 10)", raw="BYTES"), by_id=mapping("INT", "BOOLEAN")),
    }
    Table("cases.nested_deep", deep, options=pages(7)).write(rows(random, deep, range(40)))

    items = array(row(n="INT", gone="STRING", w="DOUBLE"))
    before: dict[str, Type] = {"k": "INT", "items": items, "m": mapping("INT", row(x="INT")), "text": array("DATE")}
    table = Table("cases.nested_evolved", before, key=["k"], options={"bucket": 1, **WRITE_ONLY})
    table.write(rows(random, before, range(12), spread=20))
    table.retype("items.element.n", "STRING").drop("items.element.gone").rename("items.element.w", "weight")
    table.add("m.value.y", "STRING").drop("m.value.x").retype("text", "STRING")
    table.write([[1, [["one", 1.5]], {"1": ["y"]}, "new"]])

    folded("cases.nested_aggregated", random, grouped=False, commits=3)
    folded("cases.nested_grouped", random, grouped=True, commits=3)

    documents: dict[str, Type] = {"k": "INT", "v": "VARIANT"}
    shape = row(id="BIGINT", name="STRING", price="DECIMAL(9, 3)", tags=array("STRING"), x=row(id="INT"))
    shredded: Options = {"variant.shreddingSchema": json.dumps(row(v=shape))}
    table = Table("cases.variant", documents)
    for first, options in enumerate([{}, shredded, {"variant.inferShreddingSchema": True}]):
        table.write(rows(random, documents, range(20 * first, 20 * first + 20)), options)
