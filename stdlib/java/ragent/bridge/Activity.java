package ragent.bridge;

import java.awt.Window;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ThreadFactory;

/** Whether the user's code may yet act by itself, because it has a window open or a thread of its own. */
final class Activity {
    private static final String[] TOOLKIT = {"AWT-", "Java2D", "TimerQueue", "Swing", "Image ", "process reaper"};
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

    private long toolkitSince;
    private boolean hasShownWindow;

    /** The threads so far are not the user's. */
    Activity() {
        for (Thread thread : threads()) {
            OWN.add(thread);
        }
    }

    private static Thread[] threads() {
        Thread[] threads = new Thread[USERS.activeCount() * 2 + 16];
        return java.util.Arrays.copyOf(threads, USERS.enumerate(threads));
    }

    boolean isAlive() {
        boolean hasToolkit = false;
        for (Thread thread : threads()) {
            if (!OWN.contains(thread) && !isOfToolkit(thread)) {
                return true;
            }
            hasToolkit |= thread.getName().startsWith("AWT-EventQueue");
        }
        return hasToolkit && hasWindow();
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
