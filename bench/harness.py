"""What the suites share: the lake, the engines, and runs whose rows have been checked."""

import re
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from bench import queries, rows
from bench.lake import TPCDS, Lake, go_build
from bench.peers import Peer
from bench.queries import Queries
from bench.report import Report
from bench.rows import Rows, WrongRowsError
from bench.tarn import Run, Tarn

WARMING_RUNS = 5


@dataclass
class Harness:
    lake: Lake
    tarn: Tarn
    duckdb: Peer
    duckdb_in_memory: Peer
    rust: Peer
    work: Path
    tpch_folder: Path | None
    tpcds_folder: Path | None
    lake_queries: Queries
    only: re.Pattern[str]
    modes: list[str] | None
    runs: int
    report: Report = field(default_factory=Report)

    def tpch_queries(self) -> Queries:
        return queries.tpch(self.tpch_folder or queries.unpack_tpch(self.work / "tpch-queries"))

    def tpcds_queries(self) -> Queries:
        return queries.tpcds(self.tpcds_folder or queries.unpack_tpcds(self.work / "tpcds-queries"))

    def chosen(self, candidates: Queries, *names: str) -> list[tuple[str, str]]:
        """The named queries, or else all, that pass the user's filter."""
        return [(name, candidates[name]) for name in names or candidates if self.only.search(name)]

    def chosen_modes(self, modes: Iterable[str]) -> list[str]:
        return [mode for mode in modes if not self.modes or mode in self.modes]

    def over_s3(self, delay_ms: int) -> AbstractContextManager[Tarn]:
        self.lake.database("cow")
        return self.tarn.over_s3(go_build("./bench/s3server", self.work), delay_ms)

    def checked(self, tarn: Tarn, mode: str, sql: str) -> Run:
        self.lake.database(mode)
        run = tarn.run(mode, sql)
        self._check("Tarn", mode, sql, run.rows, lambda other: tarn.run(mode, other).rows)
        return run

    def best(self, tarn: Tarn, mode: str, sql: str) -> Run:
        """The fastest run, after one that checks the rows and warms the operating system's cache."""
        self.checked(tarn, mode, sql)
        return min((tarn.run(mode, sql) for _ in range(self.runs)), key=lambda run: run.ms)

    def best_repeated(self, tarn: Tarn, mode: str, sql: str) -> Run:
        """The fastest of the later runs in one process, whose last rows are checked."""
        self.lake.database(mode)
        runs = tarn.repeat(mode, sql, WARMING_RUNS + self.runs)
        self._check("Tarn", mode, sql, runs[-1].rows, lambda other: tarn.repeat(mode, other, WARMING_RUNS + 1)[-1].rows)
        return min(runs[WARMING_RUNS:], key=lambda run: run.ms)

    def peer_ms(self, peer: Peer, mode: str, sql: str) -> float:
        database = self.lake.database(mode)
        self._check(peer.name, mode, sql, peer.run(database, sql)[0], lambda other: peer.run(database, other)[0])
        return min(peer.run(database, sql)[1] for _ in range(self.runs))

    def _check(self, engine: str, mode: str, sql: str, got: Rows, run: Callable[[str], Rows]) -> None:
        database = self.lake.database(TPCDS if mode == TPCDS else "cow")
        try:
            rows.check(sql, got, run, lambda other: self.duckdb.run(database, other)[0])
        except WrongRowsError as error:
            raise WrongRowsError(f"{engine}: {error}") from None
