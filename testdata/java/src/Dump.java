import java.util.Map;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataField;
import org.apache.paimon.utils.SnapshotManager;

/** Prints what Java Paimon reads from tables, one JSON line for each view. */
final class Dump {
    /** Every view of every table: latest, `$ro`, each snapshot and each tag. */
    static void answers(Lake lake) throws Exception {
        for (String database : lake.catalog.listDatabases().stream().sorted().toList()) {
            for (String table : lake.catalog.listTables(database).stream().sorted().toList()) {
                String name = database + "." + table;
                FileStoreTable store = (FileStoreTable) lake.table(name);
                view(lake, name, "");
                if (!store.primaryKeys().isEmpty()) {
                    view(lake, name + "$ro", "");
                }
                SnapshotManager snapshots = store.snapshotManager();
                for (Long id = snapshots.earliestSnapshotId(); id != null && snapshots.snapshotExists(id); id++) {
                    view(lake, name, "" + id);
                }
                for (String tag : store.tagManager().allTagNames().stream().sorted().toList()) {
                    view(lake, name, tag);
                }
            }
        }
    }

    /** One view; an empty version means the latest. */
    static void view(Lake lake, String name, String version) throws Exception {
        Map<String, String> options = version.isEmpty() ? Map.of() : Map.of("scan.version", version);
        ReadBuilder builder = lake.table(name).copy(options).newReadBuilder();
        ObjectNode answer = JsonNodeFactory.instance.objectNode().put("table", name).put("version", version);
        ArrayNode columns = answer.putArray("columns");
        for (DataField field : builder.readType().getFields()) {
            columns.addObject().put("name", field.name()).put("type", field.type().asSQLString().replaceAll("`| NOT NULL", ""));
        }
        ArrayNode rows = answer.putArray("rows");
        try {
            builder.newRead().createReader(builder.newScan().plan())
                    .forEachRemaining(row -> rows.add(Values.toJson(row, builder.readType())));
        } catch (Exception e) {
            throw new IllegalStateException("cannot read " + name + " " + version, e);
        }
        System.out.println(answer);
    }
}
