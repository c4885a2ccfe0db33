"""Rewrites the answers in duckdb_*.txt. README.md gives the format."""

from collections.abc import Iterator
from pathlib import Path

import duckdb

SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


def add_column(database: duckdb.DuckDBPyConnection, line: str) -> None:
    name, rest = line.split(" ", 1)
    kind, cells = rest.split(" |", 1)
    database.execute(f"ALTER TABLE t ADD COLUMN {name} {'TIMESTAMPTZ' if 'ZONE' in kind else kind}")
    for row, cell in enumerate(cells[:-1].split("|")):
        database.execute("INSERT INTO t (n) SELECT $1 WHERE $1 NOT IN (SELECT n FROM t)", [row])
        database.execute(f"UPDATE t SET {name} = ?::VARCHAR WHERE n = ?", [None if cell == "NULL" else cell, row])


def answer(database: duckdb.DuckDBPyConnection, source: str) -> str:
    rows = database.execute(f"SELECT coalesce(({source})::VARCHAR, 'NULL') FROM t ORDER BY n").fetchall()
    return "= |" + "".join(f"{row[0]}|" for row in rows)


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
