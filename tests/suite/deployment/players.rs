//! Players that have joined or left stay so across a restart.

use crate::joining::{JOB, WORKER};
use crate::support::{project, ragent};

#[test]
fn joins_leaves_and_unread_deaths_outlast_each_restart() {
    let boss = r#"!go.
        +!go <- .create_agent(made, "worker.asl", [roles("Worker")]); .create_agent(Mute, "mute.asl", [roles("Worker")]);
            .send(worker, tellHow, "+!join <- .adopt_role(\"Worker\")."); .send(worker, achieve, join);
            .wait(plays(worker, worker)); !attempt(ask[task(1), receiver(Mute)]); !attempt(ask[task(2), receiver(old)]);
            .wait(not plays(old, worker)); !stop;
            .send(old, achieve, finish); !attempt(ask[task(3), receiver(made)]); !attempt(ask[task(4), receiver(worker)]);
            .wait(.count(answer(_, _, _), 3)); .kill_agent(Mute); !stop;
            .wait(lost(T)); .create_agent(Mute2, "mute.asl", [roles("Worker")]); .print("lost ", T); !stop.
        +!stop <- .setof(W, plays(W, worker), Workers); .print(Workers); .stopMAS.
        +player_died(_, job[task(T)]) <- +lost(T)."#;
    let old = r#"+ask(_, _) <- .leave_role("Worker"). +!finish : ask(I, _) <- ?not plays(old, _); !attempt(answer(I, _, late))."#;
    let manifest = "protocols = ['job.bspl']\nagents.boss.roles = ['Boss']\nagents.old.roles = ['Worker']\n[agents.worker]";
    let folder = project(&[
        ("mas.toml", manifest),
        ("job.bspl", JOB),
        ("boss.asl", boss),
        ("old.asl", old),
        ("worker.asl", WORKER),
        ("mute.asl", ""),
    ]);
    for wanted in [
        "[boss] [made,mute,worker]\n",
        "[boss] [made,worker]\n",
        "[boss] lost 1\n[boss] [made,mute2,worker]\n",
    ] {
        let ran = ragent(folder.path(), &["run", "--state", "state"]);
        assert!(ran.out == wanted && ran.err.is_empty(), "{ran:?}");
    }
}
