import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;

/** Runs a Flink SQL script in an embedded cluster on loopback, with the warehouse as the catalog. */
final class Flink {
    static void run(String warehouse, String script, List<String> settings) throws Exception {
        Configuration config = new Configuration();
        config.setString("parallelism.default", "2");
        config.setString("execution.checkpointing.interval", "500 ms");
        config.setString("restart-strategy.type", "none");
        config.setString("table.dml-sync", "true");
        for (String key : List.of("rest.address", "rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host", "taskmanager.host")) {
            config.setString(key, "127.0.0.1");
        }
        config.setString("table.local-time-zone", "UTC");
        settings.forEach(setting -> config.setString(setting.split("=")[0], setting.split("=")[1]));
        TableEnvironment flink = TableEnvironment.create(config);
        String path = Path.of(warehouse).toAbsolutePath().toString().replace("'", "''");
        flink.executeSql("CREATE CATALOG lake WITH ('type' = 'paimon', 'warehouse' = '" + path + "')");
        flink.useCatalog("lake");
        for (String statement : Files.readString(Path.of(script)).split(";\\R\\R")) {
            flink.executeSql(statement);
        }
    }
}
