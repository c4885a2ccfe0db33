"""The suite that puts load on tarn serve."""

import json
import os
import random
import re
import secrets
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

from bench import peers
from bench.compact import fresh_copy, scratch
from bench.harness import Harness
from bench.lake import go_build
from bench.rows import Rows, WrongRowsError
from bench.tarn import Tarn, TarnError

CONNECTIONS = 8
KEYS = 100_000
EVERYTHING = "SELECT * FROM lineitem"
LONG_SCAN = "SELECT count(*) FROM mor.lineitem WHERE md5(l_comment) LIKE '%abc%'"

T = TypeVar("T")


@dataclass(frozen=True)
class Server:
    client: Path
    password: str
    addresses: dict[str, str]

    def ask(self, protocol: str, queries: list[str], *flags: str) -> dict[str, Any]:
        """Runs queries on mor, and returns what serveclient measured."""
        text = "\n".join(" ".join(query.split()).replace("FROM lineitem", "FROM mor.lineitem") for query in queries)
        command = [str(self.client), f"-{protocol}={self.addresses[protocol]}", *flags]
        environment = {"TARN_PASSWORD": self.password}
        done = subprocess.run(command, input=text, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise TarnError(done.stderr)
        return dict(json.loads(done.stdout))


@contextmanager
def serving(bench: Harness, tarn: Tarn) -> Iterator[Server]:
    client, password = go_build("./bench/serveclient", bench.work), secrets.token_hex()
    command = [str(tarn.binary), "serve", "-w", tarn.warehouse, f"--threads={tarn.threads}", "--mysql=0", "--flight=0"]
    environment = os.environ | {"TARN_PASSWORD": password}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        try:
            welcome = "".join(takewhile(lambda line: "Ctrl-C" not in line, process.stdout or ()))
            if not (ports := re.search(r"-P (\d+).*grpc://(\S+)", welcome, re.DOTALL)):
                raise TarnError("tarn serve did not start")
            yield Server(client, password, {"mysql": f"127.0.0.1:{ports[1]}", "flight": ports[2]})
        finally:
            process.terminate()


def in_peer(bench: Harness, job: Callable[..., T], *arguments: object) -> T:
    """Runs a job on mor in a process of its own."""
    with ProcessPoolExecutor(1, get_context("spawn"), peers.start, (bench.tarn.threads,)) as process:
        return process.submit(job, bench.lake.database("mor"), *arguments).result()


def rust_lookups(database: Path, queries: list[str], seconds: float) -> float:
    """Lookups a second, on one thread or on as many as Tarn has connections, whichever is better."""
    engine, left, rates = peers.paimon_rust(database), iter(queries), []
    engine(next(left))

    def look_up(until: float) -> int:
        return len([engine(query) for query in takewhile(lambda _: time.perf_counter() < until, left)])

    for threads in (1, CONNECTIONS):
        begin = time.perf_counter()
        with ThreadPoolExecutor(threads) as pool:
            done = sum(pool.map(look_up, [begin + seconds / 2] * threads))
        rates.append(done / (time.perf_counter() - begin))
    return max(rates)


def rust_fetch(database: Path, runs: int) -> tuple[int, int, float]:
    """Returns the rows, the sum of their first column, and the best milliseconds."""
    engine, times = peers.paimon_rust(database), []
    batches: list[Any] = []
    for _ in range(runs):
        batches.clear()
        begin = time.perf_counter()
        batches = engine(EVERYTHING)
        times.append((time.perf_counter() - begin) * 1000)
    return sum(map(len, batches)), sum(batch.column(0).sum().as_py() for batch in batches), min(times)


def check_texts(bench: Harness, query: str, got: list[list[str]] | None) -> None:
    want: Rows = bench.duckdb.run(bench.lake.database("cow"), query)[0]
    if sorted(got or []) != sorted([str(value) for value in row] for row in want):
        raise WrongRowsError(f"{query}: got {got}, and DuckDB {want}")


def lookups(bench: Harness, server: Server) -> None:
    report, draw, seconds = bench.report, random.Random(9), bench.runs * min(max(3 * bench.lake.scale, 1), 3)
    orders = (draw.randint(1, int(1_500_000 * bench.lake.scale)) for _ in range(3 * KEYS))
    # TPC-H uses 8 of every 32 keys.
    queries = [f"{EVERYTHING} WHERE l_orderkey = {order // 8 * 32 + order % 8}" for order in orders]

    def load(part: int, *flags: str) -> dict[str, Any]:
        own = queries[part * KEYS : (part + 1) * KEYS]
        measured = server.ask("mysql", own, f"-connections={CONNECTIONS}", f"-time={seconds}s", *flags)
        for query, got in zip(own[:4], measured["rows"], strict=False):
            check_texts(bench, query, got)
        return measured

    cold, warm, beside = load(0), load(1), load(2, f"-beside={LONG_SCAN}")
    theirs = in_peer(bench, rust_lookups, queries[:KEYS], seconds)
    report.table(
        f"Key lookups on mor, {CONNECTIONS} connections", "Case", "Per second", "Median ms", "99% ms", "Target"
    )
    report.row("paimon-rust", theirs)
    ratio = warm["per_second"] / theirs
    for name, measured, verdict in (
        ("just started", cold, ""),
        ("warm", warm, f"{ratio:.1f}x; {report.at_least(ratio, 20)}"),
        (f"beside {beside['beside_runs']} scans", beside, report.under(beside["p99_ms"], 50, " ms")),
    ):
        report.row(name, *(float(measured[key]) for key in ("per_second", "median_ms", "p99_ms")), verdict)


def fetch(bench: Harness, server: Server) -> None:
    report = bench.report
    report.table("All of mor's lineitem over Flight SQL", "Read", "Tarn ms", "paimon-rust ms", "Ratio", "Target")
    runs = [server.ask("flight", [EVERYTHING]) for _ in range(1 + bench.runs)]
    rows, total, theirs = in_peer(bench, rust_fetch, bench.runs)
    if any((run["rows"], run["sum"]) != (rows, total) for run in runs):
        raise WrongRowsError(f"got {runs}, and paimon-rust {rows} rows with the sum {total}")
    for name, ours in (("first", runs[0]["ms"]), ("repeated", min(run["ms"] for run in runs[1:]))):
        report.row(name, ours, theirs, f"{theirs / ours:.2f}x", report.at_least(theirs / ours, 1))


def upsert(bench: Harness, server: Server, tarn: Tarn) -> None:
    """Another process raises the tax of a different 1% of the rows before each run."""
    report, scan4 = bench.report, bench.lake_queries["scan4"]
    report.table("scan4 on mor after a 1% upsert", "Query", "First read ms", "Served ms", "Ratio", "Target")
    columns = ", ".join(str(row[0]) for row in tarn.run("mor", "DESCRIBE lineitem").rows)
    changed = columns.replace("l_tax", "l_tax + 0.01")
    server.ask("mysql", [scan4])
    first, served = [], []
    for run in range(bench.runs):
        write = f"INSERT INTO mor.lineitem SELECT {changed} FROM mor.lineitem WHERE l_partkey % 100 = {run % 100}"
        tarn.call("sql", "--sole-writer", write)
        measured, fresh = server.ask("mysql", [scan4]), tarn.run("mor", scan4)
        if measured["rows"][0] != [[str(value) for value in row] for row in fresh.rows]:
            raise WrongRowsError(f"the server gave {measured['rows'][0]}, and a new process {fresh.rows}")
        first.append(fresh.ms)
        served.append(measured["median_ms"])
    ratio = min(first) / min(served)
    report.row("scan4", min(first), min(served), f"{ratio:.2f}x", report.at_least(ratio, 3))


def serve(bench: Harness) -> None:
    """Key lookups, a whole table over Flight SQL, and a scan after a commit, each on a new server."""
    bench.lake.database("mor")
    for part in (lookups, fetch):
        if bench.only.search(part.__name__):
            with bench.report.case(part.__name__), serving(bench, bench.tarn) as server:
                part(bench, server)
    if bench.only.search("upsert"):
        with bench.report.case("upsert"), scratch(bench) as tarn:
            fresh_copy(bench.lake, "mor", tarn)
            with serving(bench, tarn) as server:
                upsert(bench, server, tarn)
