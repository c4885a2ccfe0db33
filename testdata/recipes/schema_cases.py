"""Tables in the cases database that vary schemas, partitions, names, versions and table features."""

from recipes.merge_cases import ONE_BUCKET, PAIR
from recipes.steps import LATEST_ONLY, WRITE_ONLY, Options, Table, delete


def build() -> None:
    evolution()
    retyped()
    partitions()
    empty()
    names()
    join_sides()
    tags()
    features()


def evolution() -> None:
    columns = {"k": "INT", "a": "STRING", "b": "INT", "c": "STRING"}
    for name, key, options in (("append", [], {}), ("merged", ["k"], ONE_BUCKET)):
        table = Table(f"cases.evolved_{name}", columns, key, options=options)
        table.write([k, f"a{k}", k * 10, f"c{k}"] for k in range(6))
        table.drop("b").add("added", "DATE").write([k, f"A{k}", f"C{k}", "2024-01-31"] for k in range(4, 8))
        table.rename("a", "swap").rename("c", "a").rename("swap", "c").rename("k", "id").add("b", "INT")
        table.write([k, f"was a {k}", f"was c {k}", None, k] for k in (0, 7, 8))
        table.add("unwritten", "STRING")


def retyped() -> None:
    changes: dict[str, tuple[str, str, list[object], object]] = {
        "wider": ("INT", "BIGINT", [-(2**31), 7, 2**31 - 1], 2**40),
        "narrower": ("INT", "TINYINT", [-129, 7, 300], 44),
        "doubled": ("FLOAT", "DOUBLE", [0.1, "NaN", -2.5], 0.1),
        "truncated": ("DOUBLE", "INT", [-2.9, "NaN", 1e20], 3),
        "rounded": ("DECIMAL(10, 3)", "DECIMAL(5, 2)", ["1.005", "-1.005", "99999.999"], "1.01"),
        "widened": ("DECIMAL(9, 2)", "DECIMAL(30, 4)", ["-2.00", "2.00", "9999999.99"], "2.0001"),
        "exact": ("BIGINT", "DECIMAL(12, 2)", [-5, 0, 2**62], "0.50"),
        "spelled": ("INT", "STRING", [-5, 9, 10], "text"),
        "cut": ("STRING", "VARCHAR(3)", ["ab", "abcdef", "湖湖湖湖"], "abc"),
        "dated": ("TIMESTAMP(3)", "DATE", ["1969-12-31 23:00:00", "2024-01-31 23:59:59.999", None], "2024-01-31"),
    }
    table = Table("cases.retyped", {"id": "INT", **{name: change[0] for name, change in changes.items()}})
    table.write([[i, *(change[2][i] for change in changes.values())] for i in range(3)] + [[3, *[None] * len(changes)]])
    for name, change in changes.items():
        table.retype(name, change[1])
    table.write([[4, *(change[3] for change in changes.values())]])


def partitions() -> None:
    # Folder names stay legal and distinct on macOS and Windows.
    texts = [None, "", "a b", "a/b", "x=1%", "q?*:\"'#", "tab\t", "湖", "a+b", "[{^}]\\"]
    Table("cases.partition_strings", {"id": "INT", "p": "STRING"}, partition=["p"]).write(
        [i, text] for i, text in enumerate(texts)
    )
    for name, legacy in (("legacy", True), ("cast", False)):
        options = {"partition.legacy-name": legacy}
        columns = {"id": "INT", "d": "DATE", "ts": "TIMESTAMP(3)"}
        Table(f"cases.partition_times_{name}", columns, partition=["d", "ts"], options=options).write(
            [
                [1, "2024-01-01", "2024-01-01 03:04:00"],
                [2, "2024-01-01", "2024-01-01 03:04:05.120"],
                [3, "1969-12-31", None],
                [4, None, "1969-12-31 23:59:59"],
            ]
        )
        columns = {"id": "INT", "i": "BIGINT", "b": "BOOLEAN", "m": "DECIMAL(5, 2)", "f": "DOUBLE"}
        options_with_null_name = {**options, "partition.default-name": "none"}
        Table(f"cases.partition_numbers_{name}", columns, (), ["i", "b", "m", "f"], options_with_null_name).write(
            [[1, -7, True, "1.50", 1.0], [2, 2**40, False, "-0.05", 1e10], [3, None, None, None, None]]
        )

    keyed = Table("cases.partition_keyed", {"k": "INT", "d": "DATE", "v": "STRING"}, ["k", "d"], ["d"], ONE_BUCKET)
    keyed.write([k, f"2024-01-0{day}", "a"] for k in range(4) for day in (1, 2, 3))
    keyed.write([[1, "2024-01-01", "b"], delete([2, "2024-01-02", None])]).overwrite([[9, "2024-01-03", "overwritten"]])


def empty() -> None:
    Table("cases.empty_append", PAIR)
    Table("cases.empty_keyed", PAIR, ["k"], options=ONE_BUCKET)
    Table("cases.emptied", PAIR, ["k"], options=ONE_BUCKET).write([[1, "a"]]).write([delete([1, "a"])]).compact()


def names() -> None:
    columns = {"OrderId": "INT", "Total Price": "DECIMAL(6, 2)", "select": "STRING", "größe": "INT"}
    table = Table("cases.MixedCase", columns, ["OrderId"], options=ONE_BUCKET)
    table.write([[1, "1.50", "a", 1], [2, "2.50", "b", 2]]).compact().write([[2, "3.50", "c", 3], [3, None, "d", 4]])


def join_sides() -> None:
    """Two tables with duplicate, NULL and unmatched keys of differing types."""
    columns = {"id": "INT", "k": "INT", "s": "STRING", "m": "DECIMAL(6, 2)", "f": "DOUBLE", "v": "INT"}
    Table("cases.lefts", columns).write(
        [
            [1, 1, "a", "1.00", 1.0, 10],
            [2, 2, "b", "2.50", 2.5, 20],
            [3, 2, "B", "2.50", 0.0, None],
            [4, 3, "", "-3.00", -3.0, 40],
            [5, None, None, None, None, 50],
            [6, None, "a", "0.00", 0.5, 5],
            [7, 7, "only left", "7.25", 7.25, 70],
        ]
    )
    columns = {"id": "INT", "k": "BIGINT", "s": "VARCHAR(20)", "m": "DECIMAL(22, 4)", "f": "DOUBLE", "v": "INT"}
    Table("cases.rights", columns).write(
        [
            [1, 1, "a", "1.0000", 1.0, 15],
            [2, 2, "b", "2.5000", 2.5, 15],
            [3, 2, "b", "2.5001", "-0.0", 25],
            [4, 3, "", "-3.0000", 3.0, None],
            [5, None, None, None, None, 50],
            [6, 2**32 + 1, "only right", "9.0000", 9.0, 90],
        ]
    )


def tags() -> None:
    """The first two tags outlive their snapshots."""
    table = Table("cases.tagged", PAIR, ["k"], options={**ONE_BUCKET, **LATEST_ONLY})
    table.write([[1, "a"], [2, "a"]]).tag("2024-01-31")
    table.add("w", "INT").write([[2, "b", 1], delete([1, None, None])]).tag("v1.0")
    table.drop("v").write([[3, 3]]).compact().tag("newest")


def features() -> None:
    columns = {"id": "INT", "wall": "TIMESTAMP(6)", "zoned": "TIMESTAMP(6) WITH LOCAL TIME ZONE"}
    orc = Table("cases.orc", columns, options={"file.format": "orc"})
    orc.zone("Asia/Shanghai").write([[1, "2024-03-01 16:00:00.000001", "2024-03-01 16:00:00.000001"]]).zone("UTC")

    options = {**ONE_BUCKET, **WRITE_ONLY, "merge-engine": "partial-update"}
    partial = Table("cases.partial_update", {**PAIR, "w": "INT"}, ["k"], options=options)
    partial.write([[1, "a", None]]).write([[1, None, 2]])

    row = {"type": "ROW", "fields": [{"name": "a", "type": "INT"}, {"name": "b", "type": "INT"}]}
    nested = Table(
        "cases.nested", {"k": "INT", "tags": {"type": "ARRAY", "element": "STRING"}, "r": row, "v": "STRING"}
    )
    nested.write([[1, ["x", None], [1, 2], "a"], [2, None, None, "b"]])
    nested.rename("r.a", "c").drop("r.b").add("r.b", "INT").write([[3, [], [3, 4], "c"]])

    tracked: Options = {"row-tracking.enabled": True, "compaction.min.file-num": 2}
    Table("cases.row_tracking", PAIR, options=tracked).write([[1, "a"], [2, "b"]]).write([[3, "c"]])
    evolving = Table("cases.data_evolution", PAIR, options={**tracked, "data-evolution.enabled": True})
    evolving.write([[1, "a"], [2, "b"]]).patch(["v"], [["A"], [None]])

    main = Table("cases.fallback_branch", {"p": "INT", **PAIR}, partition=["p"])
    main.branch("stream").write([[1, 1, "hidden"], [2, 2, "from the branch"]])
    main.write([[1, 1, "from main"]]).set("scan.fallback-branch", "stream")
