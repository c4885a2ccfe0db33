import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.apache.paimon.data.*;
import org.apache.paimon.format.FileFormat;
import org.apache.paimon.format.FormatReaderContext;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.options.Options;
import org.apache.paimon.reader.RecordReaderIterator;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.*;
import org.apache.paimon.utils.InternalRowUtils;

/** Loads tpchgen-cli's Parquet files into one table mode. Every mode ends up holding exactly the TPC-H rows. */
final class Tpch {
    private record Spec(String name, int buckets, List<String> key, String columns) {}

    private interface Visitor {
        void visit(GenericRow row, int percentile) throws Exception;
    }

    /** Column types: L bigint, I int, M decimal(15,2), D date, S string. */
    private static final List<Spec> TABLES = List.of(
            new Spec("region", 1, List.of("r_regionkey"), "r_regionkey:L r_name:S r_comment:S"),
            new Spec("nation", 1, List.of("n_nationkey"), "n_nationkey:L n_name:S n_regionkey:L n_comment:S"),
            new Spec("supplier", 1, List.of("s_suppkey"), "s_suppkey:L s_name:S s_address:S s_nationkey:L s_phone:S s_acctbal:M s_comment:S"),
            new Spec("customer", 4, List.of("c_custkey"), "c_custkey:L c_name:S c_address:S c_nationkey:L c_phone:S c_acctbal:M c_mktsegment:S c_comment:S"),
            new Spec("part", 4, List.of("p_partkey"), "p_partkey:L p_name:S p_mfgr:S p_brand:S p_type:S p_size:I p_container:S p_retailprice:M p_comment:S"),
            new Spec("partsupp", 4, List.of("ps_partkey", "ps_suppkey"), "ps_partkey:L ps_suppkey:L ps_availqty:I ps_supplycost:M ps_comment:S"),
            new Spec("orders", 4, List.of("o_orderkey"), "o_orderkey:L o_custkey:L o_orderstatus:S o_totalprice:M o_orderdate:D o_orderpriority:S o_clerk:S o_shippriority:I o_comment:S"),
            new Spec("lineitem", 4, List.of("l_orderkey", "l_linenumber"), "l_orderkey:L l_partkey:L l_suppkey:L l_linenumber:I l_quantity:M l_extendedprice:M l_discount:M l_tax:M"
                    + " l_returnflag:S l_linestatus:S l_shipdate:D l_commitdate:D l_receiptdate:D l_shipinstruct:S l_shipmode:S l_comment:S"));
    private static final Map<String, DataType> TYPES = Map.of(
            "L", DataTypes.BIGINT(), "I", DataTypes.INT(), "M", DataTypes.DECIMAL(15, 2), "D", DataTypes.DATE(), "S", DataTypes.STRING());
    private static final int ROUNDS = 4;
    private static final int PERCENT_PER_ROUND = 5;
    private static final int GHOST_PERCENTILE = 99;

    static void load(Lake lake, String source, String mode, List<String> only) throws Exception {
        for (Spec spec : TABLES) {
            if (!only.isEmpty() && !only.contains(spec.name)) {
                continue;
            }
            String name = mode + "." + spec.name;
            Path file = new Path(source, spec.name + ".parquet");
            Schema schema = schema(spec, mode);
            RowType type = schema.rowType();
            lake.create(name, schema);
            boolean history = !List.of("append", "cow", "orc").contains(mode);
            long start = System.nanoTime();
            lake.commit(name, Map.of("write-only", "true"), false, (write, table) -> read(file, type, (row, percentile) -> {
                write.write(history && percentile < ROUNDS * PERCENT_PER_ROUND ? stale(row, type) : row);
                if (history && percentile == GHOST_PERCENTILE) {
                    write.write(ghost(row, type, spec));
                }
            }));
            System.err.printf("%s: first commit took %.1f s%n", name, (System.nanoTime() - start) / 1e9);
            if (!mode.equals("append")) {
                lake.compact(name, true);
            }
            for (int round = 0; history && round < ROUNDS; round++) {
                int current = round;
                lake.commit(name, Map.of("write-only", "" + !mode.equals("mow")), false, (write, table) -> read(file, type, (row, percentile) -> {
                    if (percentile / PERCENT_PER_ROUND == current) {
                        write.write(row);
                    } else if (percentile == GHOST_PERCENTILE && current == ROUNDS - 1) {
                        GenericRow ghost = ghost(row, type, spec);
                        ghost.setRowKind(RowKind.DELETE);
                        write.write(ghost);
                    }
                }));
            }
        }
    }

    /** Fills empty tables, each from the Parquet file of its name. */
    static void fill(Lake lake, String source, String database, List<String> tables) throws Exception {
        for (String table : tables) {
            String name = database + "." + table;
            RowType type = lake.table(name).rowType();
            lake.commit(name, Map.of("write-only", "true"), false,
                    (write, unused) -> read(new Path(source, table + ".parquet"), type, (row, percentile) -> write.write(row)));
        }
    }

    private static Schema schema(Spec spec, String mode) {
        Schema.Builder schema = Schema.newBuilder();
        for (String column : spec.columns.split(" ")) {
            schema.column(column.split(":")[0], TYPES.get(column.split(":")[1]));
        }
        if (!mode.equals("append")) {
            schema.primaryKey(spec.key).option("bucket-key", spec.key.get(0)).option("bucket", mode.equals("mor1") ? "1" : "" + spec.buckets);
        }
        switch (mode) {
            case "append", "mor", "mor1" -> { }
            case "cow" -> schema.option("full-compaction.delta-commits", "1");
            case "orc" -> schema.option("full-compaction.delta-commits", "1").option("file.format", "orc");
            case "partial" -> schema.option("merge-engine", "partial-update").option("partial-update.remove-record-on-delete", "true");
            case "aggregated" -> schema.option("merge-engine", "aggregation").option("aggregation.remove-record-on-delete", "true");
            case "mow" -> schema.option("deletion-vectors.enabled", "true");
            default -> throw new IllegalArgumentException("unknown mode " + mode);
        }
        return schema.build();
    }

    private static void read(Path file, RowType type, Visitor visitor) throws Exception {
        LocalFileIO io = LocalFileIO.create();
        var factory = FileFormat.fromIdentifier("parquet", new Options()).createReaderFactory(type, type, null);
        var rows = new RecordReaderIterator<>(factory.createReader(new FormatReaderContext(io, file, io.getFileSize(file), null, null)));
        var random = new java.util.SplittableRandom(1);
        while (rows.hasNext()) {
            visitor.visit((GenericRow) InternalRowUtils.copyInternalRow(rows.next(), type), random.nextInt(100));
        }
        rows.close();
    }

    /** An earlier version of the row: a reader that lets it through gets wrong answers. */
    private static GenericRow stale(GenericRow row, RowType type) {
        GenericRow old = (GenericRow) InternalRowUtils.copyInternalRow(row, type);
        for (int i = 0; i < type.getFieldCount(); i++) {
            switch (type.getTypeAt(i).getTypeRoot()) {
                case DECIMAL -> old.setField(i, Decimal.fromBigDecimal(row.getDecimal(i, 15, 2).toBigDecimal().add(new BigDecimal("0.01")), 15, 2));
                case DATE -> old.setField(i, row.getInt(i) - 30);
                default -> { }
            }
        }
        return old;
    }

    /** A copy under a key that TPC-H does not use, to be deleted in the last round. */
    private static GenericRow ghost(GenericRow row, RowType type, Spec spec) {
        GenericRow ghost = (GenericRow) InternalRowUtils.copyInternalRow(row, type);
        int i = type.getFieldIndex(spec.key.get(spec.key.size() - 1));
        if (row.getField(i) instanceof Long key) {
            ghost.setField(i, -key - 1);
        } else {
            ghost.setField(i, -row.getInt(i) - 1);
        }
        return ghost;
    }
}
