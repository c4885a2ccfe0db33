#!/usr/bin/env python3
"""Has Java Paimon write the tables that warehouse/ lacks, and puts what it reads from all in answers.jsonl.gz."""

import gzip
import hashlib
import io
import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from recipes import fold_cases, format_cases, ladder, merge_cases, nested_cases, schema_cases, shop, storage_cases

HERE = Path(__file__).resolve().parent
PAIMON = HERE / "java" / "paimon"
WAREHOUSE = HERE / "warehouse"
SMALL_ROWS = 200


def is_missing(step: str) -> bool:
    database, table = json.loads(step)["table"].split("$")[0].split(".")
    return not (WAREHOUSE / f"{database}.db" / table).exists()


def build() -> None:
    with redirect_stdout(io.StringIO()) as steps:
        for recipe in (shop, storage_cases, merge_cases, fold_cases, schema_cases, nested_cases, format_cases, ladder):
            recipe.build()
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        file.write("\n".join(filter(is_missing, steps.getvalue().splitlines())))
        file.flush()
        subprocess.run([PAIMON, "build", WAREHOUSE, file.name], check=True)


def digest(rows: list[list[Any]]) -> str:
    """SHA-256 of the sorted rows as compact JSON lines."""
    lines = sorted(json.dumps(row, ensure_ascii=False, separators=(",", ":")).encode() for row in rows)
    return hashlib.sha256(b"".join(line + b"\n" for line in lines)).hexdigest()


def needs_rows(answer: dict[str, Any]) -> bool:
    """Whether the digest will not do: floats have several spellings, and the SQL cases read the latest rows."""
    floats = any(column["type"] in ("FLOAT", "DOUBLE") for column in answer["columns"])
    latest = not answer["version"] and not answer["table"].endswith("$ro")
    return floats or len(answer["rows"]) <= SMALL_ROWS or (latest and not answer["table"].startswith("ladder."))


def answers() -> Iterator[str]:
    output = subprocess.run([PAIMON, "answers", WAREHOUSE], check=True, stdout=subprocess.PIPE).stdout
    kept = set()
    for answer in map(json.loads, output.splitlines()):
        answer |= {"count": len(answer["rows"]), "digest": digest(answer["rows"])}
        if needs_rows(answer) and answer["digest"] not in kept:
            kept.add(answer["digest"])
        else:
            del answer["rows"]
        yield json.dumps(answer, ensure_ascii=False, separators=(",", ":")) + "\n"


if __name__ == "__main__":
    build()
    (HERE / "answers.jsonl.gz").write_bytes(gzip.compress("".join(answers()).encode(), mtime=0))
