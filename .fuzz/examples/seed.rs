//! Fills `corpus` with good input, from the repository's cases and examples, and with a dictionary.

use std::fs;
use std::path::Path;

use ragent::internals::fuzz;

const WORDS: &str = r#"<- :- <: -> :: !! -+ +> +< |&| ||| =.. \== ** not div mod if elif else while for [atomic]
    begin end namespace register_function hermes:: source( -1 0.5 1e308 1e999 4294967295 18446744073709551615
    roles parameters private key nil out [limits] [nats] [udp] [nodes. [environment] [actions. count listen address
    "percepts" "args" "annots" "var" "text" "enactment" "performative" "reply_to" null \ud800"#;

fn add(target: &str, name: &str, bytes: &[u8]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("corpus")
        .join(target);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(name), bytes).unwrap();
}

fn add_folder(folder: &Path, count: &mut usize) {
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.is_dir() {
            add_folder(&path, count);
            if let Some(log) = fuzz::stored_state(&path) {
                *count += 1;
                add("state", &count.to_string(), &log);
            }
            continue;
        }
        if path.ends_with("mail.bin") {
            *count += 1;
            add("envelope", &count.to_string(), &fs::read(&path).unwrap());
        }
        let targets: &[&str] = match path.extension().and_then(|extension| extension.to_str()) {
            Some("asl") => &["agentspeak", "agentspeak_run", "check"],
            Some("bspl") => &["bspl"],
            Some("cupid") => &["cupid"],
            Some("mas2j") => &["mas2j"],
            Some("toml") => &["mas_toml"],
            Some("scenario") => &["scenario"],
            _ => continue,
        };
        // The targets pass over input that names other files.
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        let kept = text
            .split_inclusive('\n')
            .filter(|line| !line.contains("include") && !line.contains(":load"));
        let text: String = kept.collect();
        *count += 1;
        targets
            .iter()
            .for_each(|target| add(target, &count.to_string(), text.as_bytes()));
    }
}

/// The example of each internal action becomes a program, and its name a word of the dictionary.
fn add_actions() {
    let mut words: Vec<&str> = WORDS.split_whitespace().collect();
    for row in include_str!("../../docs/actions.md")
        .lines()
        .filter_map(|line| line.strip_prefix("| `"))
    {
        words.extend(row.split(['(', '`']).next());
        if let Some((_, example)) = row.rsplit_once(" | `") {
            let program = format!(
                "!g. +!g <- {}.",
                example.trim_end_matches("` |").replace("\\|", "|")
            );
            add(
                "agentspeak_run",
                &format!("action{}", words.len()),
                program.as_bytes(),
            );
        }
    }
    let lines: String = words.iter().map(|word| format!("{word:?}\n")).collect();
    add("", "words.dict", lines.as_bytes());
}

fn main() {
    let (repository, mut count) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), 0);
    for folder in ["tests/cases", "agents", "protocols", "stdlib"] {
        add_folder(&repository.join(folder), &mut count);
    }
    add_actions();
    add("trace", "sample", fuzz::SAMPLE_TRACE.as_bytes());
    add("datagram", "sample", fuzz::SAMPLE_DATAGRAM.as_bytes());
    add("envelope", "sample", &fuzz::sample_envelope());
    add("state", "sample", &fuzz::sample_state());
    add("state", "agent", &fuzz::sample_agent());
    add("child", "sample", fuzz::SAMPLE_CHILD.as_bytes());
}
