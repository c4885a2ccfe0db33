import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** Runs commands from standard input, several at once, so that tests share one warm JVM. A request or a reply is a line of JSON. */
final class Serve {
    static final class Request {
        public long id;
        public List<String> args;
    }

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final ThreadLocal<ByteArrayOutputStream> PRINTED = ThreadLocal.withInitial(ByteArrayOutputStream::new);

    static void run() throws Exception {
        PrintStream replies = System.out;
        System.setOut(new PrintStream(new OutputStream() {
            @Override
            public void write(int b) {
                PRINTED.get().write(b);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) {
                PRINTED.get().write(bytes, offset, length);
            }
        }, true, StandardCharsets.UTF_8));
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            Request request = JSON.readValue(line, Request.class);
            new Thread(() -> replies.println(answer(request))).start();
        }
    }

    private static ObjectNode answer(Request request) {
        ObjectNode reply = JSON.createObjectNode().put("id", request.id);
        try {
            Main.run(request.args.toArray(String[]::new));
        } catch (Throwable e) {
            StringWriter trace = new StringWriter();
            e.printStackTrace(new PrintWriter(trace));
            reply.put("error", trace.toString());
        }
        return reply.put("output", PRINTED.get().toString(StandardCharsets.UTF_8));
    }
}
