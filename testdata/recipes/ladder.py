"""The ladder database, for tests that count what pruning skips. README.md gives the layout."""

from datetime import datetime, timedelta

from recipes.steps import DELETION_VECTORS, LATEST_ONLY, WRITE_ONLY, Change, Options, Row, Table, delete, row_groups

ROWS, PARTITION_ROWS = 20_000, 5_000
COLUMNS = {"dt": "STRING", "id": "BIGINT", "line": "INT", "ts": "TIMESTAMP(3)", "score": "INT", "code": "STRING"}
PARTITIONS = [range(start, start + PARTITION_ROWS) for start in range(0, ROWS, PARTITION_ROWS)]
BLOOM: Options = {
    "file-index.bloom-filter.columns": "code",
    "file-index.bloom-filter.code.items": 700,
    "file-index.bloom-filter.code.fpp": 0.01,
}
EMBEDDED: Options = {"file-index.in-manifest-threshold": "4 kb"}
BUCKETED: Options = {"bucket": 8, "bucket-key": "id", **row_groups(300), **BLOOM, **LATEST_ONLY}


def row(n: int) -> Row:
    at = datetime(2025, 1, 1) + timedelta(days=n // PARTITION_ROWS, seconds=n % PARTITION_ROWS // 4 * 60)
    return [f"{at:%Y%m%d}", n // 4, n % 4 + 1, str(at), n * 37 % 100, f"c{n * 7919 % ROWS:05}"]


def stale(n: int) -> Row:
    return [*row(n)[:4], 1000, f"old{n:05}"]


def ghost(n: int) -> Row:
    return [*row(n)[:2], 9, row(n)[3], -1000, f"gone{n:05}"]


def first_version(numbers: range) -> list[Change]:
    return [*(stale(n) if n % 20 == 7 else row(n) for n in numbers), *(ghost(n) for n in numbers if n % 200 == 0)]


def corrections(numbers: range) -> list[Change]:
    return [row(n) for n in numbers if n % 20 == 7] + [delete(ghost(n)) for n in numbers if n % 200 == 0]


def head_rows() -> list[Row]:
    return [[n, n // 5] for n in range(ROWS // 4)]


def build() -> None:
    key = ["dt", "id", "line"]
    append = Table("ladder.append", COLUMNS, partition=["dt"], options={**BUCKETED, **EMBEDDED})
    cow = Table("ladder.cow", COLUMNS, key, ["dt"], {**BUCKETED, **EMBEDDED})
    mow = Table("ladder.mow", COLUMNS, key, ["dt"], {**BUCKETED, **EMBEDDED, **DELETION_VECTORS})
    mor = Table("ladder.mor", COLUMNS, key, ["dt"], BUCKETED)
    for numbers in PARTITIONS:
        append.write(map(row, numbers))
        cow.write(map(row, numbers)).compact()
        mow.write(first_version(numbers))
        mor.write(first_version(numbers)).compact()
    for numbers in PARTITIONS:
        mow.write(corrections(numbers))
        mor.write(corrections(numbers))

    single = Table("ladder.mor1", COLUMNS, ["id", "line"], options={"bucket": 1, **row_groups(5000), **LATEST_ONLY})
    single.write(first_version(range(ROWS))).compact()
    single.write(corrections(range(ROWS))[0::2], WRITE_ONLY).write(corrections(range(ROWS))[1::2])

    heads = Table("ladder.heads", {"id": "BIGINT", "owner": "INT"}, ["id"], options={"bucket": 8, **LATEST_ONLY})
    heads.write(head_rows()).compact()
