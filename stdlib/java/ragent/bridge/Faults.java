package ragent.bridge;

import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;

/** Exceptions, told by the places in the user's own files. */
final class Faults {
    private static final String[] OTHERS = {"java.", "javax.", "jdk.", "sun.", "com.sun.", "ragent.", "jason."};
    private static final int MOST_PLACES = 10;

    private Faults() {}

    /** Carries a checked exception through a method that may throw none. */
    static final class Wrapped extends RuntimeException {
        private static final long serialVersionUID = 1;

        Wrapped(Throwable cause) {
            super(cause);
        }
    }

    /** For a part of Jason's interface that has no counterpart here. */
    static UnsupportedOperationException unsupported(String what) {
        return new UnsupportedOperationException(what + " cannot be reached from Java in ragent");
    }

    static String describe(Throwable thrown) {
        Throwable cause = unwrapped(thrown);
        List<String> places = places(cause);
        return places.isEmpty() ? explained(cause) : explained(cause) + ", at " + places.get(0);
    }

    /** Two of Jason's objects are null here, as no stand-in would compile against every release. */
    private static String explained(Throwable cause) {
        String message = cause instanceof NullPointerException ? String.valueOf(cause.getMessage()) : "";
        if (message.contains("getPL()\" is null") || message.contains("PlanLibrary.")) {
            return unsupported("an agent's plan library").toString();
        } else if (message.contains("getRunner()\" is null") || message.contains("MAS.get")) {
            return unsupported("Jason's own runner").toString();
        } else if (cause instanceof ClassNotFoundException || cause instanceof NoClassDefFoundError) {
            return cause + whyLeftOut();
        }
        return cause.toString();
    }

    private static String whyLeftOut() {
        InputStream reason = Faults.class.getResourceAsStream("/ragent/left-out");
        if (reason == null) {
            return "";
        }
        try (Scanner lines = new Scanner(reason, "UTF-8")) {
            return " (some sources were left out: " + lines.nextLine() + ")";
        }
    }

    /** Innermost first. */
    static List<String> places(Throwable thrown) {
        List<String> places = new ArrayList<>();
        for (StackTraceElement frame : unwrapped(thrown).getStackTrace()) {
            if (isUsers(frame) && places.size() < MOST_PLACES) {
                places.add(frame.getFileName() + ":" + frame.getLineNumber());
            }
        }
        return places;
    }

    private static boolean isUsers(StackTraceElement frame) {
        for (String prefix : OTHERS) {
            if (frame.getClassName().startsWith(prefix)) {
                return false;
            }
        }
        return frame.getLineNumber() > 0;
    }

    private static Throwable unwrapped(Throwable thrown) {
        boolean isWrapper = thrown instanceof Wrapped || thrown instanceof InvocationTargetException
                || thrown instanceof ExceptionInInitializerError;
        return isWrapper && thrown.getCause() != null ? unwrapped(thrown.getCause()) : thrown;
    }
}
