package ragent.bridge;

import jason.architecture.AgArch;
import jason.asSemantics.ActionExec;
import jason.asSemantics.Agent;
import jason.asSemantics.Circumstance;
import jason.asSemantics.Event;
import jason.asSemantics.Intention;
import jason.asSemantics.InternalAction;
import jason.asSemantics.Message;
import jason.asSemantics.TransitionSystem;
import jason.asSyntax.Atom;
import jason.asSyntax.StringTermImpl;
import jason.asSyntax.Term;
import jason.asSyntax.Trigger;
import jason.runtime.RuntimeServices;
import jason.runtime.Settings;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What an internal action sees of its agent. What it does goes to the real agent, in ragent. What has no counterpart
 * there throws, rather than seem empty. Methods that not every release of Jason has are not marked as overriding.
 */
@SuppressWarnings("serial")
final class Mind extends Agent {
    private final String name;
    private final transient Services services;
    private final transient Suspensions suspensions;
    private final transient Map<String, InternalAction> actions = new ConcurrentHashMap<>();

    Mind(String name, Map<String, Object> options, Services services, Suspensions suspensions) {
        this.name = name;
        this.services = services;
        this.suspensions = suspensions;
        Settings settings = new Settings();
        options.forEach(settings::addOption);
        if (options.containsKey("verbose")) {
            settings.setVerbose(Integer.parseInt((String) options.get("verbose")));
        }
        setBB(new Beliefs(name));
        new Transitions(settings);
    }

    /** Each agent has its own instance, unless the class has a static `create`. */
    @Override
    public InternalAction getIA(String actionName) {
        InternalAction action = actions.get(actionName);
        if (action == null) {
            try {
                Class<?> kind = Class.forName(actionName.startsWith(".") ? "jason.stdlib" + actionName : actionName);
                if (!InternalAction.class.isAssignableFrom(kind)) {
                    throw new IllegalArgumentException("the class " + kind.getName() + " is no internal action");
                }
                action = (InternalAction) instanceOf(kind);
            } catch (ReflectiveOperationException error) {
                throw new Faults.Wrapped(error);
            }
            actions.put(actionName, action);
        }
        return action;
    }

    private static Object instanceOf(Class<?> kind) throws ReflectiveOperationException {
        try {
            return kind.getMethod("create").invoke(null);
        } catch (NoSuchMethodException | NullPointerException none) {
            return kind.getConstructor().newInstance();
        }
    }

    void destroyActions() throws Exception {
        for (InternalAction action : actions.values()) {
            action.destroy();
        }
    }

    private void perform(String action, Message message, Term... first) {
        List<Term> args = new ArrayList<>(Arrays.asList(first));
        Object content = message.getPropCont();
        args.add(new Atom(message.getIlForce()));
        args.add(content instanceof Term ? (Term) content : Terms.parseOrString(String.valueOf(content)));
        Wire.does("perform", "agent", name, "name", action, "args", Terms.json(args));
    }

    private final class Body extends AgArch {
        @Override
        public String getAgName() {
            return name;
        }

        @Deprecated
        public RuntimeServices getRuntimeServices() {
            return services.proxy();
        }

        @Override
        public void sendMsg(Message message) {
            perform(".send", message, new StringTermImpl(message.getReceiver()));
        }

        @Override
        public void broadcast(Message message) {
            perform(".broadcast", message);
        }

        @Override
        public void act(ActionExec action) {
            throw Faults.unsupported("acting through the architecture");
        }

        @Override
        public void wake() {
            runTasks();
        }

        @Override
        public void wakeUpSense() {
            runTasks();
        }

        @Override
        public void wakeUpDeliberate() {
            runTasks();
        }

        @Override
        public void wakeUpAct() {
            runTasks();
        }
    }

    /** Runs what was put off until the next cycle, as there are no cycles on this side. */
    void runTasks() {
        try {
            Field field = TransitionSystem.class.getDeclaredField("taskForBeginOfCycle");
            field.setAccessible(true);
            Queue<?> tasks = (Queue<?>) field.get(getTS());
            for (Object task; (task = tasks.poll()) != null; ) {
                ((Runnable) task).run();
            }
        } catch (ReflectiveOperationException error) {
            throw new Faults.Wrapped(error);
        }
    }

    private final class Transitions extends TransitionSystem {
        Transitions(Settings settings) {
            super(Mind.this, new Events(), settings, new Body());
        }

        @Override
        public void updateEvents(Event event) {
            getC().addEvent(event);
        }

        @Override
        public void applyClrInt(Intention intention) {}

        public boolean generateGoalDeletion(Intention intention, List<Term> annotations, Term reason) {
            suspensions.end(intention, false);
            return true;
        }
    }

    private final class Events extends Circumstance {
        @Override
        public void addEvent(Event event) {
            Trigger trigger = event.getTrigger();
            String prefix = trigger.getOperator().toString() + trigger.getType();
            Wire.does("event", "agent", name, "prefix", prefix, "literal", Terms.json(trigger.getLiteral()));
        }

        @Override
        public Intention getSelectedIntention() {
            return suspensions.current();
        }

        public void resumeIntention(Intention intention, Term reason) {
            suspensions.end(intention, true);
        }

        @Override
        public Queue<Event> getEvents() {
            throw Faults.unsupported("an agent's events");
        }

        @Override
        public Queue<Message> getMailBox() {
            throw Faults.unsupported("an agent's mailbox");
        }

        public Queue<Intention> getRunningIntentions() {
            throw Faults.unsupported("an agent's intentions");
        }

        public Iterator<Intention> getAllIntentions() {
            throw Faults.unsupported("an agent's intentions");
        }
    }
}
