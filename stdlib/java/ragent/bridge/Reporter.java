package ragent.bridge;

import jason.environment.Environment;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** The thread that tells ragent what has changed. An action's percepts go in one batch with its end. */
final class Reporter implements Runnable {
    /** An environment need not say that its percepts have changed, so it is asked this often, in milliseconds. */
    private static final long LOOK = 20;
    /** A step that ends in the middle of a sweep is reported whole by the next. */
    private static final int MOST_SWEEPS = 3;

    private final Activity activity = new Activity();
    private final Senses senses = new Senses();
    private final Set<String> agents = new LinkedHashSet<>();
    private final List<String> gone = new ArrayList<>();
    private List<String> roster;
    private volatile Environment environment;
    private List<Long> succeeded = new ArrayList<>();
    private List<Supplier<Map<String, Object>>> others = new ArrayList<>();
    private int unfinished;
    private int readies;
    private boolean isPrompted;
    private boolean isHeld;
    private boolean wasAlive;

    synchronized List<String> agents() {
        roster = roster == null ? new ArrayList<>(agents) : roster;
        return roster;
    }

    /** False if the name is taken. */
    synchronized boolean add(String agent) {
        roster = null;
        return agents.add(agent);
    }

    synchronized boolean remove(String agent) {
        roster = null;
        gone.add(agent);
        return agents.remove(agent);
    }

    void watch(Environment made) {
        environment = made;
    }

    synchronized void begin(int actions) {
        unfinished += actions;
    }

    synchronized void succeed(long action) {
        succeeded.add(action);
        unfinished--;
        prompt();
    }

    /** Ends an action with a line that is made when it is sent. */
    synchronized void end(Supplier<Map<String, Object>> line) {
        others.add(line);
        unfinished--;
        prompt();
    }

    synchronized void prompt() {
        isPrompted = true;
        if (!isHeld) {
            notifyAll();
        }
    }

    /** Nothing is reported until `ready`. */
    synchronized void hold() {
        isHeld = true;
    }

    synchronized void ready() {
        readies++;
        isHeld = false;
        prompt();
    }

    @Override
    public void run() {
        try {
            for (long pause = LOOK; ; ) {
                await(pause);
                long began = System.nanoTime();
                report();
                // Looking takes at most a tenth of the time.
                pause = Math.max(LOOK, (System.nanoTime() - began) / 100_000);
            }
        } catch (InterruptedException end) {
            Thread.currentThread().interrupt();
        }
    }

    /** While the user's code cannot change anything, looking is only for a window that opens. */
    private synchronized void await(long pause) throws InterruptedException {
        if (!isPrompted || isHeld) {
            wait(wasAlive || unfinished > 0 || isHeld ? pause : 500);
        }
    }

    private void report() {
        List<Object> lines = new ArrayList<>();
        List<Object> ends = new ArrayList<>();
        int answered = 0;
        boolean isAlive = wasAlive;
        for (int sweeps = 0; sweeps == 0 || sweeps < MOST_SWEEPS && hasNews(); sweeps++) {
            List<Supplier<Map<String, Object>>> taken;
            boolean wasPrompted;
            boolean maySweep;
            synchronized (this) {
                maySweep = !isHeld && environment != null;
                wasPrompted = isPrompted;
                taken = isHeld ? new ArrayList<>() : others;
                if (!isHeld) {
                    if (!succeeded.isEmpty()) {
                        ends.add(Wire.line("done", "ids", succeeded));
                    }
                    answered += readies;
                    succeeded = new ArrayList<>();
                    others = new ArrayList<>();
                    readies = 0;
                    isPrompted = false;
                    gone.forEach(senses::forget);
                    gone.clear();
                }
            }
            taken.forEach(line -> ends.add(line.get()));
            // A thread that has ended by now has left all its percepts for the sweep.
            isAlive = activity.isAlive();
            if (maySweep) {
                senses.sweep(environment, agents(), wasPrompted, lines);
            }
        }
        lines.addAll(ends);
        if (isAlive != wasAlive) {
            lines.add(Wire.line("keep_alive", "value", isAlive));
            wasAlive = isAlive;
        }
        for (int i = 0; i < answered; i++) {
            lines.add(Wire.line("ready"));
        }
        if (!lines.isEmpty()) {
            Wire.send(Wire.line("batch", "lines", lines));
        }
    }

    private synchronized boolean hasNews() {
        return isPrompted && !isHeld;
    }
}
