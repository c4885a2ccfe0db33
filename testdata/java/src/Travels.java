import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.paimon.Snapshot;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.operation.FileStoreCommit;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.paimon.stats.ColStats;
import org.apache.paimon.stats.Statistics;
import org.apache.paimon.table.FallbackReadFileStoreTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.system.SystemTableLoader;
import org.apache.paimon.types.DataField;

/** Takes the step "travel": prints a table's system tables, past states and increments, or adds to its history. */
final class Travels {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Lake lake;
    private final String name;
    private final FileStoreTable table;

    Travels(Lake lake, String name) throws Exception {
        this.lake = lake;
        this.name = name;
        this.table = (FileStoreTable) lake.table(name);
    }

    void run(JsonNode step) throws Exception {
        switch (step.get("job").asText()) {
            case "fork" -> table.createBranch(step.get("name").asText(), step.get("tag").asText());
            case "watermark" -> watermark(step.get("value").asLong());
            case "analyze" -> analyze();
            case "views" -> views();
            default -> throw new IllegalArgumentException("unknown job " + step);
        }
    }

    private void watermark(long value) throws Exception {
        try (TableCommitImpl commit = table.newCommit("marker").ignoreEmptyCommit(false)) {
            commit.commit(new ManifestCommittable(value, value));
        }
    }

    private void analyze() throws Exception {
        Snapshot latest = table.snapshotManager().latestSnapshot();
        DataField first = table.rowType().getFields().get(0);
        Map<String, ColStats<?>> columns = Map.of(first.name(), ColStats.newColStats(first.id(), 3L, null, null, 0L, 4L, 4L));
        try (FileStoreCommit commit = table.store().newCommit("analyst", table)) {
            commit.commitStatistics(new Statistics(latest.id(), latest.schemaId(), 7L, 700L, columns), Long.MAX_VALUE);
        }
    }

    private void views() throws Exception {
        List<Snapshot> snapshots = new ArrayList<>();
        table.snapshotManager().snapshots().forEachRemaining(snapshots::add);
        Snapshot middle = snapshots.get(snapshots.size() / 2);
        for (String system : SystemTableLoader.SYSTEM_TABLES.stream().sorted().toList()) {
            // With a fallback branch, Java's $partitions overlooks level 0.
            if (system.equals("partitions") && table instanceof FallbackReadFileStoreTable && table.coreOptions().deletionVectorsEnabled()) {
                continue;
            }
            print("$" + system);
            // Java's $buckets ignores time travel.
            if (List.of("files", "manifests", "partitions", "table_indexes", "audit_log", "ro").contains(system)) {
                print("$" + system, "scan.snapshot-id", "" + middle.id());
            }
        }
        print("");
        print("", "scan.mode", "compacted-full");
        print("", "scan.mode", "latest-delta");
        print("", "scan.bucket", "0");
        print("", "scan.file-creation-time-millis", "" + middle.timeMillis());
        print("", "scan.timestamp-millis", "" + (snapshots.get(0).timeMillis() - 1));
        print("", "deletion-vectors.merge-on-read", "" + (table.coreOptions().deletionVectorsEnabled() && sorted()));
        for (Snapshot snapshot : snapshots) {
            print("", "scan.snapshot-id", "" + snapshot.id());
            print("", "scan.timestamp-millis", "" + snapshot.timeMillis());
            if (snapshot.watermark() != null) {
                print("", "scan.version", "watermark-" + (snapshot.watermark() - 1));
                print("", "scan.watermark", "" + (snapshot.watermark() + 1));
            }
        }
        increments(snapshots.get(0), middle, snapshots.get(snapshots.size() - 1));
        if (comparable()) {
            tags();
        }
    }

    /** Whether files are in the order of their keys, as merging needs. */
    private boolean sorted() {
        return !table.coreOptions().pkClusteringOverride();
    }

    private boolean comparable() {
        return sorted() && !table.coreOptions().dataEvolutionEnabled();
    }

    private void increments(Snapshot first, Snapshot middle, Snapshot last) {
        for (String mode : List.of("auto", "delta", "diff")) {
            if (mode.equals("diff") && !comparable()) {
                continue;
            }
            String key = "incremental-between-scan-mode";
            for (String range : List.of(first.id() + "," + middle.id(), middle.id() + "," + last.id(), first.id() + "," + last.id())) {
                for (String system : mode.equals("diff") ? List.of("", "$audit_log") : List.of("", "$audit_log", "$binlog")) {
                    print(system, key, mode, "incremental-between", range);
                }
            }
            print("", key, mode, "incremental-between", middle.id() + "," + (last.id() + 1));
            print("", key, mode, "incremental-between-timestamp", "0," + middle.timeMillis());
            print("", key, mode, "incremental-between-timestamp", middle.timeMillis() + "," + Long.MAX_VALUE);
        }
    }

    private void tags() {
        List<String> tags = table.tagManager().allTagNames().stream().sorted().toList();
        for (int i = 0; i < tags.size(); i++) {
            print("", "scan.tag-name", tags.get(i));
            print("", "incremental-to-auto-tag", tags.get(i));
            String range = tags.get(Math.max(i - 1, 0)) + "," + tags.get(i);
            print("$audit_log", "incremental-between", range);
            if (tags.get(i).startsWith("20")) {
                print("", "incremental-between", range, "incremental-between-tag-to-snapshot", "true");
            }
        }
    }

    /** Prints one view, or why Java refuses it. Like batch SQL, it leaves out retractions. */
    private void print(String system, String... pairs) {
        Map<String, String> options = new TreeMap<>();
        for (int i = 0; i < pairs.length; i += 2) {
            options.put(pairs[i], pairs[i + 1]);
        }
        ObjectNode answer = JSON.createObjectNode().put("table", name + system).set("options", JSON.valueToTree(options));
        try {
            ReadBuilder builder = lake.table(name + system).copy(options).newReadBuilder();
            ArrayNode columns = answer.putArray("columns");
            for (DataField field : builder.readType().getFields()) {
                columns.addObject().put("name", field.name()).put("type", field.type().nullable().asSQLString());
            }
            ArrayNode rows = answer.putArray("rows");
            builder.newRead().createReader(builder.newScan().plan()).forEachRemaining(row -> {
                if (row.getRowKind().isAdd()) {
                    rows.add(Values.toJson(row, builder.readType()));
                }
            });
        } catch (Exception e) {
            answer.put("error", e.toString()).remove(List.of("columns", "rows"));
        }
        System.out.println(answer.toString().replace(table.location().toString(), "TABLE"));
    }
}
