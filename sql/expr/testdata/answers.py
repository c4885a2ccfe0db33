"""Rewrites the answers in duckdb_*.txt. README.md gives the format."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import duckdb

SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


def duckdb_type(kind: str) -> str:
    if "ZONE" in kind:
        return "TIMESTAMPTZ"
    if kind.startswith("ARRAY<"):
        return duckdb_type(kind[6:-1]) + "[]"
    return re.sub(r"ARRAY<(\w+)>", r"\1[]", kind).replace("<", "(").replace(">", ")").replace(":", " ")


def add_column(database: duckdb.DuckDBPyConnection, line: str) -> None:
    name, rest = line.split(" ", 1)
    kind, cells = rest.split(" |", 1)
    database.execute(f"ALTER TABLE t ADD COLUMN {name} {duckdb_type(kind)}")
    text = "?::JSON" if "<" in kind else "?::VARCHAR"
    for row, cell in enumerate(cells[:-1].split("|")):
        database.execute("INSERT INTO t (n) SELECT $1 WHERE $1 NOT IN (SELECT n FROM t)", [row])
        database.execute(f"UPDATE t SET {name} = {text} WHERE n = ?", [None if cell == "NULL" else cell, row])


def answer(database: duckdb.DuckDBPyConnection, source: str) -> str:
    kind = database.execute(f"DESCRIBE SELECT {source} FROM t").fetchall()[0][1]
    if kind.endswith("]") or kind.startswith(("MAP", "STRUCT")):
        rows = database.execute(f"SELECT {source} FROM t ORDER BY n").fetchall()
        cells = [
            "NULL" if row[0] is None else json.dumps(row[0], ensure_ascii=False, separators=(", ", ":")) for row in rows
        ]
    else:
        rows = database.execute(f"SELECT coalesce(({source})::VARCHAR, 'NULL') FROM t ORDER BY n").fetchall()
        cells = [row[0] for row in rows]
    return "= |" + "".join(f"{cell}|" for cell in cells)


def answered(lines: list[str]) -> Iterator[str]:
    database = duckdb.connect(config=SETTINGS)
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        word, _, rest = line.partition(" ")
        if word != "=":
            yield line
        if word == "table":
            database.execute("CREATE OR REPLACE TABLE t (n INT)")
            database.execute("SET TimeZone = ?", [rest])
        elif word == "column":
            add_column(database, rest)
        elif word in (">", "~") and not following.startswith("~"):
            yield answer(database, rest)


if __name__ == "__main__":
    for path in sorted(Path(__file__).parent.glob("duckdb_*.txt")):
        lines = answered(path.read_text(encoding="utf-8").splitlines())
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
