#!/usr/bin/env python3
"""Fills in the answers of sql/*.txt, by running each case in DuckDB on the rows that Java read."""

import gzip
import json
import math
import re
from decimal import Decimal
from typing import Any

import duckdb

from recipes import ladder
from regenerate import HERE, digest

DUCKDB_SPELLING = "-- DuckDB: "
ZONED = "WITH LOCAL TIME ZONE"


def duckdb_type(paimon_type: str) -> str:
    return "TIMESTAMPTZ" if paimon_type.endswith(ZONED) else re.sub(r"^(TIMESTAMP|TIME)\(\d\)", r"\1", paimon_type)


def load(connection: duckdb.DuckDBPyConnection, answer: dict[str, Any], rows: list[list[Any]]) -> None:
    database, table = answer["table"].split(".")
    columns = [f'unnest(?::TEXT[])::{duckdb_type(c["type"])} AS "{c["name"]}"' for c in answer["columns"]]
    values = [[None if row[i] is None else str(row[i]) for row in rows] for i in range(len(columns))]
    connection.execute(f"CREATE SCHEMA IF NOT EXISTS {database}")
    connection.execute(f'CREATE TABLE {database}."{table}" AS SELECT {", ".join(columns)}', values)


def connect(cases: str) -> duckdb.DuckDBPyConnection:
    """Returns a database with the latest rows of each table that the cases mention."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET TimeZone = 'UTC'; SET default_null_order = 'NULLS_FIRST_ON_ASC_LAST_ON_DESC'")
    answers = [json.loads(line) for line in gzip.decompress((HERE / "answers.jsonl.gz").read_bytes()).splitlines()]
    known = {answer["digest"]: answer["rows"] for answer in answers if "rows" in answer}
    # Java's answers for the ladder are only digests, which the recipe's rows must match.
    lines = [[*row[:3], row[3] + ".000", *row[4:]] for row in map(ladder.row, range(ladder.ROWS))]
    known |= {digest(rows): rows for rows in (lines, ladder.head_rows())}
    mentioned = set(re.findall(r"\w+\.[\w$]+", cases))
    for answer in answers:
        if not answer["version"] and answer["table"] in mentioned:
            load(connection, answer, known[answer["digest"]])
    return connection


def spell(value: object) -> object:
    """Returns a value as `tarn sql --format json` has it."""
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if value is None or isinstance(value, int | float | str):
        return value
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def answer_case(connection: duckdb.DuckDBPyConnection, case: str) -> str:
    question, _, old_answer = case.partition("\n----")
    lines = [line for line in question.splitlines() if not line.startswith("#")]
    own = [line.removeprefix(DUCKDB_SPELLING) for line in lines if line.startswith(DUCKDB_SPELLING)]
    sql = "\n".join(own or lines).replace("`", '"').replace("SET time_zone", "SET TimeZone")
    rows = connection.execute("SET TimeZone = 'UTC';" + sql).fetchall()
    texts = [json.dumps([spell(value) for value in row], ensure_ascii=False, separators=(",", ":")) for row in rows]
    if old_answer.startswith(" ordered"):
        return "\n".join([question, "---- ordered", *texts])
    return "\n".join([question, "----", *sorted(texts)])


def main() -> None:
    files = {path: path.read_text(encoding="utf-8-sig") for path in sorted((HERE / "sql").glob("*.txt"))}
    connection = connect("".join(files.values()))
    for path, text in files.items():
        cases = [answer_case(connection, case) for case in re.split(r"\n{2,}", text.strip())]
        path.write_text("\n\n".join(cases) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
