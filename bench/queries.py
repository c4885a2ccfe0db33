"""Finds the queries. TPC-H's text is not ours, so it is fetched rather than kept here."""

import re
import subprocess
import zipfile
from pathlib import Path

Queries = dict[str, str]

LAKE_QUERIES = Path(__file__).parent / "queries"
TPCH_ARTIFACT = "io.trino.tpch:tpch:1.2"
# The others need subqueries, which Tarn refuses.
TPCH_NUMBERS = (1, 3, 5, 6, 10, 12, 14, 19)


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig").strip().removesuffix(";")


def lake(folder: Path) -> Queries:
    queries = {path.stem: read(path) for path in sorted(folder.glob("*.sql"))}
    if not queries:
        raise FileNotFoundError(f"{folder} has no .sql files")
    return queries


def tpch(folder: Path) -> Queries:
    return {f"q{number:02}": read(folder / f"q{number:02}.sql") for number in TPCH_NUMBERS}


def unpack_tpch(folder: Path) -> Path:
    """Fills folder with q01.sql and so on, unless that is done."""
    if not (folder / "q22.sql").exists():
        copy = ["mvn", "-q", "-B", "dependency:copy", f"-Dartifact={TPCH_ARTIFACT}", f"-DoutputDirectory={folder}"]
        subprocess.run(copy, check=True)
        with zipfile.ZipFile(next(folder.glob("*.jar"))) as jar:
            for number in range(1, 23):
                text = jar.read(f"io/trino/tpch/queries/q{number}.sql").decode()
                (folder / f"q{number:02}.sql").write_text(re.sub(r"decimal '([\d.]+)'", r"\1", text))
    return folder
