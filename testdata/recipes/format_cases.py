"""Tables in the formats database: ORC and Avro in each encoding and codec that Java writes."""

from random import Random

from .nested_values import Type, array, mapping, multiset, random_value, row
from .steps import WRITE_ONLY, Options, Row, Table, delete
from .storage_cases import COLUMNS, extreme_rows
from .values import decimal, ordinary

ORC: Options = {"file.format": "orc"}
AVRO: Options = {"file.format": "avro"}
ZONED = "TIMESTAMP(6) WITH LOCAL TIME ZONE"


def build() -> None:
    scalars()
    codecs()
    groups()
    nested()
    zones()
    mixed()


def scalars() -> None:
    Table("formats.orc_scalars", COLUMNS, options=ORC).write(extreme_rows()).write(
        extreme_rows()[4:5] * 12, {"file.compression": "none"}
    )
    in_avro = [i for i, name in enumerate(COLUMNS) if name not in ("ts9", "ltz9")]
    columns = {name: of for i, (name, of) in enumerate(COLUMNS.items()) if i in in_avro}
    Table("formats.avro_scalars", columns, options={**AVRO, "avro.codec": "null"}).write(
        [r[i] for i in in_avro] for r in extreme_rows()
    )


def codecs() -> None:
    columns = {"id": "INT NOT NULL", "s": "STRING"}
    for name, options, known in (
        ("orc", ORC, "none zlib snappy lzo lz4 zstd"),
        ("avro", AVRO, "null deflate snappy bzip2 zstd"),
    ):
        table = Table(f"formats.{name}_codecs", columns, options={**options, **WRITE_ONLY})
        for i, codec in enumerate(known.split()):
            rows = ([n, ordinary("STRING", n) * (n % 5 * 20)] for n in range(i * 20, i * 20 + 20))
            table.write(rows, {"file.compression": codec})


def groups() -> None:
    """The same rows, in enough groups and chunks that readers must seek. The integers call for each kind of run."""
    columns: dict[str, Type] = {"id": "INT NOT NULL", "flag": "BOOLEAN", "i8": "TINYINT", "patched": "BIGINT"}
    columns |= {
        "falling": "BIGINT",
        "f64": "DOUBLE",
        "d12": "DECIMAL(12, 3)",
        "d30": "DECIMAL(30, 2)",
        "word": "STRING",
    }
    columns |= {
        "code": "STRING",
        "ts": "TIMESTAMP(6)",
        "r": row(a="INT", b=array("BOOLEAN")),
        "m": mapping("INT", "CHAR(2)"),
    }

    def values(n: int) -> Row:
        scattered = n * 37 % 101
        stored = [
            n % 3 == 0,
            n // 7 % 100 if n < 1500 else scattered,
            scattered - 50 if n % 97 else 2**40 + n,
            -(n * n // 50),
            "NaN" if n == 1000 else n // 100 / 4,
            decimal((scattered - 9) * 10 ** (n % 4) * (1 if n < 2000 else 99_999), 3),
            decimal(-scattered * 10 ** (n % 3 * 12), 2),
            ordinary("STRING", n // 1000 * 5 + n % 5),
            f"c{n * 7 % 2300 * 2:04}",
            ordinary("TIMESTAMP(6)", n // 40 - 20),
            [None if n % 4 == 0 else n % 9, None if n % 5 == 0 else [True, None, False][: n % 4]],
            {str(k): None if k == 1 else "x" * (n % 2) + "y" for k in range(n % 3)},
        ]
        return [n, *(None if i != 2 and i != 3 and (n + i) % 11 == 0 else value for i, value in enumerate(stored))]

    indexed = {**ORC, "orc.row.index.stride": 1000}
    stripes = {"orc.stripe.row.count": 1024, "orc.rows.between.memory.checks": 1}
    variants: dict[str, Options] = {
        "orc_groups": {**indexed, "orc.bloom.filter.columns": "code,word,patched", "orc.bloom.filter.fpp": 0.001},
        "orc_chunks": {**indexed, "orc.compress.size": 200, "orc.buffer.size.enforce": True, "file.compression": "lzo"},
        "orc_stripes": {
            **indexed,
            **stripes,
            "orc.encoding.strategy": "COMPRESSION",
            "orc.compression.strategy": "COMPRESSION",
        },
        "orc_first_version": {**indexed, "orc.write.format": "0.11", "file.compression": "none"},
        "orc_direct": {**indexed, "orc.dictionary.key.threshold": 0, "orc.write.format": "UNSTABLE-PRE-2.0"},
        "orc_no_index": {**ORC, "orc.row.index.stride": 0},
        "avro_blocks": AVRO,
    }
    for name, options in variants.items():
        Table(f"formats.{name}", columns, options=options).write(values(n) for n in range(2300))


def nested() -> None:
    columns: dict[str, Type] = {
        "id": "INT",
        "lists": array(array("DECIMAL(20, 2)")),
        "named": mapping("STRING", row(at="TIMESTAMP(3)", tags=array("STRING"))),
        "dated": mapping("DATE", "BYTES"),
        "counted": multiset("STRING"),
        "deep": row(a=row(b=row(c="FLOAT", d="STRING"), e="BOOLEAN"), f="SMALLINT"),
    }
    random = Random(4)
    rows = [[n, *(random_value(random, of, 9) for of in list(columns.values())[1:])] for n in range(40)]
    for name, options, plain in (("orc", ORC, "none"), ("avro", AVRO, "null")):
        table = Table(f"formats.{name}_nested", columns, options=options).write(rows)
        table.write([*rows[:6], [40, *[None] * 5], [41, [], {}, {}, {}, [None, None]]], {"file.compression": plain})
        table.drop("deep.a.b.c").rename("deep.a.e", "flag").add("deep.a.g", "INT").retype("deep.f", "BIGINT")


def zones() -> None:
    times = ["2024-03-10 01:59:59.999999", "2024-03-10 03:00:00", "2024-11-03 01:30:00", "1988-07-01 12:00:00.5"]
    times += ["1950-01-01 00:00:00.25", "1900-06-01 00:00:00", "1850-06-01 00:00:00"]
    for name, legacy in (("legacy", True), ("instants", False)):
        options = {**ORC, **WRITE_ONLY, "orc.timestamp-ltz.legacy.type": legacy}
        table = Table(f"formats.orc_{name}", {"id": "INT", "wall": "TIMESTAMP(6)", "zoned": ZONED}, options=options)
        for zone in ("Asia/Shanghai", "America/New_York", "GMT+05:30"):
            table.zone(zone).write([i, t, t] for i, t in enumerate(times))
    # Without a plain timestamp, the file does not name its writer's zone.
    alone = Table("formats.orc_unnamed_zone", {"id": "INT", "zoned": ZONED}, options={**ORC, **WRITE_ONLY})
    alone.zone("Asia/Shanghai").write([[1, times[0]]]).write([[2, times[1]]]).zone("UTC")


def mixed() -> None:
    options = {"bucket": 1, **WRITE_ONLY}
    table = Table("formats.mixed", {"k": "INT", "v": "STRING", "zoned": ZONED}, ["k"], options=options)
    for i, name in enumerate(("orc", "avro", "parquet", "orc")):
        rows = [[k, f"{name} {k}", ordinary(ZONED, k + 9000)] for k in range(0, 40, i + 1)]
        table.set("file.format", name).write([*rows, delete([5 * i + 1, None, None])])

    padded = Table("formats.orc_padded_key", {"k": "CHAR(4)", "v": "INT"}, ["k"], options={**ORC, **options})
    padded.write([["a   ", 1], ["b   ", 1]]).write([["b   ", 2], ["c   ", 2]])
