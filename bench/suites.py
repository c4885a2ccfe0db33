"""The suites, and the targets that they are held to."""

import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import replace

from bench.compact import compact, compact10, watch
from bench.harness import Harness
from bench.lake import Lake, go_build
from bench.load import load, load10
from bench.races import MODES, formats, lake, repeated, spill10, tpcds, tpch
from bench.serve import serve

S3_DELAY_MS = 20


def answers(bench: Harness) -> None:
    """Every query gives DuckDB's rows in every mode, locally and from S3."""
    modes = bench.chosen_modes(MODES)
    bench.report.table("Rows equal to DuckDB's", "Query", "Rows", "Modes")
    with bench.over_s3(0) as remote:
        for name, sql in bench.chosen(bench.tpch_queries() | bench.lake_queries):
            for place, tarn in (("local", bench.tarn), ("S3", remote)):
                with bench.report.case(f"{name}, {place}"):
                    runs = [bench.checked(tarn, mode, sql) for mode in modes]
                    bench.report.row(f"{name}, {place}", len(runs[0].rows) if runs else 0, " ".join(modes))


def threads(bench: Harness) -> None:
    """Two threads against one, on a single bucket."""
    bench.report.table("One bucket (mor1)", "Query", "1 thread ms", "2 threads ms", "Ratio", "Target")
    for name, sql in bench.chosen(bench.lake_queries, "scan4"):
        with bench.report.case(name):
            one, two = (bench.best(replace(bench.tarn, threads=n), "mor1", sql).ms for n in (1, 2))
            bench.report.row(name, one, two, f"{one / two:.2f}x", bench.report.at_least(one / two, 1.6))


def peak_mib(bench: Harness) -> float:
    return max(bench.checked(bench.tarn, "mor", bench.lake_queries["scan4"]).peak_mib for _ in range(bench.runs))


def memory(bench: Harness) -> None:
    """Peak memory of scan4 on mor."""
    bench.report.table("Peak memory on mor", "Query", "MiB", "Target")
    with bench.report.case("scan4"):
        peak = peak_mib(bench)
        bench.report.row("scan4", peak, bench.report.under(peak, 256, " MiB"))


def memory10(bench: Harness) -> None:
    """The same at ten times the rows. Building that lake is slow, so this runs only when named."""
    scale = bench.lake.scale * 10
    large = Lake(bench.work / f"lineitem-{scale:g}", scale, ("lineitem",))
    bench.report.table("Peak memory of scan4 on mor, by size", "Scale", "MiB", "Stored rows", "Bitmaps MiB")
    for sized in (bench, replace(bench, lake=large, tarn=replace(bench.tarn, warehouse=str(large.path)))):
        with bench.report.case(f"{sized.lake.scale:g}"):
            stored = lineitem_total(sized, "mor", "record_count")
            bench.report.row(f"{sized.lake.scale:g}", peak_mib(sized), stored, stored / 8 / 2**20)


def lineitem_total(bench: Harness, mode: str, column: str) -> int:
    total, _ = bench.rust.run(bench.lake.database(mode), f'SELECT sum({column}) FROM "lineitem$files"')
    return int(total[0][0])


def skipping(bench: Harness) -> None:
    """The share of lineitem that selective queries read."""
    report = bench.report
    report.table("Share of lineitem read", "Query", "Files", "Buckets", "KiB", "Share", "Target")
    for mode in bench.chosen_modes(("cow", "mor")):
        size = lineitem_total(bench, mode, "file_size_in_bytes")
        for name, sql in bench.chosen(bench.lake_queries, "point", "limit", "topkey"):
            with report.case(f"{name}, {mode}"):
                stats = bench.checked(bench.tarn, mode, sql).stats
                share, buckets = 100 * stats["bytes_read"] / size, stats["buckets_read"]
                verdict = report.under(share, 5, "%")
                if name == "point":
                    verdict += "; " + report.under(buckets, 2, " buckets")
                files = f"{stats['files_read']} of {stats['files_total']}"
                report.row(f"{name}, {mode}", files, buckets, stats["bytes_read"] / 1024, f"{share:.2f}%", verdict)


def s3(bench: Harness) -> None:
    """Whole-process times on mor from S3, with and without a delay on each request."""
    report = bench.report
    report.table("S3, mor, whole process", "Query", "Requests", "No delay ms", f"{S3_DELAY_MS} ms delay ms", "Target")
    with bench.over_s3(0) as near, bench.over_s3(S3_DELAY_MS) as far:
        for name, sql in bench.chosen(bench.lake_queries, "point", "scan4"):
            with report.case(name):
                prompt, delayed = bench.best(near, "mor", sql), bench.best(far, "mor", sql)
                verdict = report.under(
                    delayed.process_ms, 300 + (2 * prompt.process_ms if name == "scan4" else 0), " ms"
                )
                report.row(name, delayed.stats["requests"], prompt.process_ms, delayed.process_ms, verdict)


def planning(bench: Harness) -> None:
    """EXPLAIN on a table whose manifests list 100,000 files."""
    report = bench.report
    report.table("Planning 100,000 files", "Partitions", "ms", "MiB", "Time target", "Memory target")
    cases = (("one of 1,000", "WHERE dt = '20240301'", 100, None), ("all", "", 1000, 300))
    with tempfile.TemporaryDirectory() as warehouse:
        write = go_build("./internal/tabletest/manyfiles", bench.work)
        subprocess.run([write, "-partitions=1000", "-files=100", f"{warehouse}/many.db/files"], check=True)
        tarn = replace(bench.tarn, warehouse=warehouse)
        for name, where, most_ms, most_mib in cases:
            with report.case(name):
                runs = [tarn.run("many", f"EXPLAIN SELECT * FROM files {where}") for _ in range(bench.runs)]
                ms, mib = min(run.ms for run in runs), max(run.peak_mib for run in runs)
                report.row(name, ms, mib, report.under(ms, most_ms, " ms"), report.under(mib, most_mib, " MiB"))


SUITES: dict[str, Callable[[Harness], None]] = {
    suite.__name__: suite
    for suite in (
        *(answers, tpch, tpcds, lake, repeated, formats, spill10),
        *(threads, memory, memory10, skipping, s3, planning),
        *(load, load10, compact, compact10, watch, serve),
    )
}
