"""The steps that `java/paimon build` runs, as a small builder."""

import json
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any, Self

Row = list[Any]
Change = Row | dict[str, Row]
Options = Mapping[str, object]

WRITE_ONLY: Options = {"write-only": True}
DELETION_VECTORS: Options = {"deletion-vectors.enabled": True}
LATEST_ONLY: Options = {"snapshot.num-retained.min": 1, "snapshot.num-retained.max": 1}
COPY_ON_WRITE: Options = {"full-compaction.delta-commits": 1}


def row_groups(rows: int) -> Options:
    """Options that end a Parquet row group, of one page, after exactly so many rows."""
    return {
        "parquet.block.size": 1,
        "parquet.page.size.row.check.min": rows,
        "parquet.page.size.row.check.max": rows,
    }


def pages(rows: int) -> Options:
    """Options that end a Parquet page after so many rows."""
    return {"parquet.page.row.count.limit": rows, "parquet.page.size.row.check.min": 1}


def delete(row: Row) -> Change:
    return {"-D": row}


class Table:
    """Creates a table. Each method prints one more step."""

    def __init__(
        self,
        name: str,
        columns: Mapping[str, object],
        key: Sequence[str] = (),
        partition: Sequence[str] = (),
        options: Options | None = None,
    ) -> None:
        self.name = name
        self._step("create", columns=columns, key=key, partition=partition, options=options or {})

    def write(self, rows: Iterable[Change], options: Options | None = None, bucket: int | None = None) -> Self:
        target = {} if bucket is None else {"bucket": bucket}
        return self._step("write", rows=list(rows), options=options or {}, **target)

    def overwrite(self, rows: Iterable[Change]) -> Self:
        return self._step("overwrite", rows=list(rows))

    def compact(self, full: bool = True) -> Self:
        return self._step("compact", full=full)

    def expire(self) -> Self:
        """Expires every snapshot but the latest."""
        return self._step("expire")

    def observe(self, moment: str) -> Self:
        """Has Java print each bucket's rows, levels and newest changelog."""
        return self._step("observe", moment=moment)

    def tag(self, name: str) -> Self:
        return self._step("tag", name=name)

    def branch(self, name: str) -> Self:
        """Creates an empty branch, and returns it as a table."""
        branch = copy(self._step("branch", name=name))
        branch.name += f"$branch_{name}"
        return branch

    def patch(self, columns: Sequence[str], rows: Iterable[Row]) -> Self:
        return self._step("patch", columns=columns, rows=list(rows))

    def zone(self, name: str) -> Self:
        """Sets the writer's time zone, for later tables too."""
        return self._step("zone", name=name)

    def add(self, column: str, column_type: str) -> Self:
        return self._step("add", column=column, type=column_type)

    def drop(self, column: str) -> Self:
        return self._step("drop", column=column)

    def rename(self, column: str, to: str) -> Self:
        return self._step("rename", column=column, to=to)

    def retype(self, column: str, column_type: str) -> Self:
        return self._step("retype", column=column, type=column_type)

    def set(self, key: str, value: object) -> Self:
        return self._step("set", key=key, value=value)

    def _step(self, action: str, **fields: object) -> Self:
        print(json.dumps({"do": action, "table": self.name, **fields}))
        return self
