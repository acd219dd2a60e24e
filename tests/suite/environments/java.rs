//! Java environments, actions and functions, against a real Jason.

use crate::support::{Ran, project, ragent};

const IMPORTS: &str = "import jason.asSyntax.*; import jason.asSemantics.*; import jason.environment.*; import java.util.*;";

/// Each class is its name, and what follows that. It lies in the package `my`, in Gradle's layout.
fn run(settings: &str, agent: &str, classes: &[(&str, &str)], args: &[&str]) -> Ran {
    let class = |(name, rest): &(&str, &str)| {
        let text = format!("package my; {IMPORTS} public class {name} {rest}");
        (format!("src/main/java/my/{name}.java"), text)
    };
    let mut files = vec![
        ("p.mas2j".into(), format!("MAS p {{ {settings} }}")),
        ("a.asl".into(), agent.into()),
    ];
    files.extend(classes.iter().map(class));
    let files = Vec::from_iter(
        files
            .iter()
            .map(|(name, text)| (name.as_str(), text.as_str())),
    );
    ragent(project(&files).path(), &[&["run"], args].concat())
}

fn action(body: &str) -> String {
    format!(
        "extends DefaultInternalAction {{ public Object execute(TransitionSystem ts, Unifier un, Term[] args) throws Exception {{ {body} }} }}"
    )
}

#[test]
#[ignore = "needs a JDK, and a Jason jar in JASON_JAR"]
fn with_jason_an_environment_starts_acts_fails_and_stops() {
    let world = r#"extends Environment {
        static int count;
        public void init(String[] args) { addPercept(Literal.parseLiteral("size(" + args[0] + ")")); System.out.println(args[1]); }
        public boolean executeAction(String agent, Structure action) {
            if (action.getFunctor().equals("crash")) return action.getTerm(3) == null;
            clearPercepts(agent); addPercept(agent, Literal.parseLiteral("count(" + ++count + ")"));
            return action.equals(Literal.parseLiteral("add(Any)")) || action.getFunctor().equals("push");
        }
        public void stop() { java.util.logging.Logger.getLogger("x.World").info("stopped at " + count); super.stop(); }
    }"#;
    let agent = "!go. +!go : size(S) <- push; ?count(C); my.peek(C); .print(S, C); !try(other); !try(crash(1)).
        +!try(A) <- A. -!try(_)[error_msg(M)] <- .print(M).";
    let peek = action("return un.unifies(args[0], new NumberTermImpl(World.count));");
    for args in [&[][..], &["--virtual-time"]] {
        let ran = run(
            "environment: my.World(4, \"é ok\") agents: a;",
            agent,
            &[("World", world), ("peek", &peek)],
            args,
        );
        let lines = Vec::from_iter(ran.out.lines());
        assert_eq!(
            lines[..3],
            ["é ok", "[a] 41", "[a] the environment refused `other`"],
            "{ran:?}"
        );
        assert!(
            lines[3].starts_with("[a] `crash(1)`: java.lang.")
                && lines[3].ends_with("at World.java:5"),
            "{ran:?}"
        );
        assert_eq!(lines[4..], ["[World] stopped at 2"]);
    }
}

#[test]
#[ignore = "needs a JDK, and a Jason jar in JASON_JAR"]
fn with_jason_a_stepped_environment_waits_for_all_or_for_its_timeout() {
    let world = r#"{ public static class Steps extends TimeSteppedEnvironment {
        int total;
        public boolean executeAction(String agent, Structure action) { total++; return true; }
        protected void updateAgsPercept() { clearPercepts(); addPercept(Literal.parseLiteral("total(" + total + ")")); }
    } }"#;
    let agent = "!go. +!go <- add; ?total(T); .print(T); if (.my_name(a1)) { add; ?total(U); .print(U); .stopMAS }.";
    let ran = run(
        "environment: my.World$Steps(3000) agents: a #3;",
        agent,
        &[("World", world)],
        &[],
    );
    let mut lines = Vec::from_iter(ran.out.lines());
    lines.sort();
    assert_eq!(lines, ["[a1] 3", "[a1] 4", "[a2] 3", "[a3] 3"], "{ran:?}");
}

#[test]
#[ignore = "needs a JDK, and a Jason jar in JASON_JAR"]
fn with_jason_actions_have_endless_solutions_and_reach_their_agent() {
    let naturals = action(
        "return new Iterator<Unifier>() { int n; public boolean hasNext() { return true; }
            public Unifier next() { Unifier u = un.clone(); u.unifies(args[0], new NumberTermImpl(++n)); return u; } };",
    );
    let mind = action(
        r#"Agent me = ts.getAg(); Unifier u = new Unifier();
        me.getLogger().info(ts.getAgArch().getAgName() + " " + ts.getSettings().getUserParameter("colour") + " "
            + me.believes(ASSyntax.parseFormula("big(X) & not gone"), u) + " " + u.get("X") + " " + me.getBB().size());
        me.addBel(Literal.parseLiteral("new(1)")); me.delBel(Literal.parseLiteral("size(1)"));
        ts.getC().addAchvGoal(Literal.parseLiteral("later"), null);
        ts.getAgArch().sendMsg(new Message("tell", null, "a", Literal.parseLiteral("mail")));
        ((MapTerm) args[0]).put(new Atom("k"), new ObjectTermImpl(new StringBuilder("a b")));
        return me.findBel(Literal.parseLiteral("new(_)"), new Unifier()) != null;"#,
    );
    let twice = r#"extends jason.asSemantics.DefaultArithFunction { public String getName() { return "my.double"; }
        public double evaluate(TransitionSystem ts, Term[] args) throws Exception { return 2 * ((NumberTerm) args[0]).solve(); } }"#;
    let plans = action("return ts.getC().getRunningIntentions();");
    let agent = r#"{ register_function("my.twice") } size(1). size(9). big(X) :- size(X) & X > 5. !go.
        +!go : my.naturals(N) & N > 200 <- .map.create(M); my.mind(M); .count(size(_), C); .print(N, " ", C, M, my.double(4)); my.plans.
        -!go[error_msg(M)] <- .print(M).
        +new(X) <- .wait(10); .print(new). +!later <- .wait(20); .print(later). +mail <- .wait(30); .print(mail)."#;
    let classes = [
        ("naturals", &*naturals),
        ("mind", &mind),
        ("twice", twice),
        ("plans", &plans),
        ("Unused", "{ broken }"),
    ];
    let ran = run(
        "agents: a [colour=red];",
        agent,
        &classes,
        &["--virtual-time"],
    );
    assert_eq!(
        (ran.out.as_str(), ran.err.as_str()),
        (
            "[a] a red true 9 3\n[a] 201 1{k->a b}8\n[a] `my.plans`: java.lang.UnsupportedOperationException: \
             an agent's intentions cannot be reached from Java in ragent, at plans.java:1\n[a] new\n[a] later\n[a] mail\n",
            ""
        )
    );
}

#[test]
#[ignore = "needs a JDK, and a Jason jar in JASON_JAR"]
fn with_jason_threads_keep_the_run_alive_and_suspend_only_their_intention() {
    let world = r#"extends Environment { public void init(String[] args) { new Thread(() -> { try {
        slow.GATE.await(); Thread.sleep(1500);
        jason.runtime.RuntimeServices services = getEnvironmentInfraTier().getRuntimeServices();
        addPercept(services.createAgent("b", "a.asl", null, null, null, null, null), Literal.parseLiteral("late"));
    } catch (Exception e) { e.printStackTrace(); } }).start(); } }"#;
    let slow = "extends ConcurrentInternalAction {
        static final java.util.concurrent.CountDownLatch GATE = new java.util.concurrent.CountDownLatch(1);
        public void timeout(TransitionSystem ts, String key) {}
        public Object execute(TransitionSystem ts, Unifier un, Term[] args) { String key = suspendInt(ts, \"k\", 0);
            new Thread(() -> { try { GATE.await(); } catch (Exception e) {} un.unifies(args[0], new Atom(\"done\")); resumeInt(ts, key); }).start();
            return true; } }";
    let open = action("slow.GATE.countDown(); return true;");
    let agent = "!one. !two. +!one : .my_name(a) <- my.slow(X); .print(X). +!one.
        +!two : .my_name(a) <- .wait(200); .print(meanwhile); my.open. +!two. +late <- .print(late).";
    let ran = run(
        "environment: my.World agents: a;",
        agent,
        &[("World", world), ("slow", slow), ("open", &open)],
        &[],
    );
    assert_eq!(
        (ran.out.as_str(), ran.err.as_str()),
        ("[a] meanwhile\n[a] done\n[b] late\n", "")
    );
}

#[test]
#[ignore = "needs a JDK, and a Jason jar in JASON_JAR"]
fn with_jason_a_mistake_names_its_file_and_line() {
    for (world, parts) in [
        (
            "extends Environment {\n int x = \"1\"; }",
            ["incompatible types", "src/main/java/my/World.java:2:10"],
        ),
        (
            "extends Environment {\n\n public void init(String[] args) { args[0].length(); } }",
            ["`my.World` cannot start", "at World.java:3"],
        ),
        (
            "{}",
            [
                "`my.World` cannot start",
                "does not extend jason.environment.Environment",
            ],
        ),
    ] {
        let ran = run(
            "environment: my.World agents: a;",
            "!go. +!go <- .print(ran).",
            &[("World", world)],
            &[],
        );
        assert_eq!((ran.status, ran.out.as_str()), (2, ""));
        assert!(parts.iter().all(|part| ran.err.contains(part)), "{ran:?}");
    }
}

#[test]
#[ignore = "needs a JDK, and a Jason jar in JASON_JAR"]
fn with_jason_atoms_and_objects_come_back_as_they_went() {
    let make = action(
        r#"return un.unifies(args[0], new Atom("Big café")) && un.unifies(args[1], new ObjectTermImpl(new java.util.concurrent.LinkedBlockingQueue<Term>()))
            && un.unifies(args[2], new ObjectTermImpl(new java.util.concurrent.LinkedBlockingQueue<Term>())) && un.unifies(args[3], new ObjectTermImpl(new StringBuilder("x")));"#,
    );
    let add = action(
        r#"((Queue<Object>) ((ObjectTerm) args[0]).getObject()).add(args[1] + ":" + args[1].getClass().getSimpleName());
        System.out.println(args[0]); return true;"#,
    );
    let agent = r#"!go. +!go <- my.make(A, L, M, X); .print(A); +kept(L, A); ?kept(K, B); my.add(K, B); my.add(L, x); my.add(M, X); my.add(M, "x")."#;
    let ran = run("agents: a;", agent, &[("make", &make), ("add", &add)], &[]);
    assert_eq!(
        (ran.out.as_str(), ran.err.as_str()),
        (
            "[a] Big café\n[Big café:Atom]\n[Big café:Atom, x:Atom]\n[x:ObjectTermImpl]\n[x:ObjectTermImpl, \"x\":StringTermImpl]\n",
            ""
        )
    );
}

#[test]
#[ignore = "needs a JDK, and a Jason jar in JASON_JAR"]
fn with_jason_tasks_and_timers_keep_the_run_alive_and_last_words_are_heard() {
    let world = r#"extends Environment { public boolean executeAction(String agent, Structure action) {
        java.util.stream.IntStream.range(0, 100).parallel().sum();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        javax.swing.Timer timer = new javax.swing.Timer(2500, event -> addPercept(new Atom("rang")));
        timer.setRepeats(false);
        executor.execute(() -> { try { Thread.sleep(800); } catch (Exception e) {} addPercept(new Atom("cooked")); timer.start(); });
        return true; } }"#;
    let agent = "!go. +!go <- cook. +cooked <- .print(cooked). +rang <- .print(rang).";
    let ran = run(
        "environment: my.World agents: a;",
        agent,
        &[("World", world)],
        &[],
    );
    assert_eq!(
        (ran.status, ran.out.as_str()),
        (0, "[a] cooked\n[a] rang\nhook\n"),
        "{ran:?}"
    );
    let exit = action(r#"System.out.print("score"); System.exit(3); return true;"#);
    let ran = run(
        "agents: a;",
        "!go. +!go <- my.exit.",
        &[("exit", &exit)],
        &[],
    );
    assert_eq!((ran.status, ran.out.as_str()), (3, "score\n"), "{ran:?}");
}
