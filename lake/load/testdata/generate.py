"""Writes the Parquet files in this folder with pyarrow."""

from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq

kinds = pa.table(
    {
        "u8": pa.array([255, 0, None], pa.uint8()),
        "u16": pa.array([65535, 0, None], pa.uint16()),
        "u32": pa.array([2**32 - 1, 0, None], pa.uint32()),
        "u64": pa.array([2**64 - 1, 0, None], pa.uint64()),
        "i8": pa.array([-128, 0, None], pa.int8()),
        "half": pa.array([1.5, -65504.0, None], pa.float32()).cast(pa.float16()),
        "ns": pa.array([1706688000123456789, -1, None], pa.timestamp("ns")),
        "tz": pa.array([1706688000123456, 0, None], pa.timestamp("us", "Asia/Tokyo")),
        "tod": pa.array([28800120000, 0, None], pa.time64("us")),
        "id": pa.array([UUID("123e4567-e89b-12d3-a456-426614174000").bytes, bytes(16), None], pa.uuid()),
        "dec": pa.array([Decimal("12345678901234567890.123456789"), Decimal("-1e-9"), None], pa.decimal128(38, 9)),
        "nothing": pa.nulls(3),
        "fixed": pa.array([b"ab", b"\0\xff", None], pa.binary(2)),
        "word": pa.array(["a", "b", None]).dictionary_encode(),
    }
)
refused = pa.table(
    {
        "n": [1, 2],
        "tod": pa.array([0, 28800120001], pa.time64("us")),
        "big": pa.array([Decimal(1), None], pa.decimal256(50, 0)),
    }
)
pq.write_table(kinds, "kinds.parquet", store_schema=False, row_group_size=2, write_statistics=False)
pq.write_table(kinds.select(["ns"]), "int96.parquet", store_schema=False, use_deprecated_int96_timestamps=True)
pq.write_table(refused, "refused.parquet", store_schema=False)
