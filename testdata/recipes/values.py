"""Values of every scalar type, in the JSON form that the steps take."""

import base64
import re
from datetime import date, datetime, timedelta
from random import Random
from typing import Any

INTEGER_BITS = {"TINYINT": 8, "SMALLINT": 16, "INT": 32, "BIGINT": 64}
WORDS = ["tarn", "lake", "fell", "beck", "ghyll", "scree", "col", "ridge", "湖", "søen", "a longer name than sixteen"]

# One column for each way that a scalar is stored.
SCALARS = {
    "flag": "BOOLEAN",
    "i8": "TINYINT",
    "i16": "SMALLINT",
    "i32": "INT",
    "i64": "BIGINT",
    "f32": "FLOAT",
    "f64": "DOUBLE",
    "d9": "DECIMAL(9, 2)",
    "d18": "DECIMAL(18, 4)",
    "d20": "DECIMAL(20, 0)",
    "d38": "DECIMAL(38, 10)",
    "ch": "CHAR(4)",
    "vc": "VARCHAR(40)",
    "s": "STRING",
    "bin": "BINARY(4)",
    "raw": "BYTES",
    "d": "DATE",
    "t0": "TIME(0)",
    "t3": "TIME(3)",
    "ts0": "TIMESTAMP(0)",
    "ts3": "TIMESTAMP(3)",
    "ts6": "TIMESTAMP(6)",
    "ts9": "TIMESTAMP(9)",
    "ltz3": "TIMESTAMP(3) WITH LOCAL TIME ZONE",
    "ltz6": "TIMESTAMP(6) WITH LOCAL TIME ZONE",
    "ltz9": "TIMESTAMP(9) WITH LOCAL TIME ZONE",
}


def parse(column_type: str) -> tuple[str, list[int]]:
    """Splits a type into its first word and its parameters."""
    return re.split(r"[ (]", column_type)[0], [int(n) for n in re.findall(r"\d+", column_type)]


def binary(data: bytes) -> str:
    return base64.b64encode(data).decode()


def decimal(unscaled: int, scale: int) -> str:
    whole, fraction = divmod(abs(unscaled), 10**scale)
    return "-" * (unscaled < 0) + str(whole) + (f".{fraction:0{scale}}" if scale else "")


def fraction(digits: str, precision: int) -> str:
    return "." + digits[:precision] if precision else ""


def extremes(column_type: str) -> list[Any]:
    """The values at which readers go wrong."""
    kind, size = parse(column_type)
    match kind:
        case "BOOLEAN":
            return [False, True]
        case "TINYINT" | "SMALLINT" | "INT" | "BIGINT":
            limit = 2 ** (INTEGER_BITS[kind] - 1)
            return [-limit, limit - 1, 0, -1, 1]
        case "FLOAT" | "DOUBLE":
            largest, least = ("3.4028235E38", "1.4E-45") if kind == "FLOAT" else ("1.7976931348623157E308", "4.9E-324")
            return ["-Infinity", "Infinity", "0.0", "-0.0", "NaN", largest, "-" + largest, least, "0.1"]
        case "DECIMAL":
            most = 10 ** size[0] - 1
            return [decimal(n, size[1]) for n in (-most, most, 0, -1, 1, 128, -129)]
        case "CHAR":
            return [text.ljust(size[0]) for text in ("", "z", "湖")]
        case "VARCHAR" | "STRING":
            odd = [
                "\x00\x1b[31m\t\r\n\x7f",
                "\"'\\,%_",
                "naïve 湖 🦆",
                "\U0010ffff" * 17,
                "prefix of 16 chars, then more",
            ]
            return ["", " ", "7 bytes", "8 bytes.", *odd]
        case "BINARY":
            return [binary(bytes([byte]) * size[0]) for byte in (0, 0xFF, 0x80, 0x7F)]
        case "VARBINARY" | "BYTES":
            return [binary(data) for data in (b"", b"\xff" * 20, b"\x00", b"\x80\xc3", b"\x7f")]
        case "DATE":
            return ["0001-01-01", "9999-12-31", "1970-01-01", "1969-12-31", "1582-10-10", "2024-02-29"]
        case "TIME":
            return ["00:00:00", "23:59:59" + fraction("999", size[0]), "12:00:00"]
        case "TIMESTAMP":
            last, first = fraction("999999999", size[0]), fraction("000000001"[9 - size[0] :], size[0])
            ends = ["0001-01-01 00:00:00", "9999-12-31 23:59:59" + last]
            return [*ends, "1970-01-01 00:00:00", "1969-12-31 23:59:59" + last, "1900-01-01 12:00:00" + first]
    raise ValueError(column_type)


def ordinary(column_type: str, n: int) -> Any:
    """The nth of a run of unremarkable values, for n within 100,000 of zero."""
    kind, size = parse(column_type)
    digits = f"{n * 123456789 % 10**9:09}"
    match kind:
        case "BOOLEAN":
            return n % 3 == 0
        case "TINYINT" | "SMALLINT" | "INT" | "BIGINT":
            limit = 2 ** (INTEGER_BITS[kind] - 1)
            return (n * (10_000_000_019 if kind == "BIGINT" else 7) + limit) % (2 * limit) - limit
        case "FLOAT" | "DOUBLE":
            return n / 8
        case "DECIMAL":
            return decimal(n * (10 ** max(size[0] - 6, 0) + 1), size[1])
        case "CHAR":
            return f"{n % 10 ** size[0]:0{size[0]}}"
        case "VARCHAR" | "STRING":
            return f"{WORDS[n % len(WORDS)]} {n}"
        case "BINARY":
            return binary((n * 40503 % 256 ** size[0]).to_bytes(size[0]))
        case "VARBINARY" | "BYTES":
            return binary(n.to_bytes(3 + n % 7, signed=True))
        case "DATE":
            return str(date(1970, 1, 1) + timedelta(days=n * 3))
        case "TIME":
            return f"{datetime.min + timedelta(seconds=n * 61 % 86400):%H:%M:%S}" + fraction(digits, size[0])
        case "TIMESTAMP":
            return str(datetime(1970, 1, 1) + timedelta(seconds=n * 86461)) + fraction(digits, size[0])
    raise ValueError(column_type)


def pick(random: Random, column_type: str, spread: int, nulls: float = 0.1, odd: float = 0.0) -> Any:
    """NULL or an extreme with the given chances, or else one of `2 * spread` ordinary values."""
    chance = random.random()
    if chance < nulls:
        return None
    if chance < nulls + odd:
        return random.choice(extremes(column_type))
    return ordinary(column_type, random.randrange(-spread, spread))
