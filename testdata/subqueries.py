#!/usr/bin/env python3
"""Prints random nested queries with DuckDB's answers, in the format of sql/*.txt: subqueries.py SEED COUNT"""

import random
import sys
from collections.abc import Callable

from answer_sql import answer_case, connect

TABLES = ["cases.lefts", "cases.rights"]
COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">="]


class Writer:
    """Writes queries over integers. `own` names the columns of the query being written, `outer` those around it."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.names = 0

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def one_of(self, *makers: Callable[[], str]) -> str:
        return self.random.choice(makers)()

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def name(self) -> str:
        self.names += 1
        return f"t{self.names}"

    def value(self, own: list[str], outer: list[str], depth: int) -> str:
        if depth > 0 and self.chance(0.25):
            return f"({self.scalar(own + outer, depth - 1)})"
        column = self.pick(*outer) if outer and self.chance(0.15) else self.pick(*own)
        return self.pick(
            column, column, column, f"coalesce({column}, 2)", f"({column} % 3)", f"({column} + {self.pick(*own)})"
        )

    def condition(self, own: list[str], outer: list[str], depth: int) -> str:
        if self.chance(0.25):
            return f"({self.condition(own, outer, depth)} {self.pick('AND', 'OR')} {self.condition(own, outer, 0)})"
        left = self.value(own, outer, 0)
        if depth > 0 and self.chance(0.7):
            test = self.pick("EXISTS", "NOT EXISTS", f"{left} IN", f"{left} NOT IN", "", "")
            if not test and self.chance(0.5):
                return f"{left} {self.pick(*COMPARISONS)} ({self.scalar(own + outer, depth - 1)})"
            test = test or f"{left} {self.pick(*COMPARISONS)} {self.pick('ANY', 'ALL')}"
            return f"({test} ({self.query(1, own + outer, depth - 1)}))"
        right = self.pick(*outer) if outer and self.chance(0.7) else self.pick(*own, "2", "3", "20")
        return f"({left} {self.pick(*COMPARISONS, '=', '=', 'IS NOT DISTINCT FROM')} {right})"

    def relation(self, outer: list[str], depth: int) -> tuple[str, list[str]]:
        name = self.name()
        if depth > 0 and self.chance(0.25):
            return f"({self.query(2, outer, depth - 1)}) {name}", [f"{name}.c0", f"{name}.c1"]
        return f"{self.pick(*TABLES)} {name}", [f"{name}.{column}" for column in ("id", "k", "k", "v")]

    def source(self, outer: list[str], depth: int) -> tuple[str, list[str]]:
        text, own = self.relation(outer, depth)
        if self.chance(0.25):
            other, more = self.relation(outer, depth)
            kind = self.pick("INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
            on = f"{self.pick(*own)} = {self.pick(*more)}"
            if kind == "INNER" and self.chance(0.5):
                on += " AND " + self.condition(own + more, outer, depth)
            text, own = f"{text} {kind} JOIN {other} ON {on}", own if kind in ("SEMI", "ANTI") else own + more
        if self.chance(0.8):
            text += " WHERE " + self.condition(own, outer, depth)
        return "FROM " + text, own

    def aggregate(self, own: list[str]) -> str:
        column = self.pick(*own)
        return self.pick(
            "count(*)", f"count(DISTINCT {column})", f"{self.pick('sum', 'min', 'max', 'count')}({column})"
        )

    def window(self, own: list[str]) -> str:
        over = self.pick("", f"PARTITION BY {self.pick(*own)} ") + f"ORDER BY {self.pick(*own)}{self.pick('', ' DESC')}"
        frame = self.pick(
            "", " RANGE BETWEEN 1 PRECEDING AND 5 FOLLOWING", " RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING"
        )
        return self.pick(
            f"rank() OVER ({over})", f"dense_rank() OVER ({over})", f"{self.aggregate(own)} OVER ({over}{frame})"
        )

    def scalar(self, outer: list[str], depth: int) -> str:
        if self.chance(0.25):
            rows = f"({self.query(1, outer, depth)}) {self.name()}"
            return f"SELECT c0 FROM {rows} ORDER BY 1{self.pick('', ' DESC')} LIMIT 1"
        source, own = self.source(outer, depth)
        total = self.aggregate(own)
        total = self.pick(total, total, f"{total} + 1", f"coalesce({total}, 0)", f"{total} + {self.pick(*outer)}")
        return f"SELECT {total} {source}" + (f" HAVING {self.aggregate(own)} > 1" if self.chance(0.15) else "")

    def grouped(self, width: int, source: str, own: list[str], outer: list[str], depth: int) -> str:
        keys = self.random.sample(sorted(set(own)), 2)
        listed = ", ".join(keys)
        by = self.pick(
            listed, listed, f"ROLLUP ({listed})", f"CUBE ({listed})", f"GROUPING SETS (({listed}), (), ({keys[0]}))"
        )
        makers = [lambda: self.value(keys, outer, depth), lambda: self.aggregate(own), lambda: f"grouping({listed})"]
        items = ", ".join(f"{self.one_of(*makers)} AS c{i}" for i in range(width))
        return f"SELECT {items} {source} GROUP BY {by}" + (
            f" HAVING {self.condition(keys, outer, depth)}" if self.chance(0.3) else ""
        )

    def select(self, width: int, outer: list[str], depth: int) -> str:
        source, own = self.source(outer, depth)
        if self.chance(0.25):
            return self.grouped(width, source, own, outer, depth)
        plain = [lambda: self.value(own, outer, depth)] * 4
        makers = [*plain, lambda: self.window(own), lambda: f"CAST({self.condition(own, outer, depth)} AS INT)"]
        items = ", ".join(f"{self.one_of(*makers)} AS c{i}" for i in range(width))
        qualify = f" QUALIFY {self.window(own)} < 3" if self.chance(0.08) else ""
        return f"SELECT {self.pick('', '', '', 'DISTINCT ')}{items} {source}{qualify}"

    def query(self, width: int, outer: list[str], depth: int) -> str:
        text = self.select(width, outer, depth)
        if self.chance(0.15):
            text += (
                f" {self.pick('UNION', 'INTERSECT', 'EXCEPT')}{self.pick('', ' ALL')} {self.select(width, outer, 0)}"
            )
        if self.chance(0.12):
            positions = ", ".join(str(i + 1) for i in range(width))
            text += f" ORDER BY {positions} LIMIT {self.pick('1', '3', '2 OFFSET 1')}"
        if self.chance(0.08):
            name = self.name()
            text = f"WITH {name} AS ({text}) SELECT x.* FROM {name} x JOIN {name} y ON x.c0 <= y.c0"
        return text


def main() -> None:
    first, count = int(sys.argv[1]), int(sys.argv[2])
    connection = connect(" ".join(TABLES))
    for seed in range(first, first + count):
        case = f"# Seed {seed}\n{Writer(seed).query(2, [], 1 + seed % 3)}\n----"
        print("\n" * (seed > first) + answer_case(connection, case))


if __name__ == "__main__":
    main()
