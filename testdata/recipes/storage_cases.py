"""Tables in the cases database that vary how values are stored: types, codecs, encodings and indexes."""

from random import Random

from recipes.steps import Options, Row, Table, row_groups
from recipes.values import SCALARS, extremes, ordinary, pick

COLUMNS = {"id": "INT NOT NULL", **SCALARS}
VERSION_2: Options = {"parquet.writer.version": "v2"}
NO_DICTIONARY: Options = {"parquet.enable.dictionary": False}
CODECS = ["none", "snappy", "gzip", "zstd", "lz4", "lz4_raw"]


def build() -> None:
    scalars()
    codecs()
    encodings()
    wide_decimals()
    zoned_times()
    indexes()


def extreme_rows() -> list[Row]:
    columns = [extremes(column_type) for column_type in SCALARS.values()]
    rows = [[i, *(column[i] if i < len(column) else None for column in columns)] for i in range(10)]
    return rows + [[10 + i, *(ordinary(t, n) for t in SCALARS.values())] for i, n in enumerate((-500, 3, 19000))]


def scalars() -> None:
    Table("cases.scalars", COLUMNS).write(extreme_rows())
    merged = Table("cases.scalars_merged", COLUMNS, ["id"], options={"bucket": 1})
    merged.write([12 - row[0], *row[1:]] for row in extreme_rows()).write(extreme_rows()[::2])


def codecs() -> None:
    columns = {"id": "INT NOT NULL", "codec": "STRING", "n": "BIGINT", "s": "STRING"}
    table = Table("cases.codecs", columns, options={"write-only": True})
    for i, codec in enumerate(CODECS):
        rows = [[n, codec, n * n if n % 7 else None, ordinary("STRING", n % 90)] for n in range(i * 200, i * 200 + 200)]
        table.write(rows, {"file.compression": codec, "parquet.page.row.count.limit": 120})

    by_column = {f"parquet.compression#in_{codec}": codec.replace("none", "uncompressed") for codec in CODECS}
    options = {**VERSION_2, **by_column, "parquet.page.row.count.limit": 120}
    table = Table("cases.codecs_by_column", {f"in_{codec}": "STRING" for codec in CODECS}, options=options)
    table.write([ordinary("STRING", n + i) if (n + i) % 9 else None for i in range(len(CODECS))] for n in range(200))

    # Hadoop's LZ4 framing cuts a page into blocks of 256 KiB.
    options = {"file.compression": "lz4", **NO_DICTIONARY}
    Table("cases.lz4_blocks", {"id": "INT", "s": "STRING"}, options=options).write(
        [n, ordinary("STRING", n) * 400] for n in range(120)
    )


def encodings() -> None:
    random = Random(2)

    def row(n: int) -> Row:
        # Few distinct values come first, so that a dictionary starts; then a run of NULLs that fills a page.
        spread, nulls = (2, 0.1) if n < 80 else (1, 1.0) if n < 125 else (300, 0.1)
        return [n, *(pick(random, column_type, spread, nulls) for column_type in SCALARS.values())]

    rows = [row(n) for n in range(280)] + [[280 + r[0], *r[1:]] for r in extreme_rows()]
    small_pages = {"parquet.page.row.count.limit": 40}
    small_dictionary = {**small_pages, "parquet.dictionary.page.size": 200}
    variants: dict[str, Options] = {
        "v1_dictionary": {},
        "v1_plain": {**NO_DICTIONARY, **small_pages},
        "v1_fallback": small_dictionary,
        "v2_dictionary": {**VERSION_2, **small_pages},
        "v2_delta": {**VERSION_2, **NO_DICTIONARY, "parquet.page.row.count.limit": 200},
        "v2_fallback": {**VERSION_2, **small_dictionary},
        "row_groups": row_groups(100),
    }
    for name, options in variants.items():
        Table(f"cases.{name}", COLUMNS, options=options).write(rows)

    floats = {"id": "INT", "f32": "FLOAT", "f64": "DOUBLE"}
    split = Table("cases.byte_stream_split", floats, options={"parquet.enable.bytestreamsplit": True, **NO_DICTIONARY})
    for version in ({}, VERSION_2):
        split.write(([r[0], r[6], r[7]] for r in rows), {**version, **small_pages})

    # The first column's pages end by size, so no two columns share their boundaries.
    options = {"parquet.page.size": 64, "parquet.page.size.row.check.min": 1, **NO_DICTIONARY}
    tiny = Table("cases.tiny_pages", {"s": "STRING", "id": "INT", "i64": "BIGINT", "flag": "BOOLEAN"}, options=options)
    tiny.write([r[14], r[0], r[5], r[1]] for r in rows)

    columns = {"id": "INT", "i64": "BIGINT", "f64": "DOUBLE", "s": "STRING", "d38": "DECIMAL(38, 10)", "d": "DATE"}
    options = {"parquet.bloom.filter.enabled": True, **NO_DICTIONARY, **row_groups(100)}
    options |= {f"parquet.bloom.filter.expected.ndv#{column}": 100 for column in columns}
    Table("cases.parquet_bloom", columns, options=options).write(
        [n, *(ordinary(t, n * 7 % 300 * 2) for t in list(columns.values())[1:])] for n in range(300)
    )


def wide_decimals() -> None:
    columns = {"id": "INT", "d9": "DECIMAL(9, 4)", "d18": "DECIMAL(18, 4)", "d30": "DECIMAL(30, 4)"}
    table = Table("cases.decimals", columns)
    for start, options in ((0, {}), (20, NO_DICTIONARY)):
        table.write(([start + n, *[["2", "-2", "2", None, "0.0001"][n % 5]] * 3] for n in range(20)), options)


def zoned_times() -> None:
    columns = {"id": "INT", "zoned": "TIMESTAMP(6) WITH LOCAL TIME ZONE", "wall": "TIMESTAMP(6)"}
    # Around midnight in Asia/Shanghai, then in UTC.
    times = [f"2024-03-01 {t}" for t in ("15:59:59.999999", "16:00:00", "16:00:00.000001", "23:59:59.999999")]
    times += ["2024-03-02 00:00:00", "2024-03-02 00:00:00.000001", "2024-03-02 15:59:59.999999", "2024-03-02 16:00:00"]
    Table("cases.midnight", columns, options=row_groups(4)).write([i, t, t] for i, t in enumerate(times))

    table = Table("cases.time_units", {"id": "INT", "ts": "TIMESTAMP(6)"})
    table.write([[1, "2024-03-01 10:00:00.123456"], [2, "1969-12-31 23:59:59.999999"], [3, "2024-03-01 10:00:00.124"]])
    table.retype("ts", "TIMESTAMP(3)").write([[4, "2024-03-01 10:00:00.123"]])


def indexes() -> None:
    types = {"i": "INT", "l": "BIGINT", "s": "STRING", "f": "DOUBLE", "m": "DECIMAL(9, 2)", "d": "DATE"}
    types |= {"ts": "TIMESTAMP(6)", "b": "BOOLEAN", "nothing": "INT"}
    indexed = {
        "bloom-filter": "i,l,s,f,d,ts,nothing",
        "bitmap": "i,l,s,f,d,ts,b,nothing",
        "bsi": "i,l,m,d,ts,nothing",
        "range-bitmap": "i,l,s,f,m,d,ts,b,nothing",
    }
    random = Random(3)
    rows = [[n, *(pick(random, t, 12) for t in list(types.values())[:-1]), None] for n in range(120)]
    for kind, columns in indexed.items():
        options: dict[str, object] = {f"file-index.{kind}.columns": columns}
        if kind == "bloom-filter":
            options |= {f"file-index.{kind}.{column}.items": 100 for column in columns.split(",")}
        table = Table(f"cases.index_{kind.replace('-', '_')}", {"id": "INT", **types}, options=options)
        table.write(rows[:40], {"file-index.in-manifest-threshold": "1 mb"})
        table.write(rows[40:80], {"file-index.in-manifest-threshold": "1 b"})
        if kind == "bitmap":
            table.write(rows[80:], {f"file-index.bitmap.{column}.version": 1 for column in columns.split(",")})
