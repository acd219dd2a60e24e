//! Fills `corpus` with good input, from the repository's cases and examples.

use std::fs;
use std::path::Path;

use ragent::internals::fuzz;

fn add(target: &str, name: &str, bytes: &[u8]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(name), bytes).unwrap();
}

fn add_folder(folder: &Path, count: &mut usize) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            add_folder(&path, count);
            continue;
        }
        let targets: &[&str] = match path.extension().and_then(|extension| extension.to_str()) {
            Some("asl") => &["agentspeak", "agentspeak_run"],
            Some("bspl") => &["bspl"],
            Some("mas2j") => &["mas2j"],
            Some("toml") => &["mas_toml"],
            Some("scenario") => &["scenario"],
            _ => continue,
        };
        // The targets pass over input that names other files.
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        let kept =
            text.split_inclusive('\n').filter(|line| !line.contains("include") && !line.contains(":load"));
        let text: String = kept.collect();
        *count += 1;
        targets.iter().for_each(|target| add(target, &count.to_string(), text.as_bytes()));
    }
}

fn main() {
    let (repository, mut count) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), 0);
    for folder in ["tests/cases", "agents", "protocols", "stdlib"] {
        add_folder(&repository.join(folder), &mut count);
    }
    add("trace", "sample", fuzz::SAMPLE_TRACE.as_bytes());
    add("datagram", "sample", fuzz::SAMPLE_DATAGRAM.as_bytes());
    add("envelope", "sample", &fuzz::sample_envelope());
    add("state", "sample", &fuzz::sample_state());
}
