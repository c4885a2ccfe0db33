"""What the servers of sql/serving/servingtest hold, and where they are."""

import os
from datetime import date, datetime
from decimal import Decimal
from typing import Any

ADDRESS = os.environ["TARN_TEST_ADDRESS"]
PASSWORD = os.environ["TARN_TEST_PASSWORD"]

# The columns of the first row of d.every that all clients give alike.
SCALARS: dict[str, Any] = {
    "id": 1,
    "b": True,
    "i8": -128,
    "i16": -32768,
    "i64": -(2**63),
    "f": 1.5,
    "g": -2.25e100,
    "n": Decimal("-12345678.90"),
    "wide": Decimal("1234567890123456789012345678.0123456789"),
    "c": "abc",
    "v": "é湖🙂",
    "s": 'it\'s \\ "x"',
    "fixed": b"\x00\xff",
    "raw": b"'\x00\\\xfe",
    "day": date(2024, 2, 29),
    "ts": datetime(1969, 12, 31, 23, 59, 59, 123456),
}


def same(got: object, want: object) -> None:
    assert got == want, f"got {got!r}, want {want!r}"
