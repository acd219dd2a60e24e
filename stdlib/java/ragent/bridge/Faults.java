package ragent.bridge;

import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;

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
        }
        return cause.toString();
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
