//! The smallest project: two agents in plain AgentSpeak, and their tests.

use super::File;

const PROJECT: &str = r#"# Each table is an agent. Its source is the .asl file of its name.

[agents.alice]
goals = ["greet(bob)"]

[agents.bob]
beliefs = ["mood(cheerful)"]
"#;

const ALICE: &str = r#"// A plan for the goal to greet someone.
+!greet(Friend)
   <- .print("hello, ", Friend);
      .send(Friend, tell, greeting).

// A plan for a new belief.
+feels(Mood)[source(Friend)]
   <- .print(Friend, " feels ", Mood).
"#;

const BOB: &str = r#"// The first plan whose context, after the colon, holds is the one that runs.
+greeting[source(Friend)] : mood(Mood)
   <- .print("hello, ", Friend);
      .send(Friend, tell, feels(Mood)).

+greeting[source(Friend)]
   <- .send(Friend, tell, feels(unsure)).
"#;

const TESTS: &str = "// `ragent test` runs each test from a fresh start.
:load mas.toml

:test bob says how he feels
:run
:expect alice: feels(cheerful)[source(bob)]

:test bob answers even with no mood
bob: -mood(_)
:run
:expect alice: feels(unsure)
";

pub(crate) fn greeting() -> Vec<File> {
    let files = [
        ("mas.toml", PROJECT),
        ("alice.asl", ALICE),
        ("bob.asl", BOB),
        ("greeting.scenario", TESTS),
    ];
    files.map(|(name, text)| (name.into(), text.into())).into()
}
