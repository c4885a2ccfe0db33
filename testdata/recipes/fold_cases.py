"""Tables in the cases database whose rows are folded from several records."""

from random import Random

from recipes.steps import WRITE_ONLY, Change, Options, Table, pages
from recipes.values import pick

# Each aggregated column is named after its function.
RETRACTING = {
    "sum_i8": "TINYINT",
    "sum_i64": "BIGINT",
    "sum_f32": "FLOAT",
    "sum_d9": "DECIMAL(9, 2)",
    "sum_d38": "DECIMAL(38, 10)",
    "last_value_s": "STRING",
    "last_non_null_value_d": "DATE",
}
ADDING = {
    "product_i32": "INT",
    "product_d20": "DECIMAL(20, 2)",
    "min_s": "STRING",
    "max_f64": "DOUBLE",
    "first_value_i32": "INT",
    "first_non_null_value_ts": "TIMESTAMP(9)",
    "listagg_all": "STRING",
    "listagg_distinct": "STRING",
    "bool_and_b": "BOOLEAN",
    "bool_or_b": "BOOLEAN",
}


def functions(columns: dict[str, str]) -> dict[str, object]:
    options: dict[str, object] = {f"fields.{name}.aggregate-function": name.rsplit("_", 1)[0] for name in columns}
    options |= {f"fields.{name}.ignore-retract": True for name in columns if name in ADDING}
    return options | {f"fields.{name}.distinct": True for name in columns if name.endswith("distinct")}


def history(name: str, values: dict[str, str], options: Options) -> None:
    """A compacted base and three commits over it, which leave some keys alone."""
    random = Random(name)
    table = Table(f"cases.{name}", {"k": "INT", **values}, ["k"], options={"bucket": 1, **pages(8), **options})

    def change(k: int, kinds: list[str]) -> Change:
        return {random.choice(kinds): [k, *(pick(random, kind, 3, 0.25, 0.05) for kind in values.values())]}

    table.write(change(k, ["+I"]) for k in range(0, 120, 2)).compact()
    for _ in range(3):
        table.write(
            (change(k, ["+I", "+U", "+I", "-U", "-D"]) for k in random.choices(range(30, 90), k=40)), WRITE_ONLY
        )


def build() -> None:
    aggregation, update = {"merge-engine": "aggregation"}, {"merge-engine": "partial-update"}
    history("fold_aggregation", RETRACTING | ADDING, aggregation | functions(RETRACTING | ADDING))
    removing = {"aggregation.remove-record-on-delete": True, "sequence.field": "seq"}
    history("fold_aggregation_removing", {"seq": "INT", **RETRACTING}, aggregation | functions(RETRACTING) | removing)
    history("fold_update_removing", RETRACTING, update | {"partial-update.remove-record-on-delete": True})

    columns = {"a": "STRING", "ga": "INT", "gb1": "INT", "gb2": "DATE", "loose": "INT", **RETRACTING, **ADDING}
    groups = {
        "fields.ga.sequence-group": ",".join(["a", *RETRACTING]),
        "fields.gb1,gb2.sequence-group": ",".join(ADDING),
        "partial-update.remove-record-on-sequence-group": "ga",
    }
    history("fold_update_groups", columns, update | functions(RETRACTING | ADDING) | groups)
