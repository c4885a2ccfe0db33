import java.util.List;
import java.util.TreeSet;
import org.apache.paimon.Snapshot;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.ScanMode;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.table.source.TableRead;

/** Prints what compaction changes, by bucket: the rows, the levels in use, and the changelog since the last write. */
final class Observe {
    static void print(FileStoreTable table, String name, String moment) throws Exception {
        ObjectNode answer = JsonNodeFactory.instance.objectNode().put("table", name).put("moment", moment);
        read(table, table.newRead(), table.newScan().plan().splits(), answer.putObject("rows"), false);

        ObjectNode levels = answer.putObject("levels");
        for (DataSplit split : table.newSnapshotReader().read().dataSplits()) {
            TreeSet<Integer> used = new TreeSet<>();
            levels.path(bucket(split)).forEach(level -> used.add(level.asInt()));
            split.dataFiles().forEach(file -> used.add(file.level()));
            ArrayNode list = levels.putArray(bucket(split));
            used.forEach(list::add);
        }

        ObjectNode changelog = answer.putObject("changelog");
        long earliest = table.snapshotManager().earliestSnapshotId(), latest = table.snapshotManager().latestSnapshotId(), id = latest;
        while (id >= earliest && table.snapshot(id).commitKind() == Snapshot.CommitKind.COMPACT) {
            id--;
        }
        for (id++; id <= latest; id++) {
            List<Split> splits = table.newSnapshotReader().withSnapshot(id).withMode(ScanMode.CHANGELOG).read().splits();
            read(table, table.newRead(), splits, changelog, true);
        }
        System.out.println(answer);
    }

    private static void read(FileStoreTable table, TableRead read, List<Split> splits, ObjectNode into, boolean kinds) throws Exception {
        for (Split split : splits) {
            read.createReader(split).forEachRemaining(row -> into.withArray(bucket((DataSplit) split))
                    .add((kinds ? row.getRowKind().shortString() : "") + Values.toJson(row, table.rowType())));
        }
    }

    private static String bucket(DataSplit split) {
        return split.bucketPath().replaceFirst(".*?\\.db/[^/]*/", "");
    }
}
