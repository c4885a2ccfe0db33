"""Compares an engine's rows with DuckDB's."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

Rows = list[tuple[Any, ...]]


class WrongRowsError(Exception):
    """An engine's answer differs from the reference."""


def last_place(number: Decimal) -> int:
    """The power of ten of a quotient's last sure digit. One of six places may since have become a percentage."""
    return max(int(number.as_tuple().exponent), -4)


def same(got: object, want: object) -> bool:
    if got is None or want is None:
        return got is want
    if isinstance(want, float):
        # Where DuckDB divides as floats, the others give a decimal that is right to its last digit.
        number = Decimal(str(got))
        last_digit = 0.0 if isinstance(got, float) else 10.0 ** last_place(number)
        return abs(float(number) - want) <= max(last_digit, abs(want) * 1e-9)
    if isinstance(want, int | Decimal):
        return Decimal(str(got)) == want
    return str(got) == str(want)


def same_row(got: tuple[Any, ...], want: tuple[Any, ...]) -> bool:
    return len(got) == len(want) and all(map(same, got, want))


def check_order(got: Rows, want: Rows) -> None:
    for number, (row, wanted) in enumerate(zip(got, want, strict=True), 1):
        if not same_row(row, wanted):
            raise WrongRowsError(f"row {number} is {row}, not {wanted}")


def check_among(got: Rows, candidates: Rows) -> None:
    """Checks that each row has a candidate of its own."""
    left = list(candidates)
    for row in got:
        match = next((candidate for candidate in left if same_row(row, candidate)), None)
        if match is None:
            raise WrongRowsError(f"unexpected row {row}")
        left.remove(match)


def check(sql: str, got: Rows, run: Callable[[str], Rows], reference: Callable[[str], Rows]) -> None:
    """Checks got, which is run's answer to sql, as closely as the query determines it."""
    want = reference(sql)
    if len(got) != len(want):
        raise WrongRowsError(f"{len(got)} rows, not {len(want)}")
    limit = re.search(r"\bLIMIT\s+\d+$", sql, re.IGNORECASE)
    body, tail = (sql[: limit.start()], limit[0]) if limit else (sql, "")
    if is_ordered(body):
        try:
            check_order(got, want)
        except WrongRowsError:
            # Rows that tie may come in any order, so ask again with every column breaking ties.
            untied = f"{body}, {', '.join(str(i + 1) for i in range(len(want[0])))} {tail}"
            # A sum less an average has two decimal places in Doris, so rows can tie that do not in DuckDB.
            rounded = re.search(r"\bORDER\s+BY \w+ - avg\w+[^()]*$", body, re.IGNORECASE)
            (check_among if rounded else check_order)(run(untied), reference(untied))
    elif limit and len(got) == int(limit[0].split()[1]) > 0:
        # Any rows will do, so look them up by their first column.
        keys = ", ".join("'" + str(row[0]).replace("'", "''") + "'" for row in got)
        check_among(got, reference(f"FROM ({body}) WHERE #1 IN ({keys})"))
    else:
        check_among(got, want)


def is_ordered(sql: str) -> bool:
    """Whether the outermost query has an ORDER BY."""
    depth = 0
    for token in re.findall(r"[()]|\bORDER\s+BY\b", sql, re.IGNORECASE):
        depth += {"(": 1, ")": -1}.get(token, 0)
        if depth == 0 and token != ")":
            return True
    return False
