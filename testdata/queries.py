#!/usr/bin/env python3
"""Prints a script that fills tables, then random cases like those of sql/*.txt: queries.py SEED COUNT"""

import sys
from typing import NamedTuple

import duckdb

import query_tables
from answer_sql import DUCKDB_SPELLING, answer_case, connect
from query_tables import COLUMNS, DEC, EMPTY, INT, LARGE, SMALL, TEXT, dialects, spelled
from query_values import KINDS, MEAN, Column, Columns, ValueWriter

MOST_ROWS = 300  # Of a longer result, only totals are compared.
JOINS = [*["INNER"] * 5, *["LEFT"] * 3, "RIGHT", "FULL", "CROSS", "LEFT SEMI", "LEFT ANTI", "RIGHT SEMI", "RIGHT ANTI"]


class Relation(NamedTuple):
    text: str
    columns: Columns
    identity: list[str]  # Rows that agree in these are equal.


class Writer(ValueWriter):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.names = 0
        self.large = self.chance(0.15)  # Whether a large table is still to be used.
        self.sparing = self.large  # Whether joins and subqueries must not multiply rows.
        self.reusable: list[tuple[str, list[str]]] = []  # WITH queries and subqueries, with the kinds of their columns.
        self.sources: list[Relation] = []  # Of subqueries that read nothing from outside.

    def name(self) -> str:
        self.names += 1
        return f"t{self.names}"

    def kinds(self) -> list[str]:
        return [INT, *(self.pick(*KINDS) for _ in range(self.random.randint(1, 3)))]

    def around(self, outer: Columns) -> Columns:
        return [] if self.sparing or self.chance(0.25) else outer

    def relation(self, outer: Columns, depth: int) -> Relation:
        name = self.name()
        if self.reusable and self.chance(0.5):
            text, kinds = self.random.choice(self.reusable)
        elif depth > 0 and self.chance(0.35):
            kinds, large = self.kinds(), self.large
            text = f"({self.query(kinds, outer, depth - 1)})"
            self.reusable += [(text, kinds)] * (not outer and large == self.large)
        else:
            table = self.pick(*LARGE) if self.large else EMPTY if self.chance(0.04) else self.pick(*SMALL)
            self.large = False
            columns = [Column(f"{name}.{column}", COLUMNS[column]) for column in ["id", *COLUMNS]]
            return Relation(f"{table} {name}", columns, [f"{name}.id", f"{name}.k"])
        columns = [Column(f"{name}.c{i}", kind) for i, kind in enumerate(kinds)]
        return Relation(f"{text} {name}", columns, [column.name for column in columns])

    def join(self, left: Relation, right: Relation, outer: Columns, depth: int) -> Relation:
        if self.chance(0.3):
            left, right = right, left
        kind, both = self.pick(*JOINS), left.columns + right.columns
        key = self.any_column(left.columns).kind
        sides = self.value(key, left.columns, [], 0), self.value(self.alike(key), right.columns, [], 0)
        equal = self.pick(*[" = "] * 5, " IS NOT DISTINCT FROM ").join(sides)
        by_key = [
            f"{a} = {b}"
            for a, b in zip(left.identity[:2], right.identity, strict=False)
            if a[-2:] in ("id", ".k", "c0") and b[-2:] in ("id", ".k", "c0")
        ]
        on = (
            by_key[0]
            if self.sparing
            else self.pick(
                by_key[0], by_key[0], " AND ".join(by_key), equal, equal, self.condition(left.columns, right.columns, 0)
            )
        )
        if self.chance(0.3):
            on += " AND " + (self.condition(both, outer, depth) if kind == "INNER" else self.condition(both, [], 0))
        if kind.endswith(("SEMI", "ANTI")):
            kept, other = (left, right) if kind.startswith("LEFT") else (right, left)
            own = f"{kept.text} {kind[-4:]} JOIN {other.text}"
            return kept._replace(text=f"({dialects(f'{left.text} {kind} JOIN {right.text}', own)} ON {on})")
        joined = (
            "CROSS JOIN {}" if kind == "CROSS" and not self.sparing else kind.replace("CROSS", "INNER") + " JOIN {} ON "
        )
        text = f"({left.text} {joined.format(right.text)}{on if joined.endswith('ON ') else ''})"
        return Relation(text, both, left.identity + right.identity)

    def source(self, outer: Columns, depth: int) -> Relation:
        rows = self.relation(outer, depth)
        for _ in range(
            self.random.choice([0, 0, 0, 1] if outer else [0, 0, 1, 1, 1, 2, 3][: 5 if self.sparing else 7])
        ):
            rows = self.join(rows, self.relation(outer, depth), outer, depth)
        where = f" WHERE {self.condition(rows.columns, outer, depth)}" if self.chance(0.9 if outer else 0.5) else ""
        return rows._replace(text=f"FROM {rows.text}{where}")

    def scalar(self, kind: str, outer: Columns, depth: int) -> str:
        outer = self.around(outer)
        if self.chance(0.2):
            query = self.query([kind], outer, depth)
            return f"SELECT c0 FROM ({query}) {self.name()} ORDER BY {self.order(['1'])} LIMIT 1"
        if self.chance(0.15):
            name = self.name()
            value = self.column(kind, [Column(f"{name}.{column}", of) for column, of in COLUMNS.items()])
            table = self.pick("marked", "merged")
            return f"SELECT {value} FROM {table} {name} WHERE {name}.id = {self.column(INT, outer)}"
        rows = self.random.choice(self.sources) if self.sources and self.chance(0.6) else self.source(outer, depth)
        self.sources += [rows] * (not outer)
        total = self.aggregate(kind, rows.columns)
        total = self.pick(total, total, f"coalesce({total}, {self.column(kind, outer)})")
        return f"SELECT {total} {rows.text}" + (
            f" HAVING {self.aggregate(INT, rows.columns)} > 1" if self.chance(0.15) else ""
        )

    def grouped(self, kinds: list[str], rows: Relation, outer: Columns, depth: int) -> tuple[list[str], str]:
        own = rows.columns
        chosen = [self.any_column(own) for _ in range(self.random.randint(1, 2))]
        chosen += [column for column in own if column.name in rows.identity[: self.random.choice([0, 0, 1, 2, 4])]]
        keys = list(dict.fromkeys(chosen))[:4]
        listed = ", ".join(key.name for key in keys)
        sets = [f"ROLLUP ({listed})", f"CUBE ({listed})", f"GROUPING SETS (({keys[-1].name}), (), ({listed}))"]
        sets += ["GROUPING SETS (" + ", ".join(f"({key.name})" for key in keys) + ")"]
        by = self.pick(*sets) if self.chance(0.3) else listed
        totals = [Column(self.aggregate(kind, own), kind) for kind in kinds]
        plain = [total for total in totals if total.kind != MEAN]

        def item(total: Column) -> str:
            if total.kind == INT and by != listed and self.chance(0.2):
                return f"{dialects('grouping_id', 'grouping')}({listed})"
            if total.kind != MEAN and self.chance(0.08):
                return self.window(total.kind, keys + plain, "")
            is_key = any(key.kind == total.kind for key in keys) and self.chance(0.5)
            return self.value(total.kind, keys, outer, depth) if is_key else total.name

        having = self.condition(keys, outer, depth) if self.chance(0.5) else self.condition(plain, [], 0)
        return [item(total) for total in totals], f" GROUP BY {by}" + (f" HAVING {having}" if self.chance(0.3) else "")

    def ungrouped(self, kinds: list[str], rows: Relation, outer: Columns, depth: int) -> tuple[list[str], str]:
        own, windows = rows.columns, self.random.choice([0, 0, 0.5])
        total = f"{self.partition(own)}ORDER BY {self.order([self.any_column(own).name, *rows.identity])}"

        def item(kind: str) -> str:
            if kind == MEAN or self.chance(windows):
                return self.window(kind, own, total)
            if kind == INT and self.chance(0.1):
                return f"CAST({self.condition(own, outer, depth)} AS INT)"
            return self.value(kind, own, outer, depth)

        qualify = f" QUALIFY {self.rank(own, total)} {self.pick('= 1', '< 3', '<= 2', '= 2', '> 1', 'IN (1, 3)')}"
        return [item(kind) for kind in kinds], qualify * self.chance(0.12)

    def select(self, kinds: list[str], outer: Columns, depth: int) -> str:
        rows = self.source(outer, depth)
        if self.chance(0.08):
            items, rest = [self.aggregate(kind, rows.columns) for kind in kinds], ""
        else:
            items, rest = (self.grouped if self.chance(0.4) else self.ungrouped)(kinds, rows, outer, depth)
        distinct = "DISTINCT " * (MEAN not in kinds and self.chance(0.15))
        return f"SELECT {distinct}{', '.join(f'{item} AS c{i}' for i, item in enumerate(items))} {rows.text}{rest}"

    def query(self, kinds: list[str], outer: Columns, depth: int) -> str:
        outer = self.around(outer)
        text = self.select(kinds, outer, depth)
        if MEAN not in kinds and self.chance(0.15):
            operator = self.pick("UNION", "UNION", "INTERSECT", "EXCEPT") + self.pick("", " ALL")
            text += f" {operator} {self.select(kinds, outer, 0)}"
        if MEAN not in kinds and self.chance(0.15):
            positions = [str(i + 1) for i in self.random.sample(range(len(kinds)), len(kinds))]
            text += f" ORDER BY {self.order(positions)} LIMIT {self.pick('1', '3', '10', '2 OFFSET 1')}"
        return text

    def statement(self, depth: int) -> tuple[str, list[str]]:
        head = ""
        if self.chance(0.2):
            name, kinds, large = self.name(), self.kinds(), self.large
            self.large = False
            head = f"WITH {name} AS ({self.query(kinds, [], 0)}) "
            self.large, self.reusable = large, [(name, kinds)]
        kinds = self.kinds() + [MEAN] * self.chance(0.15)
        return head + self.query(kinds, [], depth), kinds


def totals_of(query: str, kinds: list[str]) -> str:
    items = ["count(*)"]
    for i, kind in enumerate(kinds):
        items += [f"count(c{i})"] + [f"count(DISTINCT c{i})", f"min(c{i})", f"max(c{i})"] * (kind != MEAN)
        items += [f"sum(c{i} % 1009 * (coalesce(c0, 5) % 7 + 7))"] * (kind in (INT, DEC))
        items += [f"sum({dialects('length', 'strlen')}(c{i}))"] * (kind == TEXT)
    return f"SELECT {', '.join(items)} FROM ({query}) result"


def case_of(connection: duckdb.DuckDBPyConnection, seed: int) -> str:
    # A result without rows shows little, so most of those are drawn again.
    for attempt in range(3):
        query, kinds = Writer(3 * seed + attempt).statement(seed % 3)
        if rows := len(connection.execute(spelled(query, 2)).fetchmany(MOST_ROWS)):
            break
    if rows == MOST_ROWS:
        query = totals_of(query, kinds)
    ordered = " ordered" * (" LIMIT " in query.rpartition(")")[2])
    return answer_case(
        connection, f"# Seed {seed}\n{spelled(query, 1)}\n{DUCKDB_SPELLING}{spelled(query, 2)}\n----{ordered}"
    )


def main() -> None:
    first, count = int(sys.argv[1]), int(sys.argv[2])
    connection, tables = connect(""), query_tables.script(first)
    connection.execute("SET threads = 1;" + spelled(tables, 2))
    print(f"CREATE DATABASE random; USE random; {spelled(tables, 1)}\n----", end="")
    for seed in range(first, first + count):
        try:
            print("\n\n" + case_of(connection, seed), end="")
        except duckdb.Error as error:
            print(f"DuckDB refuses seed {seed}: {str(error)[:200]}", file=sys.stderr)


if __name__ == "__main__":
    main()
