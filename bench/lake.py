"""The benchmark lake: TPC-H as Java Paimon writes it, with a database for each mode, and TPC-DS."""

import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.peers import parquet_columns

ROOT = Path(__file__).resolve().parent.parent
PAIMON = ROOT / "testdata" / "java" / "paimon"
LINEITEM_ONLY = ("mor1", "orc", "partial", "aggregated")
TPCDS = "tpcds"


@dataclass(frozen=True)
class Lake:
    path: Path
    scale: float
    tables: tuple[str, ...] = ()  # Empty for all of them.

    def database(self, mode: str) -> Path:
        """Returns the mode's folder, building it first if it is missing."""
        folder = self.path / f"{mode}.db"
        if not folder.exists():
            self._build(mode, folder)
        return folder

    def _build(self, mode: str, folder: Path) -> None:
        print(f"Building {folder} at scale {self.scale:g}", file=sys.stderr)
        tables = ("lineitem",) if mode in LINEITEM_ONLY else self.tables
        self.path.mkdir(parents=True, exist_ok=True)
        # Built aside and then moved, so that an interrupted build is not taken for a whole one.
        with tempfile.TemporaryDirectory(dir=self.path) as scratch:
            if mode == TPCDS:
                load_tpcds(Path(scratch), self.scale)
            else:
                generate(scratch, self.scale, tables)
                subprocess.run([PAIMON, "tpch", scratch, scratch, mode, *tables], check=True)
            (Path(scratch) / folder.name).rename(folder)


def generate(folder: str, scale: float, tables: tuple[str, ...]) -> None:
    """Writes TABLE.parquet for some TPC-H tables, or for all."""
    command = [tool("tpchgen-cli"), "parquet", "-s", str(scale), f"--output-dir={folder}"]
    subprocess.run(command + [f"--tables={table}" for table in tables], check=True)


def load_tpcds(folder: Path, scale: float) -> None:
    """Makes folder a warehouse with the TPC-DS tables, which have no keys."""
    subprocess.run([tool("tpcgen-cli"), "tpcds", "parquet", "-s", str(scale), f"--output-dir={folder}"], check=True)
    tables = {file.stem: parquet_columns(file) for file in folder.glob("*.parquet") if file.stem != "dbgen_version"}
    steps = ({"do": "create", "table": f"{TPCDS}.{name}", "columns": columns} for name, columns in tables.items())
    (folder / "steps").write_text("\n".join(map(json.dumps, steps)))
    subprocess.run([PAIMON, "build", folder, folder / "steps"], check=True)
    subprocess.run([PAIMON, "fill", folder, folder, TPCDS, *tables], check=True)


def tool(name: str) -> str:
    """Finds a program from requirements.txt, even if its virtual environment is not activated."""
    return shutil.which(name, path=Path(sys.executable).parent) or name


def go_build(package: str, folder: Path) -> Path:
    binary = folder / Path(package).name
    subprocess.run(["go", "build", "-o", binary, package], cwd=ROOT, check=True)
    return binary
