import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.StreamTableScan;
import org.apache.paimon.types.RowKind;

/** Prints the rows that a streaming consumer of a table holds, once it has read a snapshot (0 for none) and all later changes. */
final class Replay {
    private final FileStoreTable table;
    private final Map<List<JsonNode>, JsonNode> rows = new HashMap<>();

    Replay(FileStoreTable table) {
        this.table = table;
    }

    void print(long since) throws Exception {
        if (since > 0) {
            table.newRead().createReader(table.newSnapshotReader().withSnapshot(since).read()).forEachRemaining(row -> apply(row, false));
        }
        boolean exact = !table.options().get("changelog-producer").equals("input");
        StreamTableScan scan = table.newStreamScan();
        scan.restore(since + 1);
        for (long latest = table.snapshotManager().latestSnapshotId(); scan.checkpoint() <= latest; ) {
            table.newRead().createReader(scan.plan()).forEachRemaining(row -> apply(row, exact));
        }
        ObjectNode answer = JsonNodeFactory.instance.objectNode();
        answer.putArray("rows").addAll(rows.values());
        System.out.println(answer);
    }

    /** An exact changelog retracts just what the consumer holds, before it adds the key again. */
    private void apply(InternalRow row, boolean exact) {
        JsonNode values = Values.toJson(row, table.rowType());
        List<JsonNode> key = table.primaryKeys().stream().map(name -> values.get(table.rowType().getFieldIndex(name))).toList();
        RowKind kind = row.getRowKind();
        JsonNode held = kind.isAdd() ? rows.put(key, values) : rows.remove(key);
        if (exact && (kind.isAdd() ? held != null : !values.equals(held))) {
            throw new IllegalStateException("the changelog has " + kind.shortString() + values + " while the consumer holds " + held);
        }
    }
}
