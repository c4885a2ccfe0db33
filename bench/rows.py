"""Compares an engine's rows with DuckDB's."""

from decimal import Decimal
from typing import Any

Rows = list[tuple[Any, ...]]


class WrongRowsError(Exception):
    """An engine's answer differs from the reference."""


def same(got: object, want: object) -> bool:
    if got is None or want is None:
        return got is want
    if isinstance(want, float):
        # Where DuckDB divides as floats, the others give a decimal that is right to its last digit.
        number = Decimal(str(got))
        last_digit = 0.0 if isinstance(got, float) else 10.0 ** int(number.as_tuple().exponent)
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
