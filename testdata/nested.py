#!/usr/bin/env python3
"""Prints the steps of seeded random tables with nested columns: nested.py FIRST_SEED COUNT."""

import sys
from collections.abc import Iterator
from random import Random
from typing import Any

from recipes.nested_cases import folded, rows
from recipes.nested_values import Type, array, random_type, row
from recipes.steps import DELETION_VECTORS, WRITE_ONLY, Options, Table, pages, row_groups

RETYPED = {"INT": ["BIGINT", "STRING", "SMALLINT"], "BIGINT": ["INT", "DECIMAL(20, 1)"], "DATE": ["TIMESTAMP(3)"]}
LAYOUTS: list[Options] = [{}, pages(3), row_groups(11), {"parquet.enable.dictionary": False, "parquet.page.size": 64}]


def rows_within(path: str, of: Type) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """The path and the fields of each ROW in a type."""
    if isinstance(of, str):
        return
    if of["type"] == "ROW":
        yield path, of["fields"]
        for field in of["fields"]:
            yield from rows_within(f"{path}.{field['name']}", field["type"])
    elif of["type"] != "MULTISET":
        member = "element" if of["type"] == "ARRAY" else "value"
        yield from rows_within(f"{path}.{member}", of[member])


def alter(random: Random, table: Table, columns: dict[str, Type], step: int) -> None:
    path, fields = random.choice([found for name, of in columns.items() for found in rows_within(name, of)])
    field, chance = random.choice(fields), random.random()
    name = f"{path}.{field['name']}"
    if isinstance(field["type"], str) and field["type"] in RETYPED and chance < 0.6:
        field["type"] = random.choice(RETYPED[field["type"]])
        table.retype(name, field["type"])
    elif chance < 0.3:
        field["name"] = f"renamed{step}"
        table.rename(name, field["name"])
    elif len(fields) > 1 and not any(rows_within("", field["type"])):
        fields.remove(field)
        fields.append({"name": field["name"], "type": "INT"})
        table.drop(name).add(name, "INT")
    else:
        fields.append({"name": f"added{step}", "type": "STRING"})
        table.add(f"{path}.added{step}", "STRING")


def history(name: str, random: Random) -> None:
    columns: dict[str, Type] = {"k": "INT", "r": row(a="INT", b=random_type(random, 1))}
    columns |= {f"c{i}": random_type(random, random.randint(1, 3)) for i in range(3)}
    if random.random() < 0.2:
        columns |= {"v": "VARIANT", "vs": array("VARIANT")}
    mode = random.choice([None, WRITE_ONLY, DELETION_VECTORS])
    table = Table(name, columns, key=["k"] if mode else [], options={"bucket": 1, **mode} if mode else {})
    for step in range(random.randint(2, 4)):
        shredding = {"variant.inferShreddingSchema": "v" in columns and random.random() < 0.6}
        keys = range(random.randrange(30), 60, random.randint(1, 3))
        table.write(rows(random, columns, keys), {**random.choice(LAYOUTS), **shredding})
        for change in range(random.randrange(3)):
            alter(random, table, columns, 10 * step + change)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        if seed % 3:
            history(f"nested.t{seed}", Random(seed))
        else:
            folded(f"nested.t{seed}", Random(seed), grouped=seed % 2 == 0, commits=4)
