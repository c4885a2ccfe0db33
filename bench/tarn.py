"""Runs the tarn command, a new process for each query."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Self

from bench.rows import Rows

MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class TarnError(Exception):
    """The command exited with an error."""


@dataclass(frozen=True)
class Process:
    out: list[str]
    err: list[str]
    ms: float
    peak_mib: float


@dataclass(frozen=True)
class Run:
    rows: Rows
    stats: dict[str, float]
    process_ms: float
    peak_mib: float

    @property
    def ms(self) -> float:
        return float(self.stats["elapsed_ms"])


@dataclass(frozen=True)
class Tarn:
    binary: Path
    warehouse: str
    threads: int
    options: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()  # For queries.

    def run(self, database: str, sql: str) -> Run:
        return self.repeat(database, sql, 1)[0]

    def repeat(self, database: str, sql: str, times: int) -> list[Run]:
        """Runs a query several times in one process."""
        script = "\n;".join([sql] * times)
        done = self.call("sql", "-d", database, "--format", "json", "--stats", *self.flags, "--", script)
        # As pairs, because two columns may have one name.
        rows = (tuple(value for _, value in json.loads(line, object_pairs_hook=list)) for line in done.out)
        counters = [json.loads(line) for line in done.err if line.startswith("{")]
        return [Run(list(islice(rows, stats["rows"])), stats, done.ms, done.peak_mib) for stats in counters]

    def call(self, name: str, *arguments: str) -> Process:
        command = [str(self.binary), name, "-w", self.warehouse, "--threads", str(self.threads)]
        command += [*(f"--option={option}" for option in self.options), *arguments]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        environment["AWS_EC2_METADATA_DISABLED"] = "true"
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            start = time.perf_counter()
            process = subprocess.Popen(command, stdout=out, stderr=err, env=environment)
            _, status, usage = os.wait4(process.pid, 0)
            process_ms = (time.perf_counter() - start) * 1000
            process.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            err.seek(0)
            if process.returncode:
                raise TarnError(err.read().strip())
            return Process(list(out), list(err), process_ms, usage.ru_maxrss * MAXRSS_UNIT / 2**20)

    @contextmanager
    def over_s3(self, server: Path, delay_ms: int) -> Iterator[Self]:
        """Yields a Tarn that reads the same warehouse through s3server."""
        command = [str(server), "-dir", self.warehouse, "-delay", f"{delay_ms}ms"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            endpoint = process.stdout.readline().strip() if process.stdout else ""
            if not endpoint:
                raise OSError("s3server did not start")
            options = (f"s3.endpoint={endpoint}", "s3.access-key=dummy", "s3.secret-key=dummy")
            yield replace(self, warehouse="s3://lake", options=options)
