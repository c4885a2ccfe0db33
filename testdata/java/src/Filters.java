import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.RowType;

/** Fails if a read that trusts a table's statistics, buckets, indexes or row counts disagrees with a plain one. */
final class Filters {
    private final FileStoreTable table;
    private final RowType type;
    private final PredicateBuilder where;
    private final Random random;
    private final List<InternalRow> rows;

    Filters(FileStoreTable table, long seed) throws Exception {
        this.table = table;
        type = table.rowType();
        where = new PredicateBuilder(type);
        random = new Random(seed);
        rows = read(table.newReadBuilder());
    }

    void check() throws Exception {
        List<Split> splits = table.newReadBuilder().newScan().plan().splits();
        if (splits.stream().allMatch(split -> split.mergedRowCount().isPresent())) {
            long count = splits.stream().mapToLong(split -> split.mergedRowCount().getAsLong()).sum();
            if (count != rows.size()) {
                throw new IllegalStateException("the manifests count " + count + " rows of " + rows.size());
            }
        }
        if (rows.isEmpty()) {
            return;
        }
        InternalRow wanted = sample();
        List<Predicate> wholeRow = new ArrayList<>();
        for (int column = 0; column < type.getFieldCount(); column++) {
            wholeRow.add(equal(column, value(wanted, column)));
            check(condition(column));
        }
        check(PredicateBuilder.and(wholeRow));
    }

    private void check(Predicate filter) throws Exception {
        // Java's own statistics and Parquet's filters each order NaN and the zeros in their own way.
        java.util.function.Predicate<InternalRow> counts = row -> filter.test(row) && !hasOddFloat(row);
        long got = read(table.newReadBuilder().withFilter(filter)).stream().filter(counts).count();
        long want = rows.stream().filter(counts).count();
        if (got != want) {
            throw new IllegalStateException(filter + " finds " + got + " rows of " + want);
        }
    }

    private Predicate condition(int column) {
        Object value = value(sample(), column);
        if (value == null) {
            return where.isNull(column);
        }
        // Java has no order for booleans in Parquet.
        return switch (value instanceof Boolean ? 0 : random.nextInt(8)) {
            case 1 -> where.lessOrEqual(column, value);
            case 2 -> where.greaterOrEqual(column, value);
            case 3 -> where.notEqual(column, value);
            case 4 -> where.isNotNull(column);
            default -> where.equal(column, value);
        };
    }

    private Predicate equal(int column, Object value) {
        return value == null ? where.isNull(column) : where.equal(column, value);
    }

    private boolean hasOddFloat(InternalRow row) {
        for (int column = 0; column < type.getFieldCount(); column++) {
            Object value = value(row, column);
            if ((value instanceof Float || value instanceof Double) && !(Math.abs(((Number) value).doubleValue()) > 0)) {
                return true;
            }
        }
        return false;
    }

    private InternalRow sample() {
        return rows.get(random.nextInt(rows.size()));
    }

    private Object value(InternalRow row, int column) {
        return InternalRow.createFieldGetter(type.getTypeAt(column).nullable(), column).getFieldOrNull(row);
    }

    private List<InternalRow> read(ReadBuilder builder) throws Exception {
        List<InternalRow> found = new ArrayList<>();
        InternalRowSerializer serializer = new InternalRowSerializer(type);
        builder.newRead().createReader(builder.newScan().plan()).forEachRemaining(row -> found.add(serializer.toBinaryRow(row).copy()));
        return found;
    }
}
