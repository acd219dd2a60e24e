package ragent.bridge;

import jason.asSemantics.Unifier;
import jason.asSyntax.Atom;
import jason.asSyntax.Literal;
import jason.asSyntax.LiteralImpl;
import jason.asSyntax.PredicateIndicator;
import jason.asSyntax.Term;
import jason.bb.DefaultBeliefBase;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** An agent's belief base. It holds nothing: each use goes to the real one, in ragent. */
@SuppressWarnings("serial")
final class Beliefs extends DefaultBeliefBase {
    private final String agent;

    Beliefs(String agent) {
        this.agent = agent;
    }

    private List<Literal> fetch(Literal like) {
        List<Object> clauses = Wire.clauses(agent, like == null ? null : Terms.json(like));
        if (clauses == null) {
            throw new IllegalStateException("the beliefs of " + agent + " cannot be read while another agent's action runs, or after its end");
        }
        List<Literal> found = new ArrayList<>();
        for (Object clause : clauses) {
            found.add(Terms.structure(clause));
        }
        return found;
    }

    private static Literal sample(Atom namespace, String name, boolean isPositive, int arity) {
        Literal sample = new LiteralImpl(namespace, isPositive, name);
        for (int i = 0; i < arity; i++) {
            sample.addTerm(Terms.variable(i));
        }
        return sample;
    }

    /** Bound arguments narrow the search, so that a use does not cost as much as the whole predicate. */
    private List<Literal> like(Literal literal) {
        if (literal.isVar()) {
            return fetch(null);
        }
        Literal pattern = sample(literal.getNS(), literal.getFunctor(), !literal.negated(), literal.getArity());
        for (int i = 0; i < literal.getArity(); i++) {
            Term arg = literal.getTerm(i);
            if (arg.isGround() && !Terms.isCollection(arg)) {
                pattern.setTerm(i, arg);
            }
        }
        return fetch(pattern);
    }

    private List<Literal> like(Atom namespace, PredicateIndicator predicate) {
        String name = predicate.getFunctor();
        return fetch(sample(namespace, name.replaceFirst("^~", ""), !name.startsWith("~"), predicate.getArity()));
    }

    private Iterator<Literal> removable(List<Literal> beliefs) {
        Iterator<Literal> all = beliefs.iterator();
        return new Iterator<Literal>() {
            private Literal last;

            @Override
            public boolean hasNext() {
                return all.hasNext();
            }

            @Override
            public Literal next() {
                last = all.next();
                return last.copy();
            }

            @Override
            public void remove() {
                forget(last);
            }
        };
    }

    private void forget(Literal belief) {
        Wire.does("forget", "agent", agent, "belief", Terms.json(belief));
    }

    @Override
    public Iterator<Literal> iterator() {
        return removable(fetch(null));
    }

    /** As in Jason, null stands for none. */
    @Override
    public Iterator<Literal> getCandidateBeliefs(Literal literal, Unifier unifier) {
        List<Literal> found = like(unifier == null ? literal : (Literal) literal.capply(unifier));
        return found.isEmpty() ? null : removable(found);
    }

    @Override
    public Iterator<Literal> getCandidateBeliefs(PredicateIndicator predicate) {
        List<Literal> found = like(predicate.getNS(), predicate);
        return found.isEmpty() ? null : removable(found);
    }

    @Override
    public Iterator<Literal> getPercepts() {
        List<Literal> found = fetch(null);
        found.removeIf(belief -> !belief.hasAnnot(TPercept));
        return removable(found);
    }

    @Override
    public Literal contains(Literal literal) {
        for (Literal belief : like(literal)) {
            if (!belief.isRule() && belief.equalsAsStructure(literal)) {
                return belief;
            }
        }
        return null;
    }

    @Override
    public int size() {
        return fetch(null).size();
    }

    @Override
    public boolean add(Literal literal) {
        return add(0, literal);
    }

    @Override
    public boolean add(int place, Literal literal) {
        if (literal.isRule()) {
            throw Faults.unsupported("adding a rule");
        }
        Literal known = contains(literal);
        if (known != null && (!literal.hasAnnot() || known.getAnnots().containsAll(literal.getAnnots()))) {
            return false;
        }
        Wire.does("believe", "agent", agent, "belief", Terms.json(literal));
        return true;
    }

    @Override
    public boolean remove(Literal literal) {
        for (Literal belief : like(literal)) {
            Unifier unifier = new Unifier();
            if (!belief.isRule() && unifier.unifies(literal, belief)) {
                forget(literal.hasAnnot() ? (Literal) literal.capply(unifier) : belief);
                return true;
            }
        }
        return false;
    }

    @Override
    public boolean abolish(Atom namespace, PredicateIndicator predicate) {
        return forgetFacts(like(namespace, predicate));
    }

    @Override
    public void clear() {
        forgetFacts(fetch(null));
    }

    private boolean forgetFacts(List<Literal> clauses) {
        clauses.removeIf(Literal::isRule);
        clauses.forEach(this::forget);
        return !clauses.isEmpty();
    }

    @Override
    public String toString() {
        return fetch(null).toString();
    }
}
