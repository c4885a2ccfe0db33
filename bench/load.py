"""The suites that load lineitem from Parquet."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bench.harness import Harness
from bench.lake import PAIMON, generate
from bench.rows import check_among
from bench.tarn import Process

FLAGS = {
    "append": (),
    "cow": (
        "--key=l_orderkey,l_linenumber",
        "--bucket=4",
        "--table-option=bucket-key=l_orderkey",
        "--table-option=full-compaction.delta-commits=1",
    ),
}
TOTALS = "SELECT count(*), sum(l_extendedprice), sum(length(l_comment)), max(l_shipdate) FROM {}"


@contextmanager
def lineitem(bench: Harness, scale: float) -> Iterator[Path]:
    """Yields a scratch folder that has lineitem.parquet."""
    with tempfile.TemporaryDirectory(dir=bench.work) as scratch:
        generate(scratch, scale, ("lineitem",))
        yield Path(scratch)


def tarn_load(bench: Harness, folder: Path, mode: str, *flags: str) -> Process:
    """Loads into an empty warehouse, and checks some totals against DuckDB's of the source."""
    shutil.rmtree(folder / "tarn", ignore_errors=True)
    tarn = replace(bench.tarn, warehouse=str(folder / "tarn"))
    source = str(folder / "lineitem.parquet")
    done = tarn.call("load", *FLAGS[mode], *flags, f"{mode}.lineitem", source)
    (folder / "empty.db").mkdir(exist_ok=True)
    want, _ = bench.duckdb.run(folder / "empty.db", TOTALS.format("'" + source.replace("'", "''") + "'"))
    check_among(tarn.run(mode, TOTALS.format("lineitem")).rows, want)
    return done


def java_seconds(folder: Path, mode: str) -> float:
    shutil.rmtree(folder / "java", ignore_errors=True)
    start = time.perf_counter()
    subprocess.run([PAIMON, "tpch", folder / "java", folder, mode, "lineitem"], check=True, capture_output=True)
    return time.perf_counter() - start


def live_mib(bench: Harness, database: Path) -> float:
    total, _ = bench.rust.run(database, 'SELECT sum(file_size_in_bytes) FROM "lineitem$files"')
    return int(total[0][0]) / 2**20


def load(bench: Harness) -> None:
    """Loading lineitem from Parquet, beside Java's writer."""
    report = bench.report
    headings = ("Mode", "Tarn s", "Java s", "Ratio", "Tarn MiB", "Java MiB", "Speed target", "Size target")
    with lineitem(bench, bench.lake.scale) as folder:
        report.table("Loading lineitem, whole process", *headings)
        for mode in bench.chosen_modes(FLAGS):
            with report.case(mode):
                ours = min(tarn_load(bench, folder, mode).ms for _ in range(bench.runs)) / 1000
                theirs = min(java_seconds(folder, mode) for _ in range(bench.runs))
                our_mib, their_mib = (live_mib(bench, folder / name / f"{mode}.db") for name in ("tarn", "java"))
                verdicts = report.at_least(theirs / ours, 2), report.under(100 * our_mib / their_mib, 110, "%")
                report.row(mode, ours, theirs, f"{theirs / ours:.2f}x", our_mib, their_mib, *verdicts)


def load10(bench: Harness) -> None:
    """Ten times the rows under --memory 1GiB. It is slow, so it runs only when named."""
    report = bench.report
    with lineitem(bench, bench.lake.scale * 10) as folder:
        report.table("Loading ten times the rows under --memory 1GiB", "Mode", "Seconds", "Peak MiB", "Target")
        for mode in bench.chosen_modes(FLAGS):
            with report.case(mode):
                done = tarn_load(bench, folder, mode, "--memory=1GiB")
                report.row(mode, done.ms / 1000, done.peak_mib, report.under(done.peak_mib, 1024, " MiB"))
