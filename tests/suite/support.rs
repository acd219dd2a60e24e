//! Runs the command in a folder, with a time limit.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

/// A path inside the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn ragent(folder: &Path, args: &[&str]) -> Ran {
    ragent_with_input(folder, args, "")
}

pub fn ragent_with_input(folder: &Path, args: &[&str], input: &str) -> Ran {
    ragent_with(folder, args, input, &[])
}

/// With these environment variables beside the others.
pub fn ragent_with(folder: &Path, args: &[&str], input: &str, variables: &[(&str, &Path)]) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ragent"));
    command
        .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"))
        .envs(variables.iter().copied())
        .current_dir(folder)
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.to_owned());
    std::thread::spawn(move || stdin.write_all(input.as_bytes()));
    let out = drain(child.stdout.take().unwrap());
    let err = drain(child.stderr.take().unwrap());
    let deadline = Instant::now() + Duration::from_secs(240);
    let status = loop {
        if let Some(status) = child.try_wait().unwrap() {
            break status;
        }
        if Instant::now() > deadline {
            child.kill().unwrap();
            panic!("ragent {args:?} hangs in {}", folder.display());
        }
        std::thread::sleep(Duration::from_millis(2));
    };
    let ran = Ran {
        status: status.code().unwrap_or(-1),
        out: out.join().unwrap(),
        err: err.join().unwrap(),
    };
    assert!(
        ran.status != -1 && !ran.err.contains("panicked"),
        "ragent {args:?} crashed: {}",
        ran.err
    );
    ran
}

fn drain(mut stream: impl Read + Send + 'static) -> std::thread::JoinHandle<String> {
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    })
}

/// A temporary folder with these files.
pub fn project(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

/// Runs one agent, called `a`, on virtual time.
pub fn run_agent(source: &str) -> Ran {
    ragent(
        project(&[("a.asl", source)]).path(),
        &["run", "a.asl", "--virtual-time"],
    )
}

pub fn folders_in(path: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(repository(path))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut folders: Vec<PathBuf> = entries.filter(|path| path.is_dir()).collect();
    folders.sort();
    assert!(!folders.is_empty(), "{path} is empty");
    folders
}

/// The lines of the form `[agent] t01 ...`, which cases compare.
pub fn checked_lines(output: &str) -> Vec<&str> {
    let is_checked = |line: &&str| {
        let text = line
            .strip_prefix('[')
            .and_then(|rest| rest.split_once("] t"));
        text.is_some_and(|(agent, rest)| {
            !agent.contains(' ') && rest.starts_with(|c: char| c.is_ascii_digit())
        })
    };
    output.lines().filter(is_checked).collect()
}

/// The block of a page of the manual that starts with this text.
pub fn fragment(page: &str, start: &str) -> String {
    let text = std::fs::read_to_string(repository(&format!("docs/{page}.md"))).unwrap();
    let mut bodies = text
        .split("\n```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.split_once('\n'));
    bodies
        .find(|(_, body)| body.starts_with(start))
        .expect(start)
        .1
        .to_owned()
}
