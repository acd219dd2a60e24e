package ragent.bridge;

import jason.asSyntax.ASSyntax;
import jason.asSyntax.Atom;
import jason.asSyntax.ListTerm;
import jason.asSyntax.ListTermImpl;
import jason.asSyntax.Literal;
import jason.asSyntax.LiteralImpl;
import jason.asSyntax.MapTerm;
import jason.asSyntax.MapTermImpl;
import jason.asSyntax.NumberTerm;
import jason.asSyntax.NumberTermImpl;
import jason.asSyntax.ObjectTerm;
import jason.asSyntax.ObjectTermImpl;
import jason.asSyntax.SetTerm;
import jason.asSyntax.SetTermImpl;
import jason.asSyntax.StringTerm;
import jason.asSyntax.StringTermImpl;
import jason.asSyntax.Structure;
import jason.asSyntax.Term;
import jason.asSyntax.VarTerm;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Jason's terms as JSON, and back. */
final class Terms {
    /** ragent reads JSON to a limited depth, so deeper terms travel as text. */
    private static final int MAX_DEPTH = 40;

    private final StringBuilder out = new StringBuilder();
    private Map<String, Integer> variables;

    private Terms() {}

    static Json.Raw json(Term term) {
        Terms writer = new Terms();
        writer.write(term, 0);
        return new Json.Raw(writer.out.toString());
    }

    /** As one list, so that they share their variables. */
    static Json.Raw json(List<Term> terms) {
        Terms writer = new Terms();
        writer.writeAll(terms, 0);
        return new Json.Raw(writer.out.toString());
    }

    static VarTerm variable(long number) {
        return new VarTerm("V" + number);
    }

    static Term term(Object json) {
        if (json instanceof Double) {
            return new NumberTermImpl((Double) json);
        } else if (json instanceof String) {
            return new StringTermImpl((String) json);
        } else if (json instanceof Boolean) {
            return (Boolean) json ? Literal.LTrue : Literal.LFalse;
        } else if (json instanceof List) {
            ListTerm list = new ListTermImpl();
            ListTerm last = list;
            for (Object item : Json.list(json)) {
                last = last.append(term(item));
            }
            return list;
        }
        Map<String, Object> object = Json.map(json);
        if (object.containsKey("as")) {
            return new VarTerm((String) object.get("as"));
        } else if (object.containsKey("var")) {
            return variable(Json.whole(object.get("var")));
        } else if (object.containsKey("collection")) {
            return collection((String) object.get("collection"), (ListTerm) term(object.get("items")));
        } else if (object.containsKey("text")) {
            return parse((String) object.get("text"));
        }
        String name = (String) object.get("name");
        List<Object> args = Json.list(object.get("args"));
        boolean isBare = args.isEmpty() && !object.containsKey("annots");
        boolean isNegated = name.startsWith("~");
        Term held = isBare ? Objects.named(name) : null;
        if (held != null || isBare && !isNegated) {
            return held == null ? new Atom(name) : held;
        }
        Literal literal = new LiteralImpl(!isNegated, isNegated ? name.substring(1) : name);
        for (Object arg : args) {
            literal.addTerm(term(arg));
        }
        for (Object annotation : Json.list(object.get("annots"))) {
            literal.addAnnot(term(annotation));
        }
        return literal;
    }

    /** One of Jason's queues, which are Java objects, that an agent has lent to an action. */
    @SuppressWarnings("serial")
    private static final class LentQueue extends ConcurrentLinkedQueue<Term> {}

    /** The items of a map are its keys and values in turn. */
    private static Term collection(String kind, List<Term> items) {
        if (kind.equals("map")) {
            MapTerm map = new MapTermImpl();
            for (Iterator<Term> all = items.iterator(); all.hasNext(); ) {
                map.put(all.next(), all.next());
            }
            return map;
        }
        Collection<Term> filled = kind.equals("set") ? new SetTermImpl() : new LentQueue();
        items.forEach(filled::add);
        return filled instanceof Term ? (Term) filled : new ObjectTermImpl(filled);
    }

    static boolean isCollection(Term term) {
        return term instanceof MapTerm || term instanceof SetTerm
                || term instanceof ObjectTerm && ((ObjectTerm) term).getObject() instanceof LentQueue;
    }

    private void writeCollection(String kind, Collection<Term> items, int depth) {
        out.append("{\"collection\":\"").append(kind).append("\",\"items\":");
        writeAll(items, depth + 1);
        out.append('}');
    }

    private static List<Term> entries(MapTerm map) {
        List<Term> entries = new ArrayList<>();
        for (Term key : map.keys()) {
            entries.add(key);
            entries.add(map.get(key));
        }
        return entries;
    }

    /** An action or a belief, which Jason's classes take only in their fullest form. */
    static Structure structure(Object json) {
        Term term = term(json);
        return term instanceof Structure ? (Structure) term : new LiteralImpl((Literal) term);
    }

    static Term parseOrString(String text) {
        try {
            return parse(text);
        } catch (IllegalArgumentException noTerm) {
            return new StringTermImpl(text);
        }
    }

    private static Term parse(String text) {
        try {
            return ASSyntax.parseTerm(text);
        } catch (Exception | jason.asSyntax.parser.TokenMgrError error) {
            throw new IllegalArgumentException("Jason cannot read the term " + text, error);
        }
    }

    private void write(Term term, int depth) {
        if (term == null) {
            throw new IllegalArgumentException("a term has null in it");
        } else if (term instanceof MapTerm) {
            writeCollection("map", entries((MapTerm) term), depth);
        } else if (term instanceof SetTerm) {
            writeCollection("set", (SetTerm) term, depth);
        } else if (term instanceof ObjectTerm && ((ObjectTerm) term).getObject() instanceof LentQueue) {
            writeCollection("queue", (LentQueue) ((ObjectTerm) term).getObject(), depth);
        } else if (term instanceof ObjectTerm) {
            writeName(Objects.nameOf((ObjectTerm) term), false);
            out.append('}');
        } else if (term.isVar()) {
            variables = variables == null ? new HashMap<>() : variables;
            variables.putIfAbsent(((VarTerm) term).getFunctor(), variables.size());
            out.append("{\"var\":").append(variables.get(((VarTerm) term).getFunctor())).append('}');
        } else if (term instanceof NumberTermImpl) {
            writeNumber(((NumberTermImpl) term).solve());
        } else if (term.isString()) {
            Json.quote(String.valueOf(((StringTerm) term).getString()), out);
        } else if (depth < MAX_DEPTH && term.isList() && ((ListTerm) term).getTail() == null) {
            writeAll((ListTerm) term, depth + 1);
        } else if (depth < MAX_DEPTH && isPlain(term)) {
            writeLiteral((Literal) term, depth + 1);
        } else {
            boolean isCode = term.isRule() || term.isPlanBody() || term instanceof jason.asSyntax.Trigger;
            String text = term.toString().trim();
            Json.write(Json.object("text", isCode && !text.startsWith("{") ? "{ " + text + " }" : text), out);
        }
    }

    private static boolean isPlain(Term term) {
        Class<?> kind = term.getClass();
        boolean isLiteral = term == Literal.LTrue || term == Literal.LFalse || kind == Atom.class
                || kind == LiteralImpl.class || kind == Structure.class || kind == jason.asSyntax.Pred.class;
        return isLiteral && !(term instanceof NumberTerm) && ((Literal) term).getNS().equals(Literal.DefaultNS);
    }

    private void writeNumber(double number) {
        if (Double.isNaN(number) || Double.isInfinite(number)) {
            out.append("{\"text\":\"").append(Double.isNaN(number) ? 0 : (int) Math.signum(number)).append("/0\"}");
        } else if (number == (int) number) {
            out.append((int) number);
        } else {
            out.append(number);
        }
    }

    private void writeLiteral(Literal literal, int depth) {
        writeName(literal.getFunctor(), literal.negated());
        if (literal.getArity() > 0) {
            out.append(",\"args\":");
            writeAll(literal.getTerms(), depth);
        }
        if (literal.hasAnnot()) {
            out.append(",\"annots\":");
            writeAll(literal.getAnnots(), depth);
        }
        out.append('}');
    }

    /** Java may make an atom of any text. The object is left open. */
    private void writeName(String name, boolean isNegated) {
        Json.quote(name, out.append("{\"name\":"));
        out.append(isNegated ? ",\"any_name\":\"~\"" : ",\"any_name\":\"\"");
    }

    private void writeAll(Iterable<Term> terms, int depth) {
        String comma = "";
        out.append('[');
        for (Term term : terms) {
            out.append(comma);
            write(term, depth);
            comma = ",";
        }
        out.append(']');
    }
}
