package ragent.bridge;

import jason.asSyntax.Structure;
import jason.environment.Environment;
import jason.environment.EnvironmentInfraTier;
import jason.environment.TimeSteppedEnvironment;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.logging.LogRecord;

/** Makes the user's environment, and runs the agents' actions on it. */
final class Stage {
    /** How long virtual time stands still for a step that seems complete, in milliseconds. */
    private static final long STEP_PATIENCE = 2000;
    /** The action that this thread is scheduling or carrying out. */
    private static final ThreadLocal<Action> CURRENT = new ThreadLocal<>();

    private final Reporter reporter;
    /** How many unfinished actions each agent has, if it has any. */
    private final Map<String, Integer> acting = new ConcurrentHashMap<>();
    private volatile Environment environment;
    private volatile boolean isRunning = true;
    private volatile boolean isVirtual;
    private volatile boolean hasEndedAction;

    Stage(Reporter reporter) {
        this.reporter = reporter;
    }

    private final class Action {
        final long id;
        final String agent;
        final Structure term;
        final AtomicBoolean isOver = new AtomicBoolean();
        /** Whatever else is then given to the executor is the user's own work. */
        boolean isHandedOver;

        Action(long id, String agent, Structure term) {
            this.id = id;
            this.agent = agent;
            this.term = term;
        }

        /** With no error it has succeeded. */
        void end(String error) {
            if (isOver.getAndSet(true)) {
                return;
            }
            acting.compute(agent, (name, count) -> count == 1 ? null : count - 1);
            if (error == null) {
                reporter.succeed(id);
            } else {
                reporter.end(() -> Wire.line("done", "id", id, "error", error));
            }
            hasEndedAction = true;
        }

        void fail(Throwable thrown) {
            end("`" + term + "`: " + Faults.describe(thrown));
        }
    }

    /** Jason only logs an exception in an action, and leaves its intention waiting for ever. Here the action fails. */
    static boolean failsAction(LogRecord record) {
        Action action = CURRENT.get();
        boolean isJasons = Environment.class.getName().equals(record.getLoggerName());
        if (action == null || record.getThrown() == null || !isJasons) {
            return false;
        }
        action.fail(record.getThrown());
        return true;
    }

    void open(String className, List<String> arguments, Services services) throws ReflectiveOperationException {
        Class<?> kind = className == null ? Environment.class : Class.forName(className);
        if (!Environment.class.isAssignableFrom(kind)) {
            throw new IllegalArgumentException("it does not extend " + Environment.class.getName());
        }
        Environment made = (Environment) kind.getConstructor().newInstance();
        Field executor = Environment.class.getDeclaredField("executor");
        executor.setAccessible(true);
        executor.set(made, new Workers((ExecutorService) executor.get(made)));
        made.setEnvironmentInfraTier(infrastructure(services));
        environment = made;
        made.init(arguments.toArray(new String[0]));
        reporter.watch(made);
    }

    /** A proxy fits every release of Jason, though their interfaces differ. */
    private EnvironmentInfraTier infrastructure(Services services) {
        Class<?>[] interfaces = {EnvironmentInfraTier.class};
        return (EnvironmentInfraTier) Proxy.newProxyInstance(getClass().getClassLoader(), interfaces, (self, method, args) -> {
            switch (method.getName()) {
                case "actionExecuted":
                    Action action = (Action) args[3];
                    action.end((Boolean) args[2] ? null : "the environment refused `" + action.term + "`");
                    return null;
                case "informAgsEnvironmentChanged":
                    reporter.prompt();
                    return null;
                case "getRuntimeServices":
                    return services.proxy();
                case "isRunning":
                    return isRunning;
                default:
                    return method.invoke(this, args);
            }
        });
    }

    void setVirtual(boolean value) {
        isVirtual = value;
        hasEndedAction = false;
    }

    void act(long id, String agent, Object json) {
        Action action = new Action(id, agent, Terms.structure(json));
        acting.merge(agent, 1, Integer::sum);
        action.isHandedOver = environment instanceof TimeSteppedEnvironment;
        run(action, () -> environment.scheduleAction(agent, action.term, action));
    }

    private static void run(Action action, Runnable work) {
        CURRENT.set(action);
        try {
            work.run();
        } catch (RuntimeException | Error thrown) {
            action.fail(thrown);
        } finally {
            CURRENT.remove();
        }
    }

    /** A stepped environment takes its step on a thread of its own, and virtual time must not run on meanwhile. */
    void awaitStep() throws InterruptedException {
        if (isVirtual && environment instanceof TimeSteppedEnvironment) {
            int all = ((TimeSteppedEnvironment) environment).getNbAgs();
            long deadline = System.currentTimeMillis() + STEP_PATIENCE;
            while (all > 0 && acting.size() >= all && !hasEndedAction && System.currentTimeMillis() < deadline) {
                Thread.sleep(1);
            }
        }
    }

    /** An environment that has not started is not stopped either. */
    void abandon() {
        isRunning = false;
    }

    void stop() {
        if (isRunning && environment != null) {
            isRunning = false;
            environment.stop();
        }
    }

    /** The environment's own threads. On virtual time they are left out, so that actions come in a fixed order. */
    private final class Workers extends AbstractExecutorService {
        private final ExecutorService pool;

        Workers(ExecutorService pool) {
            this.pool = pool;
            if (pool instanceof ThreadPoolExecutor) {
                ((ThreadPoolExecutor) pool).setThreadFactory(Activity.THREADS);
            }
        }

        @Override
        public void execute(Runnable work) {
            Action action = CURRENT.get();
            if (action != null && !action.isHandedOver) {
                action.isHandedOver = true;
                (isVirtual ? (Executor) Runnable::run : pool).execute(() -> run(action, work));
                return;
            }
            Activity.TASKS.incrementAndGet();
            pool.execute(() -> {
                try {
                    work.run();
                } finally {
                    Activity.TASKS.decrementAndGet();
                    reporter.prompt();
                }
            });
        }

        @Override
        public void shutdown() {
            pool.shutdown();
        }

        @Override
        public List<Runnable> shutdownNow() {
            return pool.shutdownNow();
        }

        @Override
        public boolean isShutdown() {
            return pool.isShutdown();
        }

        @Override
        public boolean isTerminated() {
            return pool.isTerminated();
        }

        @Override
        public boolean awaitTermination(long time, TimeUnit unit) throws InterruptedException {
            return pool.awaitTermination(time, unit);
        }
    }
}
