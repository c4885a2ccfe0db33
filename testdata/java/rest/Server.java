import java.util.Map;
import org.apache.paimon.rest.RESTCatalogServer;
import org.apache.paimon.rest.auth.BearTokenAuthProvider;
import org.apache.paimon.rest.responses.ConfigResponse;

/** Serves a folder as Paimon's REST catalog on loopback. It prints its URL, and ends when standard input does. */
public final class Server {
    public static void main(String[] argv) throws Exception {
        String folder = argv[0], warehouse = argv[1], token = argv[2];
        var config = new ConfigResponse(Map.of("prefix", "paimon", "warehouse", warehouse), Map.of());
        var server = new RESTCatalogServer(folder, new BearTokenAuthProvider(token), config, warehouse);
        server.start();
        System.out.println(server.getUrl());
        System.in.readAllBytes();
        System.exit(0);
    }
}
