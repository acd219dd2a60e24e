package ragent.bridge;

import jason.asSyntax.Literal;
import jason.environment.Environment;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Asks the environment for each agent's percepts, and makes the fewest lines of them. */
final class Senses {
    /** A set of at most this many percepts is sent whole, once for all the agents that have it. */
    private static final int FEW = 16;

    private final Map<String, List<String>> sent = new HashMap<>();
    private final Set<String> faults = new HashSet<>();

    void forget(String agent) {
        sent.remove(agent);
    }

    /** With `isPrompted`, a set that was made anew is sent even if it is the same: an agent may have deleted some. */
    void sweep(Environment environment, List<String> agents, boolean isPrompted, List<Object> lines) {
        Map<List<String>, List<String>> alike = new LinkedHashMap<>();
        for (String agent : agents) {
            List<String> now = perceived(environment, agent);
            List<String> before = now == null ? null : sent.put(agent, now);
            if (now == null || !isPrompted && now.equals(before)) {
                continue;
            }
            if (before == null || now.size() <= FEW) {
                alike.computeIfAbsent(now, set -> new ArrayList<>()).add(agent);
            } else {
                lines.add(Wire.line("change", "agent", agent, "remove", onlyIn(before, now), "add", onlyIn(now, before)));
            }
        }
        alike.forEach((set, group) -> {
            lines.add(Wire.line("percepts", "agents", group, "percepts", onlyIn(set, Collections.emptyList())));
        });
    }

    /** Null if nothing has changed. */
    private List<String> perceived(Environment environment, String agent) {
        try {
            Collection<Literal> percepts = environment.getPercepts(agent);
            if (percepts == null) {
                return null;
            }
            // Jason raises their events in the order of a hash set, and programs come to rely on that.
            Set<Literal> inOrder = new HashSet<>();
            for (Literal percept : percepts) {
                if (percept != null) {
                    inOrder.add(percept);
                }
            }
            List<String> all = new ArrayList<>(inOrder.size());
            for (Literal percept : inOrder) {
                all.add(Terms.json(percept).text);
            }
            return all;
        } catch (RuntimeException | LinkageError | StackOverflowError thrown) {
            String fault = Faults.describe(thrown);
            if (faults.add(fault)) {
                Wire.does("warn", "text", "the percepts of " + agent + " could not be had: " + fault);
            }
            return null;
        }
    }

    private static Json.Raw onlyIn(List<String> one, List<String> other) {
        Set<String> left = new LinkedHashSet<>(one);
        other.forEach(left::remove);
        return new Json.Raw("[" + String.join(",", left) + "]");
    }
}
