"""Checks the Flight SQL port with Python's ADBC driver."""

from collections.abc import Callable
from datetime import UTC, datetime, time

import adbc_driver_flightsql.dbapi as flightsql
import adbc_driver_manager as adbc
import pandas as pd
import pyarrow as pa
from expected import ADDRESS, PASSWORD, SCALARS, same

PARAMETERS = SCALARS | {"clock": time(23, 59, 58, 120000), "zoned": datetime(2024, 1, 31, 8, 0, 0, 120000, UTC)}
ROW = PARAMETERS | {
    "nanos": pd.Timestamp("2024-01-31 08:00:00.123456789"),
    "list": [1, None],
    "pairs": [("k", 1)],
    "rec": {"x": 1, "y": "z"},
}


def connect(password: str) -> flightsql.Connection:
    return flightsql.connect(f"grpc://{ADDRESS}", db_kwargs={"username": "root", "password": password}, autocommit=True)


def status_of(action: Callable[[], object]) -> object:
    try:
        action()
    except adbc.Error as error:
        return error.status_code
    return None


def browse(connection: flightsql.Connection) -> None:
    same(connection.adbc_get_info()["vendor_name"], "Tarn")
    same(connection.adbc_get_table_types(), ["TABLE", "VIEW"])
    (catalog,) = connection.adbc_get_objects().read_all().to_pylist()
    (database,) = catalog["catalog_db_schemas"]
    same((catalog["catalog_name"], database["db_schema_name"]), ("paimon", "d"))
    tables = [(t["table_name"], t["table_type"], len(t["table_columns"])) for t in database["db_schema_tables"]]
    same(tables, [("every", "TABLE", len(ROW)), ("names", "VIEW", 2), ("visits", "TABLE", 2)])
    same(connection.adbc_get_table_schema("visits", db_schema_filter="d").types, [pa.int32(), pa.int64()])
    connection.adbc_current_db_schema = "d"
    same((connection.adbc_current_catalog, connection.adbc_current_db_schema), ("paimon", "d"))


def query(cursor: flightsql.Cursor) -> None:
    cursor.execute("SELECT * FROM every ORDER BY id")
    same(cursor.fetch_arrow_table().to_pylist(), [ROW, dict.fromkeys(ROW) | {"id": 2}])
    for name, value in PARAMETERS.items():
        cursor.execute(f"SELECT id FROM every WHERE {name} = ?", (value,))
        same((name, cursor.fetchall()), (name, [(1,)]))
    cursor.execute("SELECT ?, ? + 1 FROM every LIMIT ?", (None, 2, 1))
    same(cursor.fetchall(), [(None, 3)])
    cursor.execute("SELECT count(*) FROM information_schema.columns WHERE table_name = 'every'")
    same(cursor.fetchall(), [(len(ROW),)])
    same(cursor.adbc_execute_schema("SELECT id FROM every").types, [pa.int32()])
    same(status_of(lambda: cursor.execute("SELECT * FROM nothing")), adbc.AdbcStatusCode.NOT_FOUND)


def write(cursor: flightsql.Cursor) -> None:
    cursor.execute("CREATE TABLE made (k INT, s STRING)")
    cursor.executemany("INSERT INTO made VALUES (?, ?)", [(k, f"{k}" if k else None) for k in range(2000)])
    same(cursor.rowcount, 2000)
    cursor.execute("INSERT INTO made VALUES (?, ?)", (1, "x"))
    cursor.executemany("DELETE FROM made WHERE k = ?", [(2,), (3,)])
    cursor.execute("SELECT count(*), count(s), sum(k), (SELECT count(*) FROM made$snapshots) FROM made")
    same(cursor.fetchall(), [(1999, 1998, sum(range(2000)) - 4, 4)])

    cursor.execute("SELECT * FROM every ORDER BY id")
    every = cursor.fetch_arrow_table()
    same(cursor.adbc_ingest("copied", every), 2)
    same(status_of(lambda: cursor.adbc_ingest("copied", every)), adbc.AdbcStatusCode.ALREADY_EXISTS)
    cursor.adbc_ingest("copied", every, mode="append", db_schema_name="d")
    cursor.execute("SELECT * FROM copied ORDER BY id")
    same(cursor.fetch_arrow_table().to_pylist(), every.take([0, 0, 1, 1]).to_pylist())
    frame = pd.DataFrame({"k": [1], "s": ["a"], "kind": pd.Categorical(["b"])})
    cursor.adbc_ingest("framed", pa.Table.from_pandas(frame), mode="create_append")
    cursor.adbc_ingest("framed", pa.Table.from_pandas(frame), mode="replace")
    cursor.execute("SELECT * FROM framed")
    same(cursor.fetchall(), [(1, "a", "b")])


def main() -> None:
    with connect(PASSWORD) as connection, connection.cursor() as cursor:
        browse(connection)
        query(cursor)
        write(cursor)
    same(status_of(lambda: connect("wrong")), adbc.AdbcStatusCode.UNAUTHENTICATED)


if __name__ == "__main__":
    main()
