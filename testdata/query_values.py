"""The expressions of queries.py. Each has one value, whatever the order of the rows."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from query_tables import BIG, DATE, DEC, DOUBLE, INT, TEXT, TIME, WIDE, cast, dialects, some_text

COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">="]
KINDS = [INT] * 8 + [TEXT, TEXT, DEC, DEC, BIG, WIDE, DOUBLE, DATE, TIME]
COMPARABLE = {INT: [BIG, DEC, DOUBLE], BIG: [INT], DEC: [INT, WIDE], DATE: [TIME], TIME: [DATE]}
# The engines round a mean differently, so nothing is computed from one.
MEAN = "mean"


class Column(NamedTuple):
    name: str
    kind: str


Columns = list[Column]


class ValueWriter(ABC):
    """`own` has the columns of the query being written, `outer` those around it. `depth` bounds subqueries."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    @abstractmethod
    def scalar(self, kind: str, outer: Columns, depth: int) -> str: ...

    @abstractmethod
    def query(self, kinds: list[str], outer: Columns, depth: int) -> str: ...

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def one_of(self, *makers: Callable[[], str]) -> str:
        return self.random.choice(makers)()

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def literal(self, kind: str) -> str:
        return cast(f"'{some_text(self.random, kind)}'", kind)

    def column(self, kind: str, columns: Columns) -> str:
        fitting = [column.name for column in columns if column.kind == kind]
        return self.pick(*fitting) if fitting else self.literal(kind)

    def any_column(self, columns: Columns) -> Column:
        kind = self.pick(*KINDS)
        return self.random.choice([column for column in columns if column.kind == kind] or columns)

    def value(self, kind: str, own: Columns, outer: Columns, depth: int) -> str:
        if depth > 0 and self.chance(0.2):
            return f"({self.scalar(kind, own + outer, depth - 1)})"
        a, b = self.column(kind, outer if outer and self.chance(0.1) else own), self.column(kind, own)
        if self.chance(0.7):
            return a
        if self.chance(0.25):
            otherwise = self.pick("", f" ELSE {b}", f" ELSE {self.value(kind, own, outer, depth)}")
            return f"CASE WHEN {self.condition(own, outer, depth)} THEN {a}{otherwise} END"
        return self.pick(
            f"coalesce({a}, {self.literal(kind)})",
            f"coalesce({a}, {b})",
            f"nullif({a}, {b})",
            *self.calls(kind, a, b, own),
        )

    def calls(self, kind: str, a: str, b: str, own: Columns) -> list[str]:
        whole, text, day, time = (self.column(k, own) for k in (INT, TEXT, DATE, TIME))
        return {
            INT: [
                f"({a} % 3)",
                f"({a} + {b})",
                f"({a} - 1)",
                f"(1 - {a})",
                f"month({day})",
                f"{dialects('char_', '')}length({text})",
            ],
            BIG: [f"({a} % 5)", cast(whole, BIG)],
            DEC: [f"({a} + {b})", f"({a} * 2)", f"({a} - {whole})", f"abs({a})"],
            WIDE: [f"(- {a})"],
            DOUBLE: [f"({a} + {b})", f"({a} * -2)", f"({whole} % 9 / 4)"],
            TEXT: [
                dialects(f"concat({a}, {b})", f"({a} || {b})"),
                f"substring({a}, 1, 2)",
                f"upper({a})",
                cast(whole, TEXT),
            ],
            DATE: [cast(f"{a} + INTERVAL 1 DAY", DATE), cast(f"{a} - INTERVAL 1 MONTH", DATE), cast(time, DATE)],
            TIME: [
                f"({a} + INTERVAL 12 HOUR)",
                dialects(f"date_trunc({a}, 'day')", f"date_trunc('day', {a})"),
                cast(day, TIME),
            ],
        }[kind]

    def alike(self, kind: str) -> str:
        return self.pick(*COMPARABLE.get(kind, [kind])) if self.chance(0.1) else kind

    def condition(self, own: Columns, outer: Columns, depth: int) -> str:
        if self.chance(0.2):
            both = f"({self.condition(own, outer, depth)} {self.pick('AND', 'OR')} {self.condition(own, outer, 0)})"
            return self.pick(both, both, both, f"(NOT {both})", f"({both} IS NOT TRUE)")
        kind = self.any_column(own).kind
        left = self.value(kind, own, outer, 0)
        if depth > 0 and self.chance(0.6):
            return self.subquery_test(Column(left, kind), own, outer, depth - 1)
        if outer and self.chance(0.7):
            operator = self.pick(*COMPARISONS, *"=====", "IS NOT DISTINCT FROM")
            return f"({left} {operator} {self.column(self.alike(kind), outer)})"
        low, high, negated = self.literal(kind), self.literal(kind), self.pick("", "NOT ")
        tests = [
            f"IS {negated}NULL",
            f"{negated}IN ({low}, {high}{self.pick('', '', ', NULL')})",
            f"{negated}BETWEEN {low} AND {high}",
        ]
        tests += [
            f"{self.pick(*COMPARISONS, 'IS DISTINCT FROM')} {right}"
            for right in (low, high, self.column(self.alike(kind), own))
        ]
        tests += [f"{negated}LIKE '{self.pick('a%', '_', '%本%')}'"] * (kind == TEXT)
        return f"({left} {self.pick(*tests)})"

    def subquery_test(self, left: Column, own: Columns, outer: Columns, depth: int) -> str:
        around, negated, kind = own + outer, self.pick("", "NOT "), self.alike(left.kind)
        if self.chance(0.2):
            return f"({left.name} {self.pick(*COMPARISONS)} ({self.scalar(kind, around, depth)}))"
        if self.chance(0.12):
            # DuckDB takes a NULL inside a row for a value.
            second = self.any_column(own)
            rows = self.query([kind, second.kind], around, depth)
            exists = f"EXISTS (SELECT 1 FROM ({rows}) r WHERE ({left.name} = r.c0 AND {second.name} = r.c1)"
            written_out = f"CASE WHEN {exists}) THEN TRUE WHEN {exists} IS NULL) THEN NULL ELSE FALSE END"
            return f"({negated}{dialects(f'({left.name}, {second.name}) IN ({rows})', written_out)})"
        quantified = f"{left.name} {self.pick(*COMPARISONS)} {self.pick('ANY', 'ALL')}"
        test = self.pick(*[f"{negated}EXISTS", f"{left.name} {negated}IN"] * 2, quantified)
        return f"({test} ({self.query([kind], around, depth)}))"

    def aggregate(self, kind: str, own: Columns, windowed: bool = False) -> str:
        distinct = self.pick("", "", "", "", "DISTINCT ")
        if kind == MEAN:
            return f"avg({distinct}{self.small(self.pick(INT, DEC, DOUBLE), own)})"
        value = self.value(kind, own, [], 0)
        if not any(column.name in value for column in own):
            # An aggregate of constants is hard for DuckDB to place.
            value = f"CASE WHEN {self.any_column(own).name} IS NOT NULL THEN {value} END"
        calls = [f"min({value})", f"max({value})"] + [f"sum({distinct}{value})"] * 3 * (kind in (INT, DEC, DOUBLE))
        if kind == INT:
            a, b = self.any_column(own).name, self.any_column(own).name
            pairs = f"count(DISTINCT CASE WHEN {a} IS NOT NULL AND {b} IS NOT NULL THEN ({a}, {b}) END)"
            calls += ["count(*)", "count(*)", f"count({distinct}{a})", f"count({distinct}{b})"]
            calls += [dialects(f"count(DISTINCT {a}, {b})", pairs)] * (not windowed and self.chance(0.3))
        return self.pick(*calls)

    def small(self, kind: str, own: Columns) -> str:
        value = self.column(kind, own)
        return value if kind == DOUBLE else f"({value} % 100)"

    def order(self, names: list[str]) -> str:
        return ", ".join(
            name + self.pick("", "", " DESC", " DESC", " NULLS LAST", " DESC NULLS FIRST") for name in names
        )

    def partition(self, own: Columns) -> str:
        keys = [self.any_column(own).name for _ in range(self.random.choice([0, 1, 1, 2]))]
        return f"PARTITION BY {', '.join(keys)} " if keys else ""

    def frame(self, unit: str, near: str, far: str) -> str:
        bounds = [
            "UNBOUNDED PRECEDING",
            f"{far} PRECEDING",
            f"{near} PRECEDING",
            "CURRENT ROW",
            f"{near} FOLLOWING",
            f"{far} FOLLOWING",
            "UNBOUNDED FOLLOWING",
        ]
        start = self.random.randrange(6)
        return f" {unit} BETWEEN {bounds[start]} AND {self.pick(*bounds[max(start, 1) :])}"

    def rank(self, own: Columns, total: str) -> str:
        over = (
            total
            if total and self.chance(0.5)
            else f"{self.partition(own)}ORDER BY {self.order([self.any_column(own).name])}"
        )
        return f"{self.pick('rank', 'dense_rank', *['row_number'] * 4 * (over == total))}() OVER ({over})"

    def window(self, kind: str, own: Columns, total: str) -> str:
        """`total` is a window in whose order only equal rows tie, if there is one."""
        if kind == INT and self.chance(0.3):
            return f"ntile(3) OVER ({total})" if total and self.chance(0.15) else self.rank(own, total)
        call = self.aggregate(kind, own, windowed=True)
        if total and self.chance(0.5):
            name, more = self.random.choice(
                [("first_value", ""), ("last_value", ""), ("nth_value", ", 2"), ("lag", ""), ("lead", ", 2")]
            )
            frame = self.frame("ROWS", "1", "3")
            if kind != MEAN and self.chance(0.5):
                value, nulls = self.column(kind, own), self.pick("", "", " IGNORE NULLS")
                call = dialects(f"{name}({value}{more}){nulls}", f"{name}({value}{more}{nulls})")
                frame = frame if "value" in name else ""
            return f"{call} OVER ({total}{frame})"
        if self.chance(0.3):
            return f"{call} OVER ({self.partition(own)})"
        by = self.any_column(own)
        days = "INTERVAL 1 DAY", "INTERVAL 60 DAY"
        offsets = {INT: ("1", "3"), DEC: ("0.5", "2"), DATE: days, TIME: days}.get(by.kind)
        frame = (
            self.frame("RANGE", *offsets)
            if offsets
            else self.pick("", " RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING")
        )
        return f"{call} OVER ({self.partition(own)}ORDER BY {self.order([by.name])}{frame})"
