package ragent.bridge;

import jason.asSyntax.ASSyntax;
import jason.asSyntax.Term;
import jason.runtime.RuntimeServices;
import jason.runtime.Settings;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Timer;
import java.util.TimerTask;

/** Jason's runtime services: listing, creating and killing agents, and ending the run. */
final class Services {
    private final Reporter reporter;
    private final Object proxy;

    Services(Reporter reporter) {
        this.reporter = reporter;
        Class<?>[] interfaces = {RuntimeServices.class};
        proxy = Proxy.newProxyInstance(getClass().getClassLoader(), interfaces, (self, method, args) -> serve(method, args));
        try {
            Class.forName("jason.runtime.RuntimeServicesFactory").getMethod("set", interfaces).invoke(null, proxy);
        } catch (ReflectiveOperationException older) {
            // That release has no factory, and hands out its services only through the environment and the agents.
        }
    }

    RuntimeServices proxy() {
        return (RuntimeServices) proxy;
    }

    private Object serve(Method method, Object[] args) throws Exception {
        switch (method.getName()) {
            case "getAgentsName":
            case "getAgentsNames":
                return new LinkedHashSet<>(reporter.agents());
            case "getAgentsQty":
                return reporter.agents().size();
            case "isRunning":
                return true;
            case "getNewAgentName":
                return freeName((String) args[0]);
            case "getDefaultAgArchs":
                return new ArrayList<String>();
            case "createAgent":
                return create(args);
            case "startAgent":
                return null;
            case "killAgent":
                Wire.does("kill", "agent", args[0]);
                return reporter.remove((String) args[0]);
            case "stopMAS":
                stop(args == null ? 0 : (Integer) args[0], args == null || args.length < 3 ? 0 : (Integer) args[2]);
                return null;
            default:
                if (method.getDeclaringClass() == Object.class) {
                    return method.invoke(this, args);
                }
                throw Faults.unsupported("RuntimeServices." + method.getName());
        }
    }

    private static void stop(int delay, int status) {
        TimerTask stop = new TimerTask() {
            @Override
            public void run() {
                Wire.send(Wire.line("stop", "status", status & 255));
            }
        };
        if (delay > 0) {
            new Timer().schedule(stop, delay);
        } else {
            stop.run();
        }
    }

    private String freeName(String wanted) {
        List<String> taken = reporter.agents();
        String name = wanted;
        for (int suffix = 1; taken.contains(name); suffix++) {
            name = wanted + "_" + suffix;
        }
        return name;
    }

    /** The arguments are the name, the source, three kinds of class, the settings, and the agent that asks. */
    private synchronized String create(Object[] args) throws Exception {
        boolean hasClass = args[2] != null && !args[2].equals(jason.asSemantics.Agent.class.getName());
        if (hasClass || args[3] != null && !((Collection<?>) args[3]).isEmpty() || args[4] != null) {
            throw new UnsupportedOperationException("an agent, architecture or belief-base class cannot run in ragent");
        }
        Settings settings = args[5] == null ? new Settings() : (Settings) args[5];
        List<Term> beliefs = literals(settings, Settings.INIT_BELS);
        List<Term> goals = literals(settings, Settings.INIT_GOALS);
        String name = reporter.add((String) args[0]) ? (String) args[0] : freeName((String) args[0]);
        reporter.add(name);
        Wire.does("create", "agent", name, "source", args[1]);
        for (Term belief : beliefs) {
            Wire.does("believe", "agent", name, "belief", Terms.json(belief));
            Wire.does("event", "agent", name, "prefix", "+", "literal", Terms.json(belief));
        }
        for (Term goal : goals) {
            Wire.does("event", "agent", name, "prefix", "+!", "literal", Terms.json(goal));
        }
        reporter.prompt();
        return name;
    }

    private static List<Term> literals(Settings settings, String key) throws Exception {
        String written = settings.getUserParameter(key);
        return ASSyntax.parseList("[" + (written == null ? "" : written) + "]");
    }
}
