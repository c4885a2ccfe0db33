"""Checks the MySQL port with PyMySQL, SQLAlchemy's reflection and pandas."""

import warnings
from collections.abc import Callable
from datetime import datetime, time, timedelta

import pandas as pd
import pymysql
import sqlalchemy as sa
from expected import ADDRESS, PASSWORD, SCALARS, same

ROW = SCALARS | {
    "clock": time(23, 59, 58, 120000),
    "nanos": datetime(2024, 1, 31, 8, 0, 0, 123456),
    "zoned": datetime(2024, 1, 31, 9, 0, 0, 120000),
    "list": [1, None],
    "pairs": {"k": 1},
    "rec": {"x": 1, "y": "z"},
}


def connect(password: str) -> sa.Engine:
    url = f"mysql+pymysql://root:{password}@{ADDRESS}/paimon.d"
    return sa.create_engine(url, connect_args={"init_command": "SET time_zone = '+01:00'"})


def browse(engine: sa.Engine) -> None:
    inspector = sa.inspect(engine)
    same(inspector.get_schema_names(), ["d", "information_schema"])
    same(inspector.get_table_names(), ["every", "visits"])
    same(inspector.get_view_names(), ["names"])
    same((inspector.has_table("every"), inspector.has_table("nothing")), (True, False))
    same(inspector.get_table_comment("every"), {"text": "all types"})
    same([inspector.get_pk_constraint(t)["constrained_columns"] for t in ("every", "visits")], [["id"], ["k"]])
    same((inspector.get_foreign_keys("every"), inspector.get_indexes("every")), ([], []))
    same(
        [(c["name"], str(c["type"])) for c in inspector.get_columns("names")], [("id", "INTEGER"), ("v", "VARCHAR(20)")]
    )
    same(inspector.get_columns("every$snapshots")[0]["name"], "snapshot_id")
    columns = inspector.get_columns("every")
    same((columns[0]["nullable"], columns[0]["comment"], columns[1]["nullable"]), (False, "it's the key", True))
    same(
        " ".join(type(c["type"]).__name__ for c in columns),
        "INTEGER BOOLEAN TINYINT SMALLINT BIGINT FLOAT DOUBLE DECIMAL DECIMAL CHAR VARCHAR TEXT BINARY VARBINARY DATE "
        "TIME DATETIME DATETIME DATETIME JSON JSON JSON",
    )


def query(engine: sa.Engine) -> None:
    every = sa.Table("every", sa.MetaData(), autoload_with=engine)
    with engine.connect() as connection:
        first, second = connection.execute(every.select().order_by(every.c.id)).mappings()
        same(dict(first) | {"g": float(first["g"])}, ROW)
        same(dict(second), dict.fromkeys(ROW) | {"id": 2})
        for name, value in (SCALARS | {"clock": timedelta(seconds=86398.12)}).items():
            found = connection.exec_driver_sql(f"SELECT id FROM every WHERE {name} = %s", (value,))
            same((name, found.scalars().all()), (name, [1]))
    frame = pd.read_sql_table("every", engine).sort_values("id")
    same((frame.shape, frame["v"].iloc[0], frame["ts"].iloc[0]), ((2, len(ROW)), ROW["v"], ROW["ts"]))


def write(engine: sa.Engine) -> None:
    frame = pd.DataFrame({"k": [1, 2], "x": [0.5, 1.5], "name": ["a", "b"], "yes": [True, False]})
    frame.to_sql("framed", engine, index=False)
    same(pd.read_sql("SELECT * FROM framed ORDER BY k", engine).to_dict(), frame.to_dict())
    with engine.connect() as connection:
        same(connection.exec_driver_sql("INSERT INTO visits VALUES (%s, %s)", [(1, 2), (2, 3)]).rowcount, 2)
        same(code_of(connection.rollback), 1196)


def code_of(action: Callable[[], object]) -> object:
    try:
        action()
    except sa.exc.DBAPIError as error:
        assert isinstance(error.orig, pymysql.Error)
        return error.orig.args[0]
    return None


def main() -> None:
    warnings.simplefilter("error", sa.exc.SAWarning)
    engine = connect(PASSWORD)
    browse(engine)
    query(engine)
    write(engine)
    same(code_of(connect("wrong").connect), 1045)


if __name__ == "__main__":
    main()
