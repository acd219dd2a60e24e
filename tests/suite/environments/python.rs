//! The Python module, in a child.

use crate::support::{Ran, project, ragent, ragent_with, repository};

#[test]
#[ignore = "needs Python"]
fn the_rovers_collect_every_rock_and_repeat_exactly() {
    let run = |seed| {
        ragent(
            &repository("agents/rover"),
            &["run", "--virtual-time", "--seed", seed],
        )
    };
    for seed in ["0", "1", "2"] {
        let ran = run(seed);
        assert_eq!(
            (
                ran.out.matches("collected the rock").count(),
                ran.out.matches("back at base").count(),
                ran.err.as_str()
            ),
            (5, 2, "")
        );
        assert_eq!(run(seed).out, ran.out);
    }
}

#[test]
#[ignore = "needs Python"]
fn the_python_helper_defers_actions_and_survives_exceptions() {
    let world = "from ragent import Environment\nclass W(Environment):\n  def do_bake(self, agent):\n    self.wake_after(500); self.job = self.later(); return self.job\n  def wake(self):\n    print('stray'); self.say('ding'); self.finish(self.job)\n  def do_crash(self, agent): 1 / 0\nW().run()\n";
    let agent = "!a. !b. +!a <- bake; .print(baked); !try(crash); !try(fly). +!b <- .wait(100); .print(meanwhile).\n+!try(A) <- A. -!try(_)[error_msg(M)] <- .print(M).";
    let folder = project(&[
        (
            "mas.toml",
            "[environment]\ncommand = [\"python3\", \"w.py\"]\n[agents.a]",
        ),
        ("w.py", world),
        ("a.asl", agent),
    ]);
    let ran = ragent(folder.path(), &["run", "--virtual-time"]);
    assert_eq!(
        ran.out,
        "[a] meanwhile\n[environment] ding\n[a] baked\n[a] ZeroDivisionError: division by zero\n[a] the environment has no action `fly`\n"
    );
}

/// `settings` go under `[environment]`, and may go on with other tables.
fn run(settings: &str, world: &str, agent: &str, args: &[&str]) -> (Ran, tempfile::TempDir) {
    let manifest = format!("[environment]\ncommand = ['python3', 'w.py']\n{settings}");
    let world = format!("from ragent import *\n{world}\n");
    let folder = project(&[("mas.toml", &manifest), ("w.py", &world), ("a.asl", agent)]);
    let ran = ragent(folder.path(), &[&["run", "--virtual-time"], args].concat());
    assert_eq!(ran.status, 0, "{ran:?}");
    (ran, folder)
}

fn output(settings: &str, world: &str, agent: &str) -> String {
    run(settings, world, agent, &[]).0.out
}

#[test]
#[ignore = "needs Python"]
fn what_a_child_prints_goes_to_standard_error_whenever_it_comes() {
    let world = "print('before the import', {'type': 1})\nimport os, ragent\nprint('no end', end='')
class W(ragent.Environment):\n  def do_ask(self, agent): os.system('echo from a grandchild'); print('in an action')\nW().run()";
    let manifest = "[environment]\ncommand = ['python3', 'w.py']\n[agents.a]";
    let agent = "!go. +!go <- ask; .print(ok).";
    let folder = project(&[("mas.toml", manifest), ("w.py", world), ("a.asl", agent)]);
    for unbuffered in ["", "1"] {
        let variables = [("PYTHONUNBUFFERED", unbuffered.as_ref())];
        let ran = ragent_with(folder.path(), &["run"], "", &variables);
        assert_eq!(ran.out, "[a] ok\n");
        for text in [
            "before the import",
            "no end",
            "from a grandchild",
            "in an action",
        ] {
            assert!(ran.err.contains(text), "{text}: {ran:?}");
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn numbers_come_back_exactly_and_one_child_is_both_environment_and_actions() {
    let world = "my = Actions()
class W(Environment):
  def start(self): self.calls = 0
  def percepts(self, agent): yield Term('calls', self.calls)
w = W()
@my.function
def same(x): w.calls += 1; return x
w.run(my)";
    let agent = "!go. +!go <- for (.range(I, 1, 300)) { if (my.same(I / 7) \\== I / 7) { .print(I) } }; my.none.
        -!go[error_msg(M)] <- .print(M). +calls(300) <- .print(seen).";
    assert_eq!(
        output("actions = ['my']\n[agents.a]", world, agent),
        "[a] `my.none`: there is no action `my.none`\n[a] seen\n"
    );
}

#[test]
#[ignore = "needs Python"]
fn results_arguments_and_wakes_with_tokens() {
    let world = "class W(Environment):
  def start(self):
    self.say(repr(self.arguments))
    for ms, token in [(100, 'moved'), (200, 'gone'), (250, ('k', 1)), (300, 'moved')]: self.wake_after(ms, token)
    self.cancel_wake('gone'); self.wake_at(400)
  def wake(self, token='plain'): self.say(f'{token} at {self.time:.0f}')
  def do_read(self, agent, *_): return Result(21, [Term('c')])
W().run()";
    let agent =
        "!go. +!go <- read(f(X), 0, U); .print(X, U); read(Y). -!go[error_msg(M)] <- .print(M).";
    assert_eq!(
        output(
            "arguments = [1, 2.5, 'é', [true]]\n[agents.a]",
            world,
            agent
        ),
        "[environment] [1, 2.5, 'é', [True]]\n[a] 21[c]\n\
         [a] the environment has given 2 values for the 1 unbound variables of `read(Y)`\n\
         [environment] ('k', 1) at 250\n[environment] moved at 300\n[environment] plain at 400\n"
    );
}

#[test]
#[ignore = "needs Python"]
fn a_subclass_keeps_the_names_that_it_had_before_the_module_had_them() {
    let world = "class W(Environment):
  def __init__(self): self.time, self.arguments = 7, 'mine'
  def draw(self): self.say('drawn')
  def add_percept(self): raise SystemExit
  def finish(self, action, error=None): self.draw(); super().finish(action, error)
  def do_tick(self, agent): __import__('copy').deepcopy(self); __import__('pickle').dumps(self); self.time += 1; return ('ignored', 1)
  def percepts(self, agent): return [Term('now', self.time, self.arguments, self.time == 8)]
W().run()";
    assert_eq!(
        output(
            "[agents.a]",
            world,
            "!go. +!go <- tick. +now(T, A, B) <- .print(T, A, B)."
        ),
        "[environment] drawn\n[a] 7minefalse\n[a] 8minetrue\n"
    );
}

const COUNTER: &str = "class W(Environment):
  def start(self): self.count, self.asked = 0, 0
  def do_add(self, agent): self.count += 1
  def do_tell(self, agent): self.say(f'asked {self.asked} times')
  def percepts(self, agent): self.asked += 1; yield Term('count', self.count)
W().run()";

#[test]
#[ignore = "needs Python"]
fn a_few_agents_see_every_change_and_a_crowd_is_asked_once_a_round() {
    let agent =
        "!go. +!go <- add; if (.my_name(a1)) { tell }. +count(N) : .my_name(a1) <- .print(N).";
    assert_eq!(
        output("[agents.a]\ncount = 3", COUNTER, agent),
        "[a1] 0\n[environment] asked 12 times\n[a1] 1\n[a1] 2\n[a1] 3\n"
    );
    assert_eq!(
        output("[agents.a]\ncount = 1000", COUNTER, agent),
        "[a1] 0\n[environment] asked 3000 times\n[a1] 1\n[a1] 1000\n"
    );
}

#[test]
#[ignore = "needs Python"]
fn a_step_applies_all_actions_before_anyone_perceives() {
    let world = "class W(SteppedEnvironment):
  step_timeout = 500
  def start(self): self.total, self.grid = 0, Grid(2, 1)
  def do_add(self, agent, n): self.total += n; return n != 30
  def percepts(self, agent): yield Term('total', self.total)
  def after_step(self):
    self.say(f'step {self.step} at {self.time:.0f}')
    self.grid['g'].put('x', (self.step % 2, 0)); self.draw(self.grid)
    if self.step == 3: self.stop()
W().run()";
    let agent = "!go. !again. +!go <- add(1). +!again : .my_name(a1) <- add(30). +!again. -!again <- .print(refused).
        +total(T) : .my_name(a2) & T > 0 <- .print(T).";
    let (ran, folder) = run(
        "[agents.a]\ncount = 2",
        world,
        agent,
        &["--trace", "t.jsonl"],
    );
    assert_eq!(
        ran.out,
        "[environment] step 1 at 0\n[a2] 2\n[environment] step 2 at 500\n[a1] refused\n[a2] 32\n[environment] step 3 at 1000\n"
    );
    let trace = std::fs::read_to_string(folder.path().join("t.jsonl")).unwrap();
    let drawn = r#""event":"draw","width":2,"height":1,"layers":[{"name":"g","cells":[[1,0]],"labels":["x"]}]"#;
    assert_eq!(trace.matches(drawn).count(), 2, "{trace}");
    assert_eq!(
        ragent(folder.path(), &["draw", "t.jsonl", "-o", "t.html"]).status,
        0
    );
}

#[test]
#[ignore = "needs Python"]
fn the_robots_deliver_every_crate_and_repeat_exactly() {
    let run = |seed| {
        ragent(
            &repository("agents/warehouse"),
            &["run", "--virtual-time", "--seed", seed],
        )
    };
    let runs = ["0", "1", "2", "3"].map(run);
    for ran in &runs {
        assert_eq!(
            (ran.out.matches("delivered crate").count(), ran.err.as_str()),
            (6, "")
        );
    }
    assert_eq!(run("0").out, runs[0].out);
    assert_ne!(runs[1].out, runs[0].out);
}

#[test]
#[ignore = "needs Python"]
fn the_printed_module_works_as_a_file_of_ones_own() {
    let folder = project(&[]);
    std::fs::write(
        folder.path().join("ragent.py"),
        ragent(folder.path(), &["python"]).out,
    )
    .unwrap();
    let python = std::process::Command::new("python3")
        .args([
            "-c",
            "import ragent; print(ragent.Grid(3, 3).path((0, 0), (0, 2)))",
        ])
        .current_dir(folder.path())
        .output();
    assert_eq!(python.unwrap().stdout, b"[(0, 1), (0, 2)]\n");
}

#[test]
#[ignore = "needs Python"]
fn a_step_takes_one_action_of_each_agent_in_whatever_order_they_come() {
    let world = "class W(SteppedEnvironment):
  def start(self): self.seen = []
  def do_mark(self, agent, n): self.seen.append(f'{agent}:{n}')
  def after_step(self):
    self.say(' '.join(self.seen)); self.seen = []
    if self.step == 4: self.stop()
W().run()";
    let agent = "+step(0) <- mark(0).
        +step(1) : .my_name(a1) <- .wait(10); mark(1).
        +step(1) <- mark(1).
        +step(2) <- mark(2) |&| mark(3).";
    let (ran, _) = run("[agents.a]\ncount = 2", world, agent, &[]);
    assert_eq!(
        ran.out.replace("[environment] ", ""),
        "a1:0 a2:0\na2:1 a1:1\na1:2 a2:2\na1:3 a2:3\n"
    );
}
