package ragent.bridge;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Runs a Jason project's Java classes for ragent, which runs its agents. Java 8 must be able to compile it. */
public final class Bridge {
    private final Map<String, Object> setup;
    private final Reporter reporter = new Reporter();
    private final Services services = new Services(reporter);
    private final Stage stage = new Stage(reporter);
    private final Calls calls;
    /** An environment may block whoever gives it an action, and calls must be served meanwhile. */
    private final ExecutorService scheduler = Executors.newSingleThreadExecutor(Activity.THREADS);

    private Bridge(Map<String, Object> setup) {
        this.setup = setup;
        calls = new Calls(setup, services, reporter);
    }

    /** The one argument is what the project file says, as JSON. */
    public static void main(String[] args) throws IOException {
        Wire.send(Wire.line("version", "version", 2));
        Logs.capture(Stage::failsAction);
        Bridge bridge = new Bridge(Json.read(args[0]));
        if (bridge.setup.get("warning") != null) {
            Wire.does("warn", "text", bridge.setup.get("warning"));
        }
        // Java does not list virtual threads, so a project that has any may always act.
        Activity.TASKS.addAndGet((Boolean) bridge.setup.get("has_virtual_threads") ? 1 : 0);
        Activity.THREADS.newThread(bridge.reporter).start();
        Wire.serve(bridge::take);
        bridge.end();
    }

    private void take(Map<String, Object> line) {
        switch ((String) line.get("type")) {
            case "start":
                scheduler.execute(() -> start(Json.list(line.get("agents"))));
                break;
            case "batch":
                scheduler.execute(() -> batch(line));
                break;
            case "end":
                // The scheduler may be stuck in the environment.
                Activity.THREADS.newThread(this::end).start();
                break;
            default:
                calls.serve(line);
        }
    }

    private void start(List<String> agents) {
        String className = (String) setup.get("environment");
        agents.forEach(reporter::add);
        try {
            stage.open(className, Json.list(setup.get("arguments")), services);
        } catch (Exception | Error thrown) {
            List<String> notes = new ArrayList<>();
            Faults.places(thrown).stream().skip(1).forEach(place -> notes.add("called from " + place));
            if (Faults.describe(thrown).contains("awt")) {
                notes.add("it opens a window, so it needs a display and a JDK that is not headless; `xvfb-run` gives a hidden display");
            }
            Wire.does("fail", "text", "the environment `" + className + "` cannot start: " + Faults.describe(thrown), "notes", notes);
            Wire.send(Wire.line("stop", "status", 2));
            stage.abandon();
        }
        reporter.ready();
    }

    private void batch(Map<String, Object> batch) {
        boolean isVirtual = (Boolean) batch.get("virtual");
        stage.setVirtual(isVirtual);
        if (isVirtual) {
            reporter.hold();
        }
        try {
            for (Map<String, Object> line : Json.<Map<String, Object>>list(batch.get("lines"))) {
                String agent = (String) line.get("agent");
                if (line.get("type").equals("acts")) {
                    acts(line);
                } else if (line.get("type").equals("born")) {
                    reporter.add(agent);
                } else if (line.get("type").equals("gone")) {
                    reporter.remove(agent);
                    calls.forget(agent);
                }
            }
            stage.awaitStep();
        } catch (InterruptedException end) {
            Thread.currentThread().interrupt();
        } finally {
            reporter.ready();
        }
    }

    private void acts(Map<String, Object> line) {
        List<String> agents = Json.list(line.get("agents"));
        List<Object> actions = Json.list(line.get("actions"));
        List<Object> terms = Json.list(line.get("terms"));
        reporter.begin(agents.size());
        for (int i = 0; i < agents.size(); i++) {
            long id = Json.whole(line.get("id")) + i;
            Object action = terms.get((int) Json.whole(actions.get(i)));
            try {
                if (isInternal(action)) {
                    calls.suspend(id, agents.get(i), action);
                } else {
                    stage.act(id, agents.get(i), action);
                }
            } catch (IllegalArgumentException unreadable) {
                reporter.end(() -> Wire.line("done", "id", id, "error", unreadable.getMessage()));
            }
        }
    }

    private static boolean isInternal(Object action) {
        Object name = action instanceof Map ? Json.map(action).get("name") : null;
        return name != null && name.toString().contains(".") && !name.toString().contains("'");
    }

    private void end() {
        try {
            calls.forgetAll();
            stage.stop();
        } catch (RuntimeException | Error thrown) {
            Wire.does("warn", "text", "the environment's `stop` has failed: " + Faults.describe(thrown));
        }
        System.exit(0);
    }
}
