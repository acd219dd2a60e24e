package ragent.bridge;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.function.Predicate;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogManager;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Puts what the user's code logs and prints among the agents' output. */
final class Logs {
    /** Java forgets the level of a logger that nobody holds. */
    private static final List<Logger> CONFIGURED = new ArrayList<>();

    private Logs() {}

    /** The filter sees each record first, and says whether it has dealt with it. */
    static void capture(Predicate<LogRecord> filter) throws IOException {
        System.setIn(new ByteArrayInputStream(new byte[0]));
        Lines lines = new Lines();
        System.setOut(new PrintStream(lines, false, "UTF-8"));
        Runtime.getRuntime().addShutdownHook(new Thread(lines::close));
        LogManager.getLogManager().reset();
        Logger.getLogger("").addHandler(new Handler() {
            @Override
            public void publish(LogRecord record) {
                if (!filter.test(record)) {
                    print(record);
                }
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        });
        readLevels();
    }

    /** Only the levels of logging.properties count. Its handlers would open Jason's console. */
    private static void readLevels() {
        Properties settings = new Properties();
        try (InputStream file = new FileInputStream("logging.properties")) {
            settings.load(file);
            for (String key : settings.stringPropertyNames()) {
                if (key.endsWith(".level")) {
                    Logger logger = Logger.getLogger(key.substring(0, key.length() - ".level".length()));
                    logger.setLevel(Level.parse(settings.getProperty(key).trim()));
                    CONFIGURED.add(logger);
                }
            }
        } catch (IOException absent) {
            return;
        } catch (IllegalArgumentException error) {
            Wire.does("warn", "text", "logging.properties: " + error.getMessage());
        }
    }

    private static void print(LogRecord record) {
        String name = record.getLoggerName() == null ? "" : record.getLoggerName();
        StringWriter text = new StringWriter().append(record.getMessage());
        if (record.getThrown() != null) {
            record.getThrown().printStackTrace(new PrintWriter(text.append('\n')));
            text.getBuffer().setLength(text.getBuffer().length() - System.lineSeparator().length());
        }
        Wire.does("print", "speaker", name.substring(name.lastIndexOf('.') + 1), "text", text.toString());
    }

    private static final class Lines extends OutputStream {
        private final ByteArrayOutputStream line = new ByteArrayOutputStream();

        @Override
        public synchronized void write(int value) {
            if (value == '\n') {
                send();
            } else if (value != '\r') {
                line.write(value);
            }
        }

        /** Sends the line that has not been ended. */
        @Override
        public synchronized void close() {
            if (line.size() > 0) {
                send();
            }
        }

        private void send() {
            Wire.does("print", "speaker", "", "text", new String(line.toByteArray(), StandardCharsets.UTF_8));
            line.reset();
        }
    }
}
