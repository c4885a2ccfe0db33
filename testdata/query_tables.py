"""The tables of queries.py, as statements that fill them in Tarn and in DuckDB."""

import random
import re

# Kinds of value. BIG and WIDE would overflow, so they are not added. Doubles are quarters, whose sums are exact.
INT, BIG, DEC, WIDE, DOUBLE = "INT", "BIGINT", "DECIMAL(12, 2)", "DECIMAL(38, 4)", "DOUBLE"
TEXT, DATE, TIME = "STRING", "DATE", "TIMESTAMP(3)"
COLUMNS = {"id": INT, "k": INT, "g": INT, "v": BIG, "d": DEC, "w": WIDE, "f": DOUBLE, "s": TEXT, "dt": DATE, "ts": TIME}
USUAL = {
    INT: ["0", "1", "2", "3", "4", "5"],
    BIG: ["0", "1", "2", "3", "4294967296"],
    DEC: ["0", "1", "2", "2.5", "-0.01", "19.99"],
    WIDE: ["0", "1", "2.5", "-0.0001"],
    DOUBLE: ["0", "1", "2.5", "-0.25", "3"],
    TEXT: ["a", "A", "ab", "é", "日本語", "a long text that is not inlined"],
    DATE: ["2024-02-28", "2024-02-29", "2024-03-01", "2023-12-31"],
    TIME: ["2024-02-29 00:00:00", "2024-02-29 00:00:00.001", "2024-02-28 23:59:59.999", "2024-03-01 12:00:00"],
}
EXTREME = {
    INT: ["-1", "2147483647", "-2147483648"],
    BIG: ["9223372036854775807", "-9223372036854775808", "9223372036854775806"],
    DEC: ["9999999999.99", "-9999999999.99"],
    WIDE: ["9" * 34 + ".9999", "-" + "9" * 34 + ".9999", "18446744073709551616"],
    DOUBLE: ["NaN", "Infinity", "-Infinity", "-0.0"],
    TEXT: ["", "a ", "🙂", "～", "a long text that is not inlined either"],
    DATE: ["1000-01-01", "9998-12-31", "1969-12-31"],
    TIME: ["1000-01-01 00:00:00", "9998-12-31 23:59:59.999", "1969-12-31 23:59:59.999"],
}

MERGED = "'write-only' = 'true'"
# The primary key, and the rest of the definition. In every table, id and k together tell rows apart.
SMALL = {
    "plain": ("", ""),
    "hashed": ("", "WITH ('bucket' = '3', 'bucket-key' = 'id')"),
    "marked": ("id", "WITH ('bucket' = '3', 'deletion-vectors.enabled' = 'true')"),
    "merged": ("id", f"WITH ('bucket' = '3', {MERGED})"),
    "pairs": ("id, k", f"WITH ('bucket' = '3', 'bucket-key' = 'id', {MERGED})"),
    "parted": ("id, k", "PARTITIONED BY (k) WITH ('bucket' = '2', 'full-compaction.delta-commits' = '1')"),
    "named": ("s, id", f"WITH ('bucket' = '1', {MERGED})"),
}
LARGE = {"facts": ("", ""), "lines": ("id, k", f"WITH ('bucket' = '3', 'bucket-key' = 'id', {MERGED})")}
EMPTY = "nothing"
LARGE_ROWS = 17000  # Enough for the optimiser to group early of its own accord.


def dialects(tarn: str, duckdb: str) -> str:
    """Returns text that has two spellings, of which `spelled` picks one."""
    return f"«{spelled(tarn, 1)}¦{spelled(duckdb, 2)}»"


def spelled(text: str, dialect: int) -> str:
    return re.sub("«(.*?)¦(.*?)»", lambda both: both[dialect], text)


def cast(value: str, kind: str) -> str:
    # DuckDB does not widen the sum of two INTs.
    return f"CAST({value} AS {dialects(kind, {INT: BIG, TIME: 'TIMESTAMP'}.get(kind, kind))})"


def some_text(chance: random.Random, kind: str) -> str:
    return chance.choice((EXTREME if chance.random() < 0.15 else USUAL)[kind])


def create(name: str, key: str, rest: str) -> str:
    columns = ", ".join(f"{column} {kind}" for column, kind in COLUMNS.items())
    keyed = f", PRIMARY KEY ({key}) NOT ENFORCED" if key else ""
    own = columns.replace(" INT", " BIGINT").replace(TIME, "TIMESTAMP")
    return f"CREATE TABLE {name} " + dialects(f"({columns}{keyed}) {rest}", f"({own})")


def insert(name: str, key: str, rows: str) -> list[str]:
    replaced = f"DELETE FROM {name} WHERE ({key}) IN (SELECT ({key}) FROM ({rows}) r({', '.join(COLUMNS)}))"
    return [dialects("", replaced)] * bool(key) + [f"INSERT INTO {name} {rows}"]


def small_table(chance: random.Random, name: str, key: str) -> list[str]:
    required, statements = key.split(", "), []
    owners: dict[tuple[str | None, str | None], str | None] = {}
    for _ in range(3):
        rows = {}
        for _ in range(6):
            row = {
                column: None if column not in required and chance.random() < 0.15 else some_text(chance, kind)
                for column, kind in COLUMNS.items()
            }
            if row["id"] and chance.random() < 0.3:
                row["id"] = str(chance.randrange(6, 12))
            identity = row["id"], row["k"]
            if any(identity) and (identity not in owners or key and owners[identity] == row["s"]):
                owners[identity] = row["s"]
                values = [cast("NULL" if text is None else f"'{text}'", COLUMNS[c]) for c, text in row.items()]
                rows[tuple(row[column] for column in required) if key else identity] = f"({', '.join(values)})"
        statements += insert(name, key, "VALUES " + ", ".join(rows.values())) if rows else []
    return statements + [f"DELETE FROM {name} WHERE id = {chance.randrange(12)}"] * bool(key)


def large_table(name: str, key: str) -> list[str]:
    def numbered(count: int, n: str, salt: int) -> str:
        numbers = dialects(f"(SELECT 1) one LATERAL VIEW explode_numbers({count}) r AS i", f"range({count}) r(i)")
        values = ["n " + dialects("DIV", "//") + " 4", "n % 4", f"nullif((n + {salt}) % 7, 6)"]
        for step, kind in enumerate(list(COLUMNS.values())[3:]):
            texts = USUAL[kind] + EXTREME[kind] * (kind != DOUBLE)
            whens = " ".join(f"WHEN {i} THEN '{text}'" for i, text in enumerate(texts))
            other = "ELSE CAST(n * 7919 % 5003 AS STRING)" if kind not in (DATE, TIME) else ""
            chosen = f"CASE (n + {salt}) % {23 + 2 * step} % 19 {whens} WHEN 18 THEN NULL {other} END"
            values.append(cast(chosen, kind))
        return f"SELECT {', '.join(values)} FROM (SELECT {n} AS n FROM {numbers}) numbers"

    later = numbered(1000, "i * 17" if key else f"i + {LARGE_ROWS}", 5)
    return insert(name, key, numbered(LARGE_ROWS, "i", 0)) + insert(name, key, later)


def script(seed: int) -> str:
    chance, statements = random.Random(seed), [create(EMPTY, "id", "WITH ('bucket' = '3')")]
    for name, (key, rest) in (SMALL | LARGE).items():
        statements += [
            create(name, key, rest),
            *(large_table(name, key) if name in LARGE else small_table(chance, name, key)),
        ]
    return ";".join(statements)
