package ragent.bridge;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** JSON as maps, lists, strings, doubles and booleans. The JDK has none, and the bridge may need no library. */
final class Json {
    private final String text;
    private int at;

    private Json(String text) {
        this.text = text;
    }

    /** A value that is JSON already. */
    static final class Raw {
        final String text;

        Raw(String text) {
            this.text = text;
        }
    }

    /** Only ragent writes what this reads: an object, with no blanks between its tokens. */
    static Map<String, Object> read(String text) {
        return map(new Json(text).value());
    }

    @SuppressWarnings("unchecked")
    static Map<String, Object> map(Object value) {
        return (Map<String, Object>) value;
    }

    @SuppressWarnings("unchecked")
    static <T> List<T> list(Object value) {
        return value == null ? new ArrayList<>() : (List<T>) value;
    }

    static long whole(Object value) {
        return ((Double) value).longValue();
    }

    /** Keys and values in turn. */
    static Map<String, Object> object(Object... entries) {
        Map<String, Object> object = new LinkedHashMap<>();
        for (int i = 0; i < entries.length; i += 2) {
            object.put((String) entries[i], entries[i + 1]);
        }
        return object;
    }

    static String write(Object value) {
        StringBuilder out = new StringBuilder();
        write(value, out);
        return out.toString();
    }

    static void write(Object value, StringBuilder out) {
        if (value instanceof String) {
            quote((String) value, out);
        } else if (value instanceof Raw) {
            out.append(((Raw) value).text);
        } else if (value instanceof Map) {
            String comma = "";
            out.append('{');
            for (Map.Entry<String, Object> entry : map(value).entrySet()) {
                quote(entry.getKey(), out.append(comma));
                write(entry.getValue(), out.append(':'));
                comma = ",";
            }
            out.append('}');
        } else if (value instanceof Collection) {
            String comma = "";
            out.append('[');
            for (Object item : (Collection<?>) value) {
                write(item, out.append(comma));
                comma = ",";
            }
            out.append(']');
        } else {
            out.append(value);
        }
    }

    static void quote(String text, StringBuilder out) {
        out.append('"');
        for (int i = 0; i < text.length(); i++) {
            char letter = text.charAt(i);
            if (letter == '"' || letter == '\\') {
                out.append('\\').append(letter);
            } else if (letter < ' ') {
                out.append(String.format("\\u%04x", (int) letter));
            } else {
                out.append(letter);
            }
        }
        out.append('"');
    }

    private boolean accept(String token) {
        boolean isThere = text.startsWith(token, at);
        at += isThere ? token.length() : 0;
        return isThere;
    }

    private Object value() {
        if (accept("\"")) {
            return string();
        } else if (accept("{")) {
            Map<String, Object> object = new LinkedHashMap<>();
            while (!accept("}")) {
                String key = (String) value();
                accept(":");
                object.put(key, value());
                accept(",");
            }
            return object;
        } else if (accept("[")) {
            List<Object> items = new ArrayList<>();
            while (!accept("]")) {
                items.add(value());
                accept(",");
            }
            return items;
        } else if (accept("true")) {
            return true;
        } else if (accept("false")) {
            return false;
        } else if (accept("null")) {
            return null;
        }
        int start = at;
        while (",]}".indexOf(text.charAt(at)) < 0) {
            at++;
        }
        return Double.valueOf(text.substring(start, at));
    }

    private String string() {
        StringBuilder out = new StringBuilder();
        for (char letter; (letter = text.charAt(at++)) != '"'; ) {
            if (letter != '\\') {
                out.append(letter);
            } else if (accept("u")) {
                out.append((char) Integer.parseInt(text.substring(at, at += 4), 16));
            } else {
                out.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(text.charAt(at++))));
            }
        }
        return out.toString();
    }
}
