import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/**
 * Runs one project after another on Jason, in one JVM, on one thread and on virtual time.
 *
 * <p>A request is a line: the number of a schedule, a tab, and the path of a .mas2j. The answer is lines of
 * KIND, AGENT and TEXT with tabs between them, and then "end". Jason is reached by reflection, so that this file
 * compiles where there is no Jason. No listener of Jason's is started.
 */
public final class Driver {
    private static final int MOST_CYCLES = 5_000;
    /** Some endless runs build ever larger terms, and would take minutes to use up their cycles. */
    private static final long MOST_NANOS = 700_000_000;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final PrintStream ANSWERS = new PrintStream(System.out, false, StandardCharsets.UTF_8);
    private static volatile String current = "";

    private record Timer(long due, int number, Runnable task) {}

    private final int schedule;
    private final Random random;
    private final PriorityQueue<Timer> timers;
    private final Map<String, Object> agents = new LinkedHashMap<>();
    /** Schedule 3 holds each message back for one round, and only once. */
    private final Set<Object> delayed = Collections.newSetFromMap(new IdentityHashMap<>());
    private Object runner;
    private long now;
    private int timersSet;
    private int cycles;
    private long deadline;
    private boolean stopped;

    private Driver(int schedule) {
        this.schedule = schedule;
        random = new Random(schedule);
        int tieOrder = schedule % 2 == 0 ? 1 : -1;
        timers = new PriorityQueue<>(
                Comparator.comparingLong(Timer::due).thenComparingInt(timer -> timer.number() * tieOrder));
    }

    public static void main(String[] args) throws Exception {
        System.setOut(linesTo("log"));
        System.setErr(linesTo("exception"));
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            String[] request = line.split("\t", 2);
            try {
                new Driver(Integer.parseInt(request[0])).run(request[1]);
            } catch (InvocationTargetException thrown) {
                answer("exception", current, thrown.getCause());
            }
            ANSWERS.println("end");
            ANSWERS.flush();
        }
        System.exit(0);
    }

    private void run(String project) throws Exception {
        current = "";
        field(Class.forName("jason.asSemantics.Agent"), "scheduler")
                .set(null, proxy(ScheduledExecutorService.class, this::setTimer));
        runner = Class.forName("jason.infra.local.RunLocalMAS").getConstructor().newInstance();
        call(runner, "init", (Object) new String[] {project, "--no-net", "--log-conf", project});
        listenToLogs();
        Class<?> services = Class.forName("jason.runtime.RuntimeServices");
        Object real = Class.forName("jason.infra.local.LocalRuntimeServices").getConstructors()[0].newInstance(runner);
        Class.forName("jason.runtime.RuntimeServicesFactory")
                .getMethod("set", services)
                .invoke(null, proxy(services, (self, method, args) -> serve(real, method, args)));
        call(runner, "create");
        field(runner.getClass(), "isRunning").set(runner, true);
        for (Object agent : (List<?>) field(runner.getClass(), "createdAgents").get(runner)) {
            agents.put((String) call(agent, "getAgName"), agent);
        }
        deadline = THREADS.getCurrentThreadCpuTime() + MOST_NANOS;
        while (!stopped && !isEndless() && (round() || fireTimers())) {
            cycles++;
        }
        if (isEndless()) {
            answer("endless", "", "");
        }
        for (Map.Entry<String, Object> agent : agents.entrySet()) {
            answer("agent", agent.getKey(), "");
            for (Object belief : (Iterable<?>) call(call(call(agent.getValue(), "getTS"), "getAg"), "getBB")) {
                if (!(Boolean) call(belief, "isRule")) {
                    answer("belief", agent.getKey(), belief);
                }
            }
        }
    }

    private boolean isEndless() {
        return cycles >= MOST_CYCLES || THREADS.getCurrentThreadCpuTime() > deadline;
    }

    /** Schedule 0 gives each agent one cycle in turn. The others vary the order, the turns and the mail's delay. */
    private boolean round() throws Exception {
        List<String> order = new ArrayList<>(agents.keySet());
        if (schedule == 2) {
            Collections.reverse(order);
        } else if (schedule > 3) {
            Collections.shuffle(order, random);
        }
        boolean busy = false;
        Map<String, List<Object>> inTransit = new HashMap<>();
        for (String name : order) {
            busy |= turn(name, schedule == 0 ? 1 : schedule <= 3 ? MOST_CYCLES : 1 + random.nextInt(12));
            for (String other : schedule == 3 ? agents.keySet() : List.<String>of()) {
                Collection<?> mail = (Collection<?>) call(agents.get(other), "getMBox");
                List<?> sent = mail.stream().filter(it -> sender(it).equals(name) && delayed.add(it)).toList();
                busy |= !sent.isEmpty();
                inTransit.computeIfAbsent(other, key -> new ArrayList<>()).addAll(sent);
                mail.removeAll(sent);
            }
        }
        for (Map.Entry<String, Object> agent : agents.entrySet()) {
            for (Object message : inTransit.getOrDefault(agent.getKey(), List.of())) {
                call(agent.getValue(), "receiveMsg", message);
            }
        }
        return busy;
    }

    private boolean turn(String name, int length) throws Exception {
        current = name;
        boolean busy = false;
        for (int cycle = 0; cycle < length && !stopped && !isEndless() && agents.containsKey(name); cycle++) {
            Object system = call(agents.get(name), "getTS");
            // An idle agent still gets a cycle, as on its own thread. That is when it notices that it sleeps.
            boolean wasIdle = (Boolean) call(system, "canSleep");
            call(system, "reasoningCycle");
            if (wasIdle && (Boolean) call(system, "canSleep")) {
                break;
            }
            busy = true;
            cycles++;
        }
        return busy;
    }

    private boolean fireTimers() {
        if (timers.isEmpty()) {
            return false;
        }
        now = timers.peek().due();
        do {
            timers.remove().task().run();
        } while (schedule < 2 && !timers.isEmpty() && timers.peek().due() == now);
        return true;
    }

    private Object setTimer(Object self, Method method, Object[] args) {
        if (method.getName().equals("schedule")) {
            timers.add(new Timer(now + Math.max(0, (Long) args[1]), timersSet++, (Runnable) args[0]));
        }
        return null;
    }

    /** Takes over the services that would start a thread or end the JVM. */
    private Object serve(Object real, Method method, Object[] args) throws Throwable {
        try {
            switch (method.getName()) {
                case "startAgent" -> agents.put((String) args[0], call(runner, "getAg", args[0]));
                case "stopMAS" -> after((Integer) args[0], () -> stopped = true, agents.keySet());
                case "killAgent" -> {
                    String name = (String) args[0];
                    boolean exists = agents.containsKey(name);
                    after((Integer) args[2], () -> kill(name), exists ? List.of(name) : List.of());
                    return exists;
                }
                case "clone" -> {
                    method.invoke(real, args);
                    adopt((String) args[2]);
                }
                default -> {
                    return method.invoke(real, args);
                }
            }
            return null;
        } catch (InvocationTargetException thrown) {
            throw thrown.getCause();
        }
    }

    private void after(int grace, Runnable end, Collection<String> warned) throws Exception {
        if (grace <= 0) {
            end.run();
            return;
        }
        timers.add(new Timer(now + grace, timersSet++, end));
        Method parse = Class.forName("jason.asSyntax.ASSyntax").getMethod("parseTrigger", String.class);
        for (String name : warned) {
            Object event = parse.invoke(null, "+jag_shutting_down(" + grace + ")");
            call(call(call(agents.get(name), "getTS"), "getC"), "addExternalEv", event);
        }
    }

    private void kill(String name) {
        if (agents.remove(name) != null) {
            unchecked(runner, "delAg", name);
        }
    }

    /** A clone starts on a thread of its own, which is ended here. */
    private void adopt(String name) throws Exception {
        Object agent = call(runner, "getAg", name);
        Field running = field(agent.getClass(), "running");
        running.set(agent, false);
        call(agent, "wake");
        ((Thread) call(agent, "getThread")).join();
        running.set(agent, true);
        agents.put(name, agent);
    }

    private static void listenToLogs() {
        Logger root = Logger.getLogger("");
        for (Handler handler : root.getHandlers()) {
            root.removeHandler(handler);
        }
        root.setLevel(Level.INFO);
        root.addHandler(new Handler() {
            @Override
            public void publish(LogRecord entry) {
                String source = String.valueOf(entry.getSourceClassName());
                boolean printed = source.equals("jason.stdlib.log")
                        || source.startsWith("jason.stdlib.") && entry.getLevel() == Level.INFO;
                Throwable thrown = entry.getThrown();
                // Jason's own exceptions are how it refuses an argument.
                if (thrown != null && !thrown.getClass().getName().matches("jason\\.\\w+")) {
                    answer("exception", current, thrown + " " + entry.getMessage());
                } else if (printed) {
                    answer("print", current, entry.getMessage());
                } else if (entry.getLevel().intValue() >= Level.WARNING.intValue()) {
                    answer("log", current, entry.getMessage());
                }
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        });
    }

    private static PrintStream linesTo(String kind) {
        return new PrintStream(OutputStream.nullOutputStream()) {
            @Override
            public void println(String line) {
                answer(kind, current, line);
            }

            @Override
            public void println(Object line) {
                answer(kind, current, line);
            }
        };
    }

    private static void answer(String kind, String agent, Object text) {
        // Line breaks travel as a control character that no program prints.
        ANSWERS.println(kind + "\t" + agent + "\t" + String.valueOf(text).replace('\n', '\u001e'));
    }

    private static String sender(Object message) {
        return (String) unchecked(message, "getSender");
    }

    private static Object unchecked(Object target, String name, Object... args) {
        try {
            return call(target, name, args);
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException(error);
        }
    }

    private static final Map<String, Method> METHODS = new HashMap<>();

    private static Object call(Object target, String name, Object... args) throws ReflectiveOperationException {
        String key = target.getClass().getName() + "." + name;
        if (!METHODS.containsKey(key)) {
            for (Method method : target.getClass().getMethods()) {
                if (method.getName().equals(name) && method.getParameterCount() == args.length) {
                    METHODS.put(key, method);
                }
            }
        }
        if (!METHODS.containsKey(key)) {
            throw new NoSuchMethodException(key);
        }
        return METHODS.get(key).invoke(target, args);
    }

    private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    private static Object proxy(Class<?> face, InvocationHandler handler) {
        return Proxy.newProxyInstance(Driver.class.getClassLoader(), new Class<?>[] {face}, handler);
    }
}
