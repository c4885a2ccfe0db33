"""What each release of Java Paimon can write."""

from .storage_cases import CODECS
from .values import INTEGER_BITS, parse

Release = tuple[int, int]

FILE_CODECS = {
    "parquet": CODECS,
    "orc": ["none", "zlib", "snappy", "lzo", "lz4", "zstd"],
    "avro": ["null", "deflate", "snappy", "bzip2", "zstd"],
}

# The first release with a feature, or with an option whose name has these words.
SINCE: dict[Release, list[str]] = {
    (0, 9): ["bitmap", "remove-record-on-delete", "sort-order", "avro zstd", "parquet lz4", "orc lzo"],
    (1, 3): [
        *(
            "bsi",
            "range-bitmap",
            "bitmap64",
            "bucket-function",
            "thin-mode",
            "path-directory",
            "legacy",
            "row-tracking",
        ),
        *("index-file-in-data-file-dir", "remove-record-on-sequence-group", "aggregation.remove", "parquet.writer"),
        *(
            "dynamic",
            "postponed",
            "deep nesting",
            "nested changes",
            "explicit casts",
            "parquet lz4_raw",
            "parquet.enable.dictionary",
        ),
    ],
    (2, 1): ["variant", "primary-key.nullable", "parquet none", "hive", "per.level", "nested-field"],
}


def known_to(release: Release, feature: str) -> bool:
    return not any(word in feature for since, words in SINCE.items() if release < since for word in words)


def indexable(index: str, column_type: str) -> bool:
    kind, size = parse(column_type)
    if kind == "DECIMAL":
        return index in ("bsi", "range-bitmap") and size[0] <= 18
    if kind == "TIMESTAMP":
        return index != "range-bitmap" or size[0] <= 6
    if kind in ("BYTES", "BINARY"):
        return index == "bloom-filter"
    if kind == "BOOLEAN":
        return "bitmap" in index
    return index != "bsi" or kind in ("TINYINT", "SMALLINT", "INT", "DATE", "TIME")  # It fails on the least BIGINT.


def casts(release: Release, old: str, new: str) -> bool:
    """Whether Java converts every value of one type to another."""
    a, b, integers, floats = parse(old)[0], parse(new)[0], [*INTEGER_BITS], ["FLOAT", "DOUBLE"]
    if not known_to(release, "explicit casts"):
        return a in integers and b in [*integers[integers.index(a) :], "DOUBLE"] or [a, b] == floats
    if new == "TIME(0)":  # Java keeps the milliseconds, which then decide comparisons although they are not shown.
        return False
    texts, bytes_ = ["CHAR", "VARCHAR", "STRING"], ["BINARY", "BYTES"]
    groups = [
        ([*integers, "DECIMAL"], [*integers, *floats, "DECIMAL", *texts]),
        (floats, [*integers, *floats, *texts]),
        ([*integers, "BOOLEAN"], [*integers, "BOOLEAN", *texts]),
        (texts, [*texts, *bytes_]),
        (bytes_, bytes_),
        (["TIME"], texts),
        (["DATE"], ["DATE", "TIMESTAMP", *texts]),
        (["TIMESTAMP"], ["DATE", "TIME", "TIMESTAMP", *texts]),
    ]
    return any(a in sources and b in targets for sources, targets in groups)
