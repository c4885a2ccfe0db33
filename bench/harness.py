"""What the suites share: the lake, the engines, and runs whose rows have been checked."""

import re
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from bench import queries, rows
from bench.lake import Lake, go_build
from bench.peers import Peer
from bench.queries import Queries
from bench.report import Report
from bench.rows import Rows, WrongRowsError
from bench.tarn import Run, Tarn


@dataclass
class Harness:
    lake: Lake
    tarn: Tarn
    duckdb: Peer
    rust: Peer
    work: Path
    tpch_folder: Path | None
    lake_queries: Queries
    only: re.Pattern[str]
    modes: list[str] | None
    runs: int
    report: Report = field(default_factory=Report)

    def tpch_queries(self) -> Queries:
        return queries.tpch(self.tpch_folder or queries.unpack_tpch(self.work / "tpch-queries"))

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
        self._check("Tarn", sql, run.rows)
        return run

    def best(self, tarn: Tarn, mode: str, sql: str) -> Run:
        """The fastest run, after one that checks the rows and warms the operating system's cache."""
        self.checked(tarn, mode, sql)
        return min((tarn.run(mode, sql) for _ in range(self.runs)), key=lambda run: run.ms)

    def peer_ms(self, peer: Peer, mode: str, sql: str) -> float:
        database = self.lake.database(mode)
        self._check(peer.name, sql, peer.run(database, sql)[0])
        return min(peer.run(database, sql)[1] for _ in range(self.runs))

    def _reference(self, sql: str) -> Rows:
        return self.duckdb.run(self.lake.database("cow"), sql)[0]

    def _check(self, engine: str, sql: str, got: Rows) -> None:
        want = self._reference(sql)
        try:
            if len(got) != len(want):
                raise WrongRowsError(f"{len(got)} rows, not {len(want)}")
            if re.search(r"\bORDER\s+BY\b", sql, re.IGNORECASE):
                rows.check_order(got, want)
            elif got and (limit := re.search(r"\bLIMIT\s+\d+$", sql, re.IGNORECASE)):
                # Any rows will do, so look them up by their first column.
                keys = ", ".join("'" + str(row[0]).replace("'", "''") + "'" for row in got)
                rows.check_among(got, self._reference(f"FROM ({sql[: limit.start()]}) WHERE #1 IN ({keys})"))
            else:
                rows.check_among(got, want)
        except WrongRowsError as error:
            raise WrongRowsError(f"{engine}: {error}") from None
