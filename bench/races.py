"""The suites that race queries against the peers."""

import json
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from statistics import geometric_mean

from bench.harness import Harness
from bench.lake import PAIMON, TPCDS, Lake
from bench.peers import Peer
from bench.queries import Queries

MODES = ("append", "cow", "mow", "mor")
SCAN4_COLUMNS = ("l_quantity", "l_extendedprice", "l_discount", "l_shipdate")


@dataclass(frozen=True)
class Target:
    """Tarn's least speed over the peer's: the geometric mean, each query, and particular queries."""

    mean: float | None = None
    each: float | None = None
    named: Mapping[str, float] = field(default_factory=dict)


def race(bench: Harness, title: str, mode: str, queries: Queries, target: Target) -> None:
    report = bench.report
    peer = bench.rust if mode in ("mow", "mor") else bench.duckdb
    report.table(title, "Query", "Tarn ms", f"{peer.name} ms", "Ratio", "Target")
    ratios = []
    for name, sql in bench.chosen(queries):
        with report.case(name):
            ours, theirs = bench.best(bench.tarn, mode, sql).ms, bench.peer_ms(peer, mode, sql)
            ratios.append(theirs / ours)
            verdict = report.at_least(ratios[-1], target.named.get(name, target.each))
            report.row(name, ours, theirs, f"{ratios[-1]:.2f}x", verdict)
    if ratios:
        mean = geometric_mean(ratios)
        verdict = report.at_least(mean, target.mean) if len(ratios) == len(queries) else ""
        report.row(f"Mean of {len(ratios)}", "", "", f"{mean:.2f}x", verdict)


def tpch(bench: Harness) -> None:
    """First reads of TPC-H, beside the peers."""
    targets = {"append": Target(2), "cow": Target(1.3, each=0.33), "mow": Target(4), "mor": Target(5)}
    for mode in bench.chosen_modes(MODES):
        race(bench, f"TPC-H on {mode}", mode, bench.tpch_queries(), targets[mode])


def tpcds(bench: Harness) -> None:
    """First reads of TPC-DS, beside DuckDB."""
    race(bench, "TPC-DS", TPCDS, bench.tpcds_queries(), Target(1.2, each=0.33))


def lake(bench: Harness) -> None:
    """First reads of the queries on skipping and merging, beside the peers."""
    targets = {"cow": Target(2, each=0.8), "mor": Target(5, named={"needle": 8, "scan4": 3})}
    for mode in bench.chosen_modes(MODES):
        race(bench, f"Lake queries on {mode}", mode, bench.lake_queries, targets.get(mode, Target()))


def repeated(bench: Harness) -> None:
    """TPC-H again in one process, with the cache warm, beside DuckDB on the files and in memory."""
    report, queries = bench.report, bench.tpch_queries()
    report.table("TPC-H repeated", "Query", "cow ms", "mor ms", "DuckDB ms", "DuckDB in memory ms")
    times = []
    for name, sql in bench.chosen(queries):
        with report.case(name):
            ours = [bench.best_repeated(bench.tarn, mode, sql).ms for mode in ("cow", "mor")]
            times.append(ours + [bench.peer_ms(peer, "cow", sql) for peer in (bench.duckdb, bench.duckdb_in_memory)])
            report.row(name, *times[-1])
    if times:
        cow, mor, on_files, in_memory = map(geometric_mean, zip(*times, strict=True))
        report.row(f"Mean of {len(times)}", cow, mor, on_files, in_memory)
        report.table("TPC-H repeated, ratios", "Of", "Ratio", "Target")
        report.row("DuckDB to cow", f"{on_files / cow:.2f}x", report.at_least(on_files / cow, 2))
        report.row("In memory to cow", f"{in_memory / cow:.2f}x", report.at_least(in_memory / cow, 1.3))
        report.row("mor to cow", f"{mor / cow:.2f}x", report.under(100 * mor / cow, 115, "%"))


def java_scan_ms(bench: Harness, mode: str) -> float:
    command = [str(PAIMON), "time-scan", str(bench.lake.path), f"{mode}.lineitem", *SCAN4_COLUMNS]
    return float(json.loads(subprocess.check_output(command).splitlines()[-1])["ms"])


def peer_ms_if_able(bench: Harness, peer: Peer, mode: str, sql: str) -> float:
    with suppress(Exception):  # It refuses some tables, with errors of several classes.
        return bench.peer_ms(peer, mode, sql)
    return float("inf")


def formats(bench: Harness) -> None:
    """scan4 on ORC against Parquet, and on the merge engines that fold rows against the peers."""
    report, sql = bench.report, bench.lake_queries["scan4"]
    report.table("scan4 by file format", "Format", "ms", "Of Parquet's", "Target")
    with report.case("ORC"):
        parquet, orc = (bench.best(bench.tarn, mode, sql).ms for mode in ("cow", "orc"))
        report.row("Parquet", parquet)
        report.row("ORC", orc, f"{orc / parquet:.0%}", report.under(100 * orc / parquet, 150, "%"))
    report.table("scan4 by merge engine", "Mode", "Tarn ms", "paimon-rust ms", "Java ms", "Ratio", "Target")
    for mode in ("partial", "aggregated"):
        with report.case(mode):
            ours = bench.best(bench.tarn, mode, sql).ms
            theirs = peer_ms_if_able(bench, bench.rust, mode, sql), java_scan_ms(bench, mode)
            report.row(mode, ours, *theirs, f"{min(theirs) / ours:.2f}x", report.at_least(min(theirs) / ours, 3))


def spill10(bench: Harness) -> None:
    """TPC-H at ten times the rows under --memory 512MiB. Building that lake is slow, so this runs only when named."""
    report, scale = bench.report, bench.lake.scale * 10
    large = Lake(bench.work / f"lake-{scale:g}", scale)
    bench = replace(bench, lake=large, tarn=replace(bench.tarn, warehouse=str(large.path)))
    limited = replace(bench.tarn, flags=("--memory=512MiB",))
    headings = ("Unlimited ms", "Limited ms", "DuckDB ms", "Peak MiB", "Time target", "Memory target")
    report.table(f"TPC-H on cow at scale {scale:g}", "Query", *headings)
    for name, sql in bench.chosen(bench.tpch_queries()):
        with report.case(name):
            free, held = (bench.checked(tarn, "cow", sql) for tarn in (bench.tarn, limited))
            theirs = bench.duckdb.run(large.database("cow"), sql)[1]
            verdicts = report.under(100 * held.ms / free.ms, 300, "%"), report.under(held.peak_mib, 768, " MiB")
            report.row(name, free.ms, held.ms, theirs, held.peak_mib, *verdicts)
