import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.apache.paimon.catalog.AbstractCatalog;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.DelegateCatalog;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.options.Options;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.paimon.table.Table;
import org.apache.paimon.table.sink.StreamTableCommit;
import org.apache.paimon.table.sink.StreamTableWrite;
import org.apache.paimon.table.sink.StreamWriteBuilder;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;

/**
 * A client of any catalog, whose tables have the BIGINT columns k (the key), events and amount. It answers each line of
 * standard input, a JSON array of a command and its arguments, with a line of JSON, and ends at the first failure.
 */
public final class Client {
    private record Job(StreamTableWrite write, StreamTableCommit commit) {}

    private final ObjectMapper json = new ObjectMapper();
    private final BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    private final Map<Identifier, Job> jobs = new HashMap<>();
    private Catalog catalog;

    public static void main(String[] argv) {
        try {
            new Client().serve();
            System.exit(0); // Paimon leaves non-daemon threads behind.
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    private void serve() throws Exception {
        for (String line; (line = input.readLine()) != null; ) {
            System.out.println(json.writeValueAsString(run(json.readTree(line))));
        }
    }

    private Object run(JsonNode request) throws Exception {
        String name = request.path(1).asText();
        Identifier id = name.contains(".") ? Identifier.fromString(name) : null;
        switch (request.get(0).asText()) {
            case "open" -> catalog = CatalogFactory.createCatalog(CatalogContext.create(Options.fromMap(options(request.get(1)))));
            case "create-database" -> catalog.createDatabase(name, false);
            case "create" -> catalog.createTable(id, Schema.newBuilder().column("k", DataTypes.BIGINT()).column("events", DataTypes.BIGINT())
                    .column("amount", DataTypes.BIGINT()).primaryKey("k").options(options(request.get(2))).build(), false);
            case "set" -> catalog.alterTable(id, SchemaChange.setOption(request.get(2).asText(), request.get(3).asText()), false);
            case "rename" -> catalog.renameTable(id, Identifier.fromString(request.get(2).asText()), false);
            case "drop" -> catalog.dropTable(id, false);
            case "write" -> write(id, request.get(2).asLong(), request.get(3));
            case "hold" -> hold(id);
            case "list" -> {
                return list();
            }
            case "read" -> {
                return read(catalog.getTable(id));
            }
            default -> throw new IllegalArgumentException("unknown command " + request);
        }
        return List.of();
    }

    private static Map<String, String> options(JsonNode object) {
        Map<String, String> options = new HashMap<>();
        object.fields().forEachRemaining(field -> options.put(field.getKey(), field.getValue().asText()));
        return options;
    }

    /** Returns each database with its tables. */
    private List<List<String>> list() throws Exception {
        List<List<String>> databases = new ArrayList<>();
        for (String database : new TreeSet<>(catalog.listDatabases())) {
            List<String> names = new ArrayList<>(new TreeSet<>(catalog.listTables(database)));
            names.add(0, database);
            databases.add(names);
        }
        return databases;
    }

    /** Commits rows at a checkpoint of the table's one job, or as a batch if that is 0. A key on its own is deleted. */
    private void write(Identifier id, long checkpoint, JsonNode rows) throws Exception {
        if (checkpoint == 0 || !jobs.containsKey(id)) {
            StreamWriteBuilder builder = catalog.getTable(id).newStreamWriteBuilder();
            StreamTableWrite write = builder.newWrite();
            write.withIOManager(IOManager.create(System.getProperty("java.io.tmpdir")));
            jobs.put(id, new Job(write, builder.newCommit()));
        }
        Job job = jobs.get(id);
        for (JsonNode row : rows) {
            RowKind kind = row.size() == 1 ? RowKind.DELETE : RowKind.INSERT;
            job.write.write(GenericRow.ofKind(kind, row.get(0).asLong(), row.path(1).asLong(), row.path(2).asLong()));
        }
        long identifier = checkpoint == 0 ? Long.MAX_VALUE : checkpoint;
        job.commit.commit(identifier, job.write.prepareCommit(false, identifier));
    }

    /** Answers once it has the table's lock, and keeps that until the next line. */
    private void hold(Identifier id) throws Exception {
        AbstractCatalog root = (AbstractCatalog) DelegateCatalog.rootCatalog(catalog);
        root.lockFactory().get().createLock(root.lockContext().get()).runWithLock(id.getDatabaseName(), id.getObjectName(), () -> {
            System.out.println("[]");
            return input.readLine();
        });
    }

    private static List<long[]> read(Table table) throws Exception {
        List<long[]> rows = new ArrayList<>();
        ReadBuilder builder = table.newReadBuilder();
        builder.newRead().createReader(builder.newScan().plan())
                .forEachRemaining(row -> rows.add(new long[] {row.getLong(0), row.getLong(1), row.getLong(2)}));
        return rows;
    }
}
