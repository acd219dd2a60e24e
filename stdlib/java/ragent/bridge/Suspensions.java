package ragent.bridge;

import jason.asSemantics.IntendedMeans;
import jason.asSemantics.Intention;
import jason.asSemantics.Option;
import jason.asSemantics.Unifier;
import jason.asSyntax.ASSyntax;
import jason.asSyntax.Plan;
import jason.asSyntax.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;

/** The internal actions that suspend their intention. Each gets a dummy intention, and ends when that is resumed. */
final class Suspensions {
    private final Reporter reporter;
    private final ThreadLocal<Intention> current = new ThreadLocal<>();
    private final Map<Integer, Call> waiting = new ConcurrentHashMap<>();

    Suspensions(Reporter reporter) {
        this.reporter = reporter;
    }

    private static final class Call {
        long id;
        Term term;
        Unifier unifier;
    }

    void begin(long id, Term term, Unifier unifier, Callable<Object> action) {
        Call call = new Call();
        call.id = id;
        call.term = term;
        call.unifier = unifier;
        Intention intention = new Intention();
        waiting.put(intention.getId(), call);
        current.set(intention);
        try {
            Plan plan = ASSyntax.parsePlan("+!call <- suspended; resumed.");
            intention.push(new IntendedMeans(new Option(plan, unifier), plan.getTrigger()));
            if (!Boolean.TRUE.equals(action.call())) {
                end(intention, false);
            }
        } catch (Exception | Error thrown) {
            fail(waiting.remove(intention.getId()), "`" + term + "`: " + Faults.describe(thrown));
        } finally {
            current.remove();
        }
    }

    Intention current() {
        if (current.get() == null) {
            throw Faults.unsupported("the intention of an action that does not suspend it");
        }
        return current.get();
    }

    void end(Intention intention, boolean hasSucceeded) {
        Call call = waiting.remove(intention.getId());
        if (call != null && hasSucceeded) {
            reporter.end(() -> Wire.line("done", "id", call.id, "values", Terms.json(values(call))));
        } else if (call != null) {
            fail(call, "`" + call.term + "` failed");
        }
    }

    private void fail(Call call, String error) {
        if (call != null) {
            reporter.end(() -> Wire.line("done", "id", call.id, "error", error));
        }
    }

    /** A call's variables are numbered from 0, with no gaps. */
    private static List<Term> values(Call call) {
        List<Term> values = new ArrayList<>();
        while (call.term.hasVar(Terms.variable(values.size()), new Unifier())) {
            values.add(Terms.variable(values.size()).capply(call.unifier));
        }
        return values;
    }
}
