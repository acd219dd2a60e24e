//! The workloads at other sizes.

use crate::workload::{Workload, folder, in_turns};

/// A copy of a workload with some of its text replaced. Its result is checked as far as `expected` goes.
pub fn changed(name: &str, replacements: &[(&str, String)], expected: &str) -> Workload {
    let copy = tempfile::tempdir().expect("there is a temporary folder");
    let protocols = format!(
        "{}/protocols",
        env!("CARGO_MANIFEST_DIR").replace('\\', "/")
    );
    for entry in std::fs::read_dir(folder().join(name))
        .expect("the workload is there")
        .flatten()
    {
        let text = std::fs::read_to_string(entry.path())
            .expect("it is text")
            .replace("../../../protocols", &protocols);
        let text = replacements
            .iter()
            .fold(text, |text, (old, new)| text.replace(old, new));
        std::fs::write(copy.path().join(entry.file_name()), text).expect("the copy can be written");
    }
    Workload {
        name: name.into(),
        folder: copy.path().into(),
        expected: expected.into(),
        _copy: Some(copy),
    }
}

/// Four agents that each run `goals` alone. The run ends when all have.
pub fn independent_agents() -> Workload {
    let replacements = [("main;", "main #4;".into()), (".stopMAS", "true".into())];
    Workload {
        name: "four times goals".into(),
        ..changed("goals", &replacements, "[main4] result 196418 635621\n")
    }
}

fn sized(name: &str, size: u32) -> Workload {
    let belief = |name: &str| format!("{name}({size})");
    match name {
        "beliefs" => changed(
            name,
            &[("size(100000)", belief("size"))],
            &format!(" {}\n", size - 25),
        ),
        "intentions" => changed(
            name,
            &[("workers(5000)", belief("workers"))],
            &format!("result {} ", size + 100),
        ),
        "swarm" => changed(
            name,
            &[
                ("cells(10000)", belief("cells")),
                ("#10000", format!("#{size}")),
            ],
            &format!("result {size} "),
        ),
        "loop" => changed(name, &[("size(500000)", belief("size"))], "result "),
        _ => changed(
            name,
            &[("size(100000)", belief("size"))],
            &format!("result {size} "),
        ),
    }
}

pub fn tenfold(runs: usize) {
    println!(
        "\n| Workload | Size | s | MB | Ten times that: s | MB | Times the time | Times the memory |\n|---|--:|--:|--:|--:|--:|--:|--:|"
    );
    for (name, size) in [
        ("beliefs", 100_000),
        ("intentions", 5_000),
        ("swarm", 100_000),
        ("ebusiness-bspl", 30_000),
        ("loop", 500_000),
    ] {
        let [small, large] = [size, size * 10].map(|size| sized(name, size));
        let [small, large] = in_turns(runs, [&|| small.on_ragent(&[]), &|| large.on_ragent(&[])]);
        let time = large.seconds / small.seconds;
        let memory = large.megabytes / small.megabytes;
        println!(
            "| `{name}` | {size} | {:.3} | {:.0} | {:.3} | {:.0} | {time:.1} | {memory:.1} |",
            small.seconds, small.megabytes, large.seconds, large.megabytes
        );
    }
}
