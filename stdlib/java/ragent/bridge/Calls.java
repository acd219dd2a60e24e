package ragent.bridge;

import jason.asSemantics.ArithFunction;
import jason.asSemantics.InternalAction;
import jason.asSemantics.Unifier;
import jason.asSyntax.Literal;
import jason.asSyntax.NumberTermImpl;
import jason.asSyntax.Structure;
import jason.asSyntax.Term;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Runs the user's internal actions and functions. */
final class Calls {
    /** Solutions are sent one at first, and then twice as many each time, up to this. */
    private static final int MOST_AT_ONCE = 64;

    private final Services services;
    private final Suspensions suspensions;
    private final Map<String, Object> options;
    private final Map<String, Object> functionClasses;
    private final Map<String, Mind> minds = new ConcurrentHashMap<>();
    private final Map<String, Optional<ArithFunction>> functions = new HashMap<>();
    private final Map<Long, Solutions> kept = new HashMap<>();
    private long callsKept;

    Calls(Map<String, Object> setup, Services services, Reporter reporter) {
        this.services = services;
        suspensions = new Suspensions(reporter);
        options = Json.map(setup.get("options"));
        functionClasses = Json.map(setup.get("functions"));
    }

    private static final class Solutions {
        Literal call;
        Iterator<?> unifiers;
        int given;

        List<Object> next() {
            List<Object> answers = new ArrayList<>();
            while (answers.size() < Math.max(1, Math.min(given, MOST_AT_ONCE)) && unifiers.hasNext()) {
                answers.add(arguments(call, (Unifier) unifiers.next()));
            }
            given += answers.size();
            return answers;
        }
    }

    private static Json.Raw arguments(Literal call, Unifier unifier) {
        List<Term> values = new ArrayList<>();
        for (int i = 0; i < call.getArity(); i++) {
            // Applying a unifier may clone a Java object, which would then be another term.
            values.add(call.getTerm(i).isGround() ? call.getTerm(i) : call.getTerm(i).capply(unifier));
        }
        return Terms.json(values);
    }

    private Mind mind(String agent) {
        return minds.computeIfAbsent(agent, name -> new Mind(name, optionsOf(name), services, suspensions));
    }

    /** The options of a group are under its name and `#`. */
    private Map<String, Object> optionsOf(String agent) {
        Object found = options.get(agent);
        for (int end = agent.length(); found == null && end > 0 && Character.isDigit(agent.charAt(end - 1)); end--) {
            found = options.get(agent.substring(0, end - 1) + "#");
        }
        return found == null ? Collections.emptyMap() : Json.map(found);
    }

    void serve(Map<String, Object> request) {
        for (Object number : Json.list(request.get("unwanted"))) {
            kept.remove(Json.whole(number));
        }
        Map<String, Object> answer;
        try {
            answer = answer(request);
        } catch (Exception | Error thrown) {
            answer = Wire.line("error", "error", Faults.describe(thrown));
        }
        Wire.send(answer);
    }

    private Map<String, Object> answer(Map<String, Object> request) throws Exception {
        if (request.get("type").equals("more")) {
            return Wire.line("answers", "answers", kept.get(Json.whole(request.get("number"))).next());
        }
        Mind mind = mind((String) request.get("agent"));
        Structure call = Terms.structure(Json.object("name", request.get("name"), "args", request.get("args")));
        return request.get("type").equals("function") ? evaluate(mind, call) : call(mind, call);
    }

    private Map<String, Object> call(Mind mind, Literal call) throws Exception {
        InternalAction action = mind.getIA(call.getFunctor());
        if (action.suspendIntention()) {
            return Wire.own("suspends");
        }
        Unifier unifier = new Unifier();
        Term[] args = action.prepareArguments(call, unifier);
        // It may change a set, a map or a queue, and so must have the one that is sent back.
        for (int i = 0; i < args.length && i < call.getArity(); i++) {
            args[i] = Terms.isCollection(call.getTerm(i)) ? call.getTerm(i) : args[i];
        }
        Object result = action.execute(mind.getTS(), unifier, args);
        mind.runTasks();
        List<Object> answers = new ArrayList<>();
        if (Boolean.TRUE.equals(result)) {
            answers.add(arguments(call, unifier));
        } else if (result instanceof Iterator) {
            Solutions solutions = new Solutions();
            solutions.call = call;
            solutions.unifiers = (Iterator<?>) result;
            answers = solutions.next();
            if (!answers.isEmpty()) {
                kept.put(++callsKept, solutions);
                return Wire.own(Json.object("solutions", Json.object("answers", answers, "more", callsKept)));
            }
        }
        return Wire.line("answers", "answers", answers);
    }

    /** As in Jason, a function that cannot be applied to its arguments stays a term. */
    private Map<String, Object> evaluate(Mind mind, Literal call) throws Exception {
        String name = call.getFunctor();
        if (!functions.containsKey(name)) {
            String className = (String) functionClasses.getOrDefault(name, name.startsWith(".") ? "jason.stdlib" + name : name);
            Class<?> kind = Class.forName(className, false, getClass().getClassLoader());
            boolean isFunction = ArithFunction.class.isAssignableFrom(kind);
            functions.put(name, Optional.ofNullable(isFunction ? (ArithFunction) kind.getConstructor().newInstance() : null));
        }
        ArithFunction function = functions.get(name).orElse(null);
        if (function == null || !function.checkArity(call.getArity()) || !call.isGround() && !function.allowUngroundTerms()) {
            return Wire.own("no_function");
        }
        double value = function.evaluate(mind.getTS(), call.getTermsArray());
        return Wire.line("value", "value", Terms.json(new NumberTermImpl(value)));
    }

    /** An action that suspends its intention comes as an action on the environment. */
    void suspend(long id, String agent, Object json) {
        Literal call = Terms.structure(json);
        Unifier unifier = new Unifier();
        suspensions.begin(id, call, unifier, () -> {
            InternalAction action = mind(agent).getIA(call.getFunctor());
            return action.execute(mind(agent).getTS(), unifier, action.prepareArguments(call, unifier));
        });
    }

    void forget(String agent) {
        Mind mind = minds.remove(agent);
        try {
            if (mind != null) {
                mind.destroyActions();
            }
        } catch (Exception thrown) {
            Wire.does("warn", "text", "an internal action of " + agent + " could not end: " + Faults.describe(thrown));
        }
    }

    void forgetAll() {
        minds.keySet().forEach(this::forget);
    }
}
