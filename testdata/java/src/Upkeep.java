import java.time.Duration;
import java.util.Map;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.consumer.Consumer;
import org.apache.paimon.operation.LocalOrphanFilesClean;
import org.apache.paimon.operation.PartitionExpire;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.table.FileStoreTable;

/** Takes the step "upkeep": Java's own expiry, tags and rollback. */
final class Upkeep {
    static void run(FileStoreTable table, JsonNode step) throws Exception {
        String name = step.path("name").asText();
        long id = step.path("id").asLong();
        switch (step.get("job").asText()) {
            case "duties" -> duties(table.copy(Map.of("partition.expiration-check-interval", "0")));
            case "tag" -> table.createTag(name, id, Duration.ofDays(7));
            case "untag" -> table.deleteTag(name);
            case "consumer" -> table.consumerManager().resetConsumer(name, new Consumer(id));
            case "rollback" -> table.rollbackTo(id);
            case "orphans" -> new LocalOrphanFilesClean(table, System.currentTimeMillis()).clean();
            default -> throw new IllegalArgumentException("unknown job " + step);
        }
    }

    /** What a compactor does after each commit. */
    private static void duties(FileStoreTable table) {
        CoreOptions options = table.coreOptions();
        table.newTagAutoManager().run();
        PartitionExpire partitions = table.store().newPartitionExpire("upkeep", table);
        if (partitions != null) {
            partitions.expire(Long.MAX_VALUE);
        }
        table.newExpireSnapshots().config(options.expireConfig()).expire();
        if (options.changelogLifecycleDecoupled()) {
            table.newExpireChangelog().config(options.expireConfig()).expire();
        }
    }
}
