"""The suites that compact tables, once and as a watcher."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bench.harness import Harness
from bench.lake import PAIMON, ROOT, Lake
from bench.load import TOTALS, live_mib
from bench.rows import check_among
from bench.tarn import Process, Tarn, TarnError

SPEED_TARGETS = {"mor": 2, "mor1": 2.5}
LIMIT_MIB = 512
WIDE_COLUMNS = 200
WATCHED_TABLES = 100
IDLE_SECONDS = 30


@contextmanager
def scratch(bench: Harness) -> Iterator[Tarn]:
    """Yields a Tarn whose warehouse is a new folder."""
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        yield replace(bench.tarn, warehouse=folder)


def fresh_copy(lake: Lake, mode: str, tarn: Tarn) -> Path:
    """Copies lineitem into a scratch warehouse, and returns its database."""
    database = Path(tarn.warehouse) / f"{mode}.db"
    shutil.rmtree(database, ignore_errors=True)
    shutil.copytree(lake.database(mode) / "lineitem", database / "lineitem")
    os.sync()  # The copy must not be written out on the compactor's time.
    return database


def compact_fully(tarn: Tarn, database: str, *flags: str) -> Process:
    """Compacts lineitem, and checks that $ro then has the totals that the table had."""
    before = tarn.run(database, TOTALS.format("lineitem")).rows
    done = tarn.call("compact", f"{database}.lineitem", "--full", *flags)
    check_among(tarn.run(database, TOTALS.format("`lineitem$ro`")).rows, before)
    return done


def java_seconds(tarn: Tarn, mode: str) -> float:
    command = [str(PAIMON), "time-compact", tarn.warehouse, f"{mode}.lineitem"]
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    return float(json.loads(done.stdout.splitlines()[-1])["ms"]) / 1000


def race(bench: Harness, tarn: Tarn, mode: str) -> None:
    ours, theirs = [], []
    for _ in range(bench.runs):
        database = fresh_copy(bench.lake, mode, tarn)
        ours.append(compact_fully(tarn, mode))
    bench.checked(tarn, mode, bench.lake_queries["scan4"])
    our_mib = live_mib(bench, database)
    with scratch(bench) as other:  # The peer that lists files remembers a warehouse.
        for _ in range(bench.runs):
            database = fresh_copy(bench.lake, mode, other)
            theirs.append(java_seconds(other, mode))
        share = 100 * our_mib / live_mib(bench, database)
    report, seconds, peak = bench.report, min(run.ms for run in ours) / 1000, max(run.peak_mib for run in ours)
    ratio = min(theirs) / seconds
    verdicts = report.at_least(ratio, SPEED_TARGETS[mode]), report.under(share, 110, "%")
    figures = seconds, min(theirs), f"{ratio:.2f}x", f"{share:.1f}%", peak
    report.row(mode, *figures, *verdicts, report.under(peak, 256, " MiB"))


def limited(bench: Harness, name: str, tarn: Tarn, database: str) -> None:
    done = compact_fully(tarn, database, f"--memory={LIMIT_MIB}MiB")
    bench.report.row(name, done.ms / 1000, done.peak_mib, bench.report.under(done.peak_mib, LIMIT_MIB, " MiB"))


def limited_table(bench: Harness) -> None:
    bench.report.table(f"Full compaction under --memory {LIMIT_MIB}MiB", "Table", "Seconds", "Peak MiB", "Target")


def load_wide(bench: Harness, tarn: Tarn) -> None:
    """Writes an eighth of lineitem with its columns repeated, and four rounds of 5% upserts."""
    bench.lake.database("cow")
    names = [str(row[0]) for row in bench.tarn.run("cow", "DESCRIBE lineitem").rows]
    columns = ", ".join(names + [f"{names[i % len(names)]} AS c{i}" for i in range(len(names), WIDE_COLUMNS)])
    file = f"{tarn.warehouse}/rows.parquet"
    definition = ["--key=l_orderkey,l_linenumber", "--bucket=1", "--table-option=write-only=true"]
    for where in ("TRUE", *(f"l_partkey % 20 = {i}" for i in range(4))):
        sql = f"SELECT {columns} FROM lineitem WHERE l_orderkey % 8 = 0 AND {where}"
        bench.tarn.call("sql", "-d", "cow", "-o", file, sql)
        tarn.call("load", *definition, "wide.lineitem", file)


def compact(bench: Harness) -> None:
    """Full compaction of lineitem beside Java's, and of 200 columns under a memory limit."""
    report = bench.report
    headings = ("Tarn s", "Java s", "Ratio", "Size", "Peak MiB", "Speed target", "Size target", "Memory target")
    report.table("Full compaction of lineitem", "Mode", *headings)
    for mode in bench.chosen_modes(SPEED_TARGETS):
        with scratch(bench) as tarn, report.case(mode):
            race(bench, tarn, mode)
    limited_table(bench)
    with scratch(bench) as tarn, report.case(name := f"{WIDE_COLUMNS} columns"):
        load_wide(bench, tarn)
        limited(bench, name, tarn, "wide")


def compact10(bench: Harness) -> None:
    """Ten times the rows under --memory 512MiB. Building that lake is slow, so this runs only when named."""
    scale = bench.lake.scale * 10
    limited_table(bench)
    with scratch(bench) as tarn, bench.report.case(name := f"mor at scale {scale:g}"):
        fresh_copy(Lake(bench.work / f"lineitem-{scale:g}", scale, ("lineitem",)), "mor", tarn)
        limited(bench, name, tarn, "mor")


def watch(bench: Harness) -> None:
    """Resident memory of tarn compact --watch, once it has compacted 100 tables and is idle."""
    report = bench.report
    report.table(f"Idle over {WATCHED_TABLES} tables", "Compacted", "Resident MiB", "Target")
    source = ROOT / "testdata" / "warehouse" / "shop.db" / "orders"
    with scratch(bench) as tarn, tempfile.TemporaryFile("w+") as log, report.case("watch"):
        for i in range(WATCHED_TABLES):
            shutil.copytree(source, Path(tarn.warehouse) / "shop.db" / f"orders{i}")
        flags = ["--assume-write-only", "--table-option=num-sorted-run.compaction-trigger=2", "--log-format=json"]
        with subprocess.Popen([tarn.binary, "compact", "-w", tarn.warehouse, "--watch", *flags], stderr=log) as process:
            try:
                time.sleep(IDLE_SECONDS)
                mib = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) / 1024
            finally:
                process.terminate()
        log.seek(0)
        compacted = sum('"msg":"compacted"' in line for line in log)
        if process.returncode or compacted != WATCHED_TABLES:
            raise TarnError(f"exit status {process.returncode} after {compacted} compactions")
        report.row(compacted, mib, report.under(mib, 64, " MiB"))
