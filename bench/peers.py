"""DuckDB and paimon-rust, each in a warm process of its own.

They are imported only there: a child's peak memory counts its parent's, so the parent must stay small.
"""

import os
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from bench.rows import Rows

MEMORY_CAP = 12 << 30

# Runs SQL to completion, and returns Arrow batches.
Engine = Callable[[str], list[Any]]


@cache
def paimon_rust(database: Path) -> Engine:
    from pypaimon_rust.datafusion import SQLContext

    context = SQLContext()
    context.register_catalog("lake", {"warehouse": str(database.parent)}, default_database=database.stem)
    context.set_current_catalog("lake")
    context.set_current_database(database.stem)
    return lambda sql: list(context.sql(sql))


def duckdb_over(database: Path, loaded: bool) -> Engine:
    """Reads the live files, which give the right rows only where nothing needs merging."""
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": os.environ["BENCH_THREADS"]})
    connection.execute("SET enable_progress_bar = false")
    # As in Doris, NULL comes first, is what dividing by zero gives, and makes a concatenation NULL.
    connection.execute("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")
    connection.execute("SET ieee_floating_point_ops = false; SET error_on_division_by_zero = false")
    connection.execute("CREATE MACRO concat(a, b) AS a || b, (a, b, c) AS a || b || c")
    for table in database.iterdir():
        paths = {path.name: str(path) for path in table.rglob("*.parquet")}
        live = rows_of(paimon_rust(database)(f'SELECT file_path FROM "{table.name}$files"'))
        files = connection.read_parquet([paths[Path(path).name] for (path,) in live])
        rows = files.select(*(name for name in files.columns if not name.startswith("_")))  # Without Paimon's own.
        if loaded:
            rows.to_table(table.name)
        else:
            rows.create_view(table.name)
    return lambda sql: list(connection.sql(sql.replace("`", '"')).to_arrow_table().to_batches())


ENGINES: dict[str, Callable[[Path], Engine]] = {
    "DuckDB": cache(partial(duckdb_over, loaded=False)),
    "DuckDB in memory": cache(partial(duckdb_over, loaded=True)),
    "paimon-rust": paimon_rust,
}


def describe(file: Path) -> dict[str, str]:
    import duckdb

    rows = duckdb.read_parquet(str(file))
    return {name: str(kind).replace("VARCHAR", "STRING") for name, kind in zip(rows.columns, rows.types, strict=True)}


def parquet_columns(file: Path) -> dict[str, str]:
    """A file's column names and their Paimon types."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(describe, file).result()


def rows_of(batches: list[Any]) -> Rows:
    return [row for batch in batches for row in zip(*(column.to_pylist() for column in batch.columns), strict=True)]


def start(threads: int) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    os.environ["BENCH_THREADS"] = os.environ["TOKIO_WORKER_THREADS"] = str(threads)


def timed(name: str, database: Path, sql: str) -> tuple[Rows, float]:
    engine = ENGINES[name](database)
    begin = time.perf_counter()
    batches = engine(sql)
    elapsed = time.perf_counter() - begin
    return rows_of(batches), elapsed * 1000


class Peer:
    def __init__(self, name: str, threads: int) -> None:
        self.name = name
        self._process = ProcessPoolExecutor(1, get_context("spawn"), start, (threads,))

    def run(self, database: Path, sql: str) -> tuple[Rows, float]:
        """Returns the rows, and the milliseconds that they took."""
        return self._process.submit(timed, self.name, database, sql).result()
