import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Dispatches the commands that testdata/README.md describes. */
public final class Main {
    private static final Map<String, Lake> LAKES = new ConcurrentHashMap<>();

    public static void main(String[] argv) throws Exception {
        if (argv[0].equals("serve")) {
            Serve.run();
        } else {
            run(argv);
        }
        System.out.flush();
        System.exit(0); // Paimon leaves non-daemon threads behind.
    }

    static void run(String[] argv) throws Exception {
        Lake lake = LAKES.computeIfAbsent(argv[1], Lake::new);
        List<String> args = Arrays.asList(argv).subList(2, argv.length);
        switch (argv[0]) {
            case "dump" -> Dump.view(lake, args.get(0), args.size() > 1 ? args.get(1) : "");
            case "answers" -> Dump.answers(lake);
            case "build" -> new Script(lake).run(args.get(0));
            case "tpch" -> Tpch.load(lake, args.get(0), args.get(1), args.subList(2, args.size()));
            case "fill" -> Tpch.fill(lake, args.get(0), args.get(1), args.subList(2, args.size()));
            case "time-scan" -> Timing.scan(lake, args.get(0), args.subList(1, args.size()));
            case "time-compact" -> Timing.compact(lake, args.get(0));
            case "flink" -> Flink.run(argv[1], args.get(0), args.subList(1, args.size()));
            default -> throw new IllegalArgumentException("unknown command " + argv[0]);
        }
    }
}
