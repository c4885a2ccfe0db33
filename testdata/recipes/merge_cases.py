"""Tables in the cases database that vary keys, buckets and how versions of a key are resolved."""

from random import Random

from recipes.steps import DELETION_VECTORS, WRITE_ONLY, Change, Options, Table, delete, pages, row_groups
from recipes.values import extremes, ordinary

PAIR = {"k": "INT", "v": "STRING"}
ONE_BUCKET: Options = {"bucket": 1}
PROMOTE: Options = {"compaction.force-up-level-0": True}


def build() -> None:
    buckets()
    keys()
    sequences()
    engines()
    levels()
    deletion_vectors()
    paged()


def versions(keys: range, label: str) -> list[Change]:
    return [[k, f"{label}{k}"] for k in keys]


def deletes(keys: range) -> list[Change]:
    return [delete([k, None]) for k in keys]


def buckets() -> None:
    for function in ("default", "mod", "hive"):
        table = Table(f"cases.bucket_{function}", PAIR, ["k"], options={"bucket": 3, "bucket-function.type": function})
        table.write(versions(range(-20, 20), "a")).write(versions(range(-20, 20, 3), "b") + deletes(range(-5, 5, 2)))

    dynamic = Table("cases.bucket_dynamic", PAIR, ["k"])
    dynamic.write(versions(range(10), "a"), bucket=0).write(versions(range(10, 20), "a"), bucket=1)
    dynamic.write(versions(range(10, 20, 3), "b") + deletes(range(11, 13)), bucket=1)

    Table("cases.bucket_unaware", PAIR).write(versions(range(10), "a")).write(versions(range(5, 15), "a"))
    fixed = Table("cases.bucket_append", PAIR, options={"bucket": 3, "bucket-key": "k"})
    fixed.write([*versions(range(20), "a"), *versions(range(5), "a"), [None, "no key"]])

    rescaled = Table("cases.bucket_rescaled", {"p": "INT", **PAIR}, ["p", "k"], ["p"], {"bucket": 2})
    rescaled.write([1, k, f"a{k}"] for k in range(20)).set("bucket", 3).write([2, k, f"b{k}"] for k in range(20))


def keys() -> None:
    key_types = {
        "string": ["STRING"],
        "binary": ["BYTES"],
        "decimal": ["DECIMAL(30, 4)"],
        "float": ["DOUBLE"],
        "timestamp": ["TIMESTAMP(9)"],
        "composite": ["BOOLEAN", "STRING", "DATE", "BIGINT"],
    }
    random = Random(4)
    for name, types in key_types.items():
        choices = [extremes(t) + [ordinary(t, n) for n in range(-8, 8)] for t in types]
        if len(types) == 1:
            candidates = [[value] for value in choices[0]]
        else:
            candidates = [[random.choice(values[:5]) for values in choices] for _ in range(60)]
        key = [f"k{i + 1}" for i in range(len(types))]
        columns = {"v": "INT", **dict(zip(key, types, strict=True))}
        table = Table(f"cases.key_{name}", columns, key, options={"bucket": 2, **row_groups(100)})
        table.write([i, *k] for i, k in enumerate(candidates))
        changes: list[Change] = [[100 + i, *k] for i, k in enumerate(candidates) if i % 3 == 0]
        table.write(changes + [delete([None, *k]) for k in candidates[1::7]])

    nullable = Table("cases.key_nullable", PAIR, ["k"], options={"bucket": 2, "primary-key.nullable": True})
    nullable.write([[None, "a"], *versions(range(-2, 3), "a")]).write([[None, "b"], [0, "b"]])


def sequences() -> None:
    columns = {"k": "INT", "seq": "BIGINT", "v": "STRING"}
    first: list[Change] = [[k, seq, "first"] for k, seq in enumerate([5, 5, 5, 5, None, None, 5, 5, -5])]
    second: list[Change] = [[k, seq, "second"] for k, seq in enumerate([4, 5, 6, None, 5, None])]
    second += [delete([6, 4, None]), delete([7, 6, None])]
    for order in ("ascending", "descending"):
        options = {**ONE_BUCKET, "sequence.field": "seq", "sequence.field.sort-order": order}
        table = Table(f"cases.sequence_{order}", columns, ["k"], options=options)
        table.write(first).write(second).write([[7, 5, "third"], [8, -6, "third"], [2, 5, "third"]])

    columns = {"k": "INT", "at": "TIMESTAMP(6)", "tie": "STRING", "v": "INT"}
    table = Table("cases.sequence_two_fields", columns, ["k"], options={**ONE_BUCKET, "sequence.field": "at,tie"})
    random = Random(5)
    for v in range(3):
        times = [None, "1969-12-31 23:59:59.999999", "2024-01-01 00:00:00"]
        table.write([k, random.choice(times), random.choice([None, "a", "é"]), v] for k in range(30))


def engines() -> None:
    # The option comes last, so that the files still hold the retractions that readers must ignore.
    ignoring = Table("cases.ignore_delete", PAIR, ["k"], options=ONE_BUCKET).write(versions(range(5), "a"))
    ignoring.write(deletes(range(3, 7)) + versions(range(1), "b")).set("ignore-delete", True)

    first_row = Table("cases.first_row", PAIR, ["k"], options={**ONE_BUCKET, "merge-engine": "first-row"})
    first_row.write(versions(range(5), "a")).write(versions(range(3, 8), "b"))
    first_row.write(versions(range(6, 10), "hidden"), WRITE_ONLY)

    kinds = Table("cases.row_kinds", {"k": "INT", "v": "STRING NOT NULL"}, ["k"], options=ONE_BUCKET)
    kinds.write([*versions(range(5), "a"), delete([9, "never added"])])
    kinds.write([{"-U": [0, "a0"]}, {"-U": [1, "a1"]}, {"+U": [1, "b1"]}, delete([2, "a2"]), delete([3, "a3"])])
    kinds.write([[3, "back"]])

    lone = Table("cases.lone_file", PAIR, ["k"], options=ONE_BUCKET)
    lone.write(versions(range(5), "a") + deletes(range(3, 8)))

    thin = Table("cases.thin", PAIR, ["k"], options=ONE_BUCKET).write(versions(range(10), "full"))
    thin.set("data-file.thin-mode", True).write(versions(range(5, 15), "thin") + deletes(range(2)))


def stack_levels(table: Table) -> Table:
    """Leaves versions of the same keys on three levels above level 0."""
    table.write(versions(range(600), "a")).compact()
    table.write(versions(range(0, 600, 3), "b") + deletes(range(1, 600, 50)), PROMOTE)
    return table.write(versions(range(0, 600, 100), "c"), PROMOTE)


def levels() -> None:
    read_optimized = Table("cases.read_optimized", PAIR, ["k"], options={"bucket": 2}).write(versions(range(10), "a"))
    read_optimized.tag("before").compact().write(versions(range(5, 15), "b") + deletes(range(2)))

    one_key = Table("cases.one_key", PAIR, ["k"], options=ONE_BUCKET)
    one_key.write([[1, "a"]]).write([[1, "b"]]).write([[1, "c"]])

    sections = Table("cases.sections", PAIR, ["k"], options={**ONE_BUCKET, **WRITE_ONLY})
    for i, (start, stop) in enumerate([(0, 10), (20, 30), (9, 15), (40, 50), (29, 30), (42, 44)]):
        sections.write(versions(range(start, stop), "abcdef"[i]))

    options = {**ONE_BUCKET, "compaction.size-ratio": 0, "deletion-vectors.modifiable": True}
    stack_levels(Table("cases.levels", PAIR, ["k"], options=options))
    stack_levels(Table("cases.dv_switched_on", PAIR, ["k"], options=options)).set("deletion-vectors.enabled", True)


def deletion_vectors() -> None:
    for bits in (32, 64):
        options = {**ONE_BUCKET, **DELETION_VECTORS, "deletion-vectors.bitmap64": bits == 64, **row_groups(200)}
        table = Table(f"cases.dv{bits}", PAIR, ["k"], options=options).write(versions(range(600), "a"))
        table.write(versions(range(0, 600, 7), "b") + deletes(range(190, 320))).write(deletes(range(0, 600, 599)))

    pending = Table("cases.dv_level0", PAIR, ["k"], options={**ONE_BUCKET, **DELETION_VECTORS})
    pending.write(versions(range(10), "a")).write(deletes(range(1)))
    pending.write(versions(range(8, 12), "hidden") + deletes(range(1, 2)), WRITE_ONLY)

    options = {"bucket": 2, **DELETION_VECTORS, "index-file-in-data-file-dir": True}
    beside = Table("cases.dv_beside_data", {"p": "INT", **PAIR}, ["p", "k"], ["p"], options)
    beside.write([k % 2, k, f"a{k}"] for k in range(200)).write([[1, 1, "b"], delete([0, 2, None])])


def paged() -> None:
    """Keyed tables whose row groups have many pages."""
    for name, mode in (("merged", WRITE_ONLY), ("vectors", DELETION_VECTORS)):
        table = Table(f"cases.paged_{name}", PAIR, ["k"], options={**ONE_BUCKET, **mode, **pages(25)})
        table.write(versions(range(600), "a")).compact()
        table.write(versions(range(0, 700, 5), "b") + deletes(range(190, 320))).write(versions(range(300, 310), "c"))
