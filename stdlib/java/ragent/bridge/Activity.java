package ragent.bridge;

import java.awt.Toolkit;
import java.awt.Window;
import java.util.Arrays;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;

/** Whether the user's code may yet act by itself, because it has a window open or a thread of its own. */
final class Activity {
    private static final String[] TOOLKIT = {"AWT-", "Java2D", "TimerQueue", "Swing", "Image ", "process reaper",
        "ForkJoinPool.commonPool"};
    /** The toolkit starts a little before its first window shows. */
    private static final long WINDOW_PATIENCE = 1500;
    private static final ThreadGroup USERS = Thread.currentThread().getThreadGroup();
    private static final Set<Thread> OWN = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    /** Threads that act only when ragent asks. */
    static final ThreadFactory THREADS = work -> {
        Thread thread = new Thread(USERS, work, "ragent");
        OWN.add(thread);
        return thread;
    };

    /** The work that the user's code has given to those threads, and any that cannot be seen. */
    static final AtomicInteger TASKS = new AtomicInteger();

    private long toolkitSince;
    private boolean hasShownWindow;

    /** The threads so far are not the user's. */
    Activity() {
        for (Thread thread : threads(USERS)) {
            OWN.add(thread);
        }
    }

    private static Thread[] threads(ThreadGroup group) {
        Thread[] threads = new Thread[group.activeCount() * 2 + 16];
        return Arrays.copyOf(threads, group.enumerate(threads));
    }

    boolean isAlive() {
        if (TASKS.get() > 0 || !ForkJoinPool.commonPool().isQuiescent()) {
            return true;
        }
        boolean hasToolkit = false;
        for (Thread thread : threads(USERS.getParent())) {
            // The thread of Swing's timers waits without a time limit only when none is set.
            boolean hasTimer = thread.getName().equals("TimerQueue") && thread.getState() != Thread.State.WAITING;
            if (hasTimer || USERS.parentOf(thread.getThreadGroup()) && !OWN.contains(thread) && !isOfToolkit(thread)) {
                return true;
            }
            hasToolkit |= thread.getName().startsWith("AWT-EventQueue");
        }
        return hasToolkit && (hasWindow() || Toolkit.getDefaultToolkit().getSystemEventQueue().peekEvent() != null);
    }

    private boolean hasWindow() {
        for (Window window : Window.getWindows()) {
            if (window.isVisible()) {
                hasShownWindow = true;
                return true;
            }
        }
        toolkitSince = toolkitSince == 0 ? System.currentTimeMillis() : toolkitSince;
        return !hasShownWindow && System.currentTimeMillis() - toolkitSince < WINDOW_PATIENCE;
    }

    private static boolean isOfToolkit(Thread thread) {
        for (String prefix : TOOLKIT) {
            if (thread.getName().startsWith(prefix)) {
                return true;
            }
        }
        return false;
    }
}
