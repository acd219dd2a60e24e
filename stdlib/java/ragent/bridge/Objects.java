package ragent.bridge;

import jason.asSyntax.ObjectTerm;
import jason.asSyntax.Term;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The Java objects that agents hold. To an agent each is an atom that prints as the object did when it first came. */
final class Objects {
    /** These take no room in print, and keep a name apart from other objects and from the program's atoms. */
    private static final char MARK = '\u2060';
    private static final char OTHER_MARK = '\u200b';
    private static final Map<String, Term> BY_NAME = new ConcurrentHashMap<>();
    private static final Map<Object, String> BY_IDENTITY = new IdentityHashMap<>();
    private static final Map<Object, String> BY_VALUE = new HashMap<>();

    private Objects() {}

    /** Null for an ordinary atom. */
    static Term named(String name) {
        return BY_NAME.get(name);
    }

    /** Equal objects are one term, as in Jason. Collections are not, since two that are equal now may be filled apart. */
    static synchronized String nameOf(ObjectTerm term) {
        Object object = term.getObject();
        boolean isValue = !(object instanceof Collection || object instanceof Map);
        String name = BY_IDENTITY.get(object);
        name = name == null && isValue ? BY_VALUE.get(object) : name;
        if (name == null) {
            name = freeName(String.valueOf(object));
            BY_NAME.put(name, term);
            BY_IDENTITY.put(object, name);
            if (isValue) {
                BY_VALUE.put(object, name);
            }
        }
        return name;
    }

    private static String freeName(String text) {
        if (!text.matches("\\w*") && !BY_NAME.containsKey(text)) {
            return text;
        }
        return text + Integer.toBinaryString(BY_NAME.size()).replace('0', MARK).replace('1', OTHER_MARK);
    }
}
