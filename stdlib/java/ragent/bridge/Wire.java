package ragent.bridge;

import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** The lines to and from ragent. One thread reads, and any may write. */
final class Wire {
    private static final BufferedReader IN =
            new BufferedReader(new InputStreamReader(new FileInputStream(FileDescriptor.in), StandardCharsets.UTF_8));
    private static final OutputStream OUT = new FileOutputStream(FileDescriptor.out);
    private static final Map<Long, CompletableFuture<Object>> QUESTIONS = new ConcurrentHashMap<>();
    private static final AtomicLong ASKED = new AtomicLong();
    private static Thread reader;
    private static Consumer<Map<String, Object>> handler;

    private Wire() {}

    /** Returns when the run is over. */
    static void serve(Consumer<Map<String, Object>> lineHandler) {
        reader = Thread.currentThread();
        handler = lineHandler;
        while (readOne()) {
            // Each line has been handled.
        }
    }

    private static boolean readOne() {
        String text;
        try {
            text = IN.readLine();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        if (text == null) {
            return false;
        }
        Map<String, Object> line = Json.read(text);
        if (line.get("type").equals("clauses")) {
            QUESTIONS.remove(Json.whole(line.get("id"))).complete(line.get("clauses"));
        } else {
            handler.accept(line);
        }
        return true;
    }

    /** An agent's facts and rules: all, or at least those that fit a literal. Null if they cannot be reached. */
    static List<Object> clauses(String agent, Json.Raw like) {
        long id = ASKED.incrementAndGet();
        CompletableFuture<Object> answer = new CompletableFuture<>();
        QUESTIONS.put(id, answer);
        does("clauses", "id", id, "agent", agent, "like", like);
        // An internal action runs on the thread that reads, so it must read its own answer.
        while (Thread.currentThread() == reader && !answer.isDone()) {
            if (!readOne()) {
                return null;
            }
        }
        return answer.join() == null ? null : Json.list(answer.join());
    }

    static Map<String, Object> line(String type, Object... fields) {
        Map<String, Object> line = Json.object("type", type);
        line.putAll(Json.object(fields));
        return line;
    }

    /** One of the lines that only the bridge may write. */
    static Map<String, Object> own(Object line) {
        return line("bridge", "line", line);
    }

    static void does(String deed, Object... fields) {
        send(own(Json.object("does", Json.object(deed, Json.object(fields)))));
    }

    static void send(Map<String, Object> line) {
        byte[] bytes = (Json.write(line) + "\n").getBytes(StandardCharsets.UTF_8);
        synchronized (OUT) {
            try {
                OUT.write(bytes);
            } catch (IOException gone) {
                Runtime.getRuntime().halt(0);
            }
        }
    }
}
