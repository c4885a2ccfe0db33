"""Times Tarn beside DuckDB and paimon-rust on a lake written by Java Paimon."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

from bench import queries
from bench.harness import Harness
from bench.lake import Lake, go_build
from bench.peers import Peer
from bench.races import MODES
from bench.suites import SUITES
from bench.tarn import Tarn


def folder(text: str) -> Path:
    return Path(text).resolve()


def arguments() -> argparse.Namespace:
    listing = "suites:\n" + "\n".join(f"  {name:10}{suite.__doc__}" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        "python -m bench", description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", default=[name for name in SUITES if not name.endswith("10")])
    add("--only", type=re.compile, default="", metavar="REGEX", help="run only the queries whose names match")
    add("--mode", action="append", choices=MODES, help="run only in this mode; may be repeated")
    add("--runs", type=int, default=3, help="timed runs, of which the best counts (3)")
    add("--threads", type=int, default=os.cpu_count(), help="threads for each engine (all cores)")
    add("--scale", type=float, default=1, help="the scale factor (1)")
    add("--lake", type=folder, help="the warehouse; missing modes are built (under --work)")
    add("--work", type=folder, default=cache / "tarn" / "bench", help="for what is built (~/.cache/tarn/bench)")
    add("--tarn", type=folder, help="the binary to time (built from this tree)")
    add("--tpch-queries", type=folder, help="a folder of q01.sql and so on (fetched with Maven)")
    add("--tpcds-queries", type=folder, help="a folder of q1.sql and so on (fetched with pip)")
    add("--lake-queries", type=folder, default=queries.LAKE_QUERIES, help="a folder like bench/queries")
    args = parser.parse_intermixed_args()
    if unknown := [name for name in args.suites if name not in SUITES]:
        parser.error(f"unknown suite {unknown[0]}; choose from {', '.join(SUITES)}")
    if min(args.runs, args.threads, args.scale) <= 0:
        parser.error("--runs, --threads and --scale must be positive")
    return args


def main() -> int:
    args = arguments()
    args.work.mkdir(parents=True, exist_ok=True)
    lake = Lake(args.lake or args.work / f"lake-{args.scale:g}", args.scale)
    bench = Harness(
        lake=lake,
        tarn=Tarn(args.tarn or go_build("./cmd/tarn", args.work), str(lake.path), args.threads),
        duckdb=Peer("DuckDB", args.threads),
        duckdb_in_memory=Peer("DuckDB in memory", args.threads),
        rust=Peer("paimon-rust", args.threads),
        work=args.work,
        tpch_folder=args.tpch_queries,
        tpcds_folder=args.tpcds_queries,
        lake_queries=queries.lake(args.lake_queries),
        only=args.only,
        modes=args.mode,
        runs=args.runs,
    )
    for name in args.suites:
        SUITES[name](bench)
    print(f"\nErrors or wrong answers: {bench.report.failures}. Targets missed: {bench.report.missed}.")
    return 1 if bench.report.failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench: {error}")
