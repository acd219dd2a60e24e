//! Line editing, history and completion.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{
    CompletionType, Config, Context, Editor, ExternalPrinter, Helper, highlight::Highlighter,
    hint::Hinter,
};
use signal_hook::consts::SIGINT;
use signal_hook::flag;

use super::partner::{Partner, Printer, Words};
use crate::agent::actions;
use crate::scenario::{COMMANDS, is_unfinished};

#[derive(Default)]
struct Completion {
    words: Words,
    /// Beside the usual ones.
    commands: Vec<&'static str>,
    files: FilenameCompleter,
}

impl Completion {
    /// What could stand after `before`, to complete the word that has been begun.
    fn choices(&self, before: &str, word: &str) -> BTreeSet<String> {
        let (mut earlier, commands) = (before.split_whitespace(), || {
            let usual = COMMANDS.iter().map(|(name, ..)| name);
            usual.chain(&self.commands).map(|name| (*name).to_owned())
        });
        let internal = || actions::all().map(|action| action.name.to_owned());
        let own = before
            .split_whitespace()
            .take(2)
            .find_map(|name| self.words.get(name.trim_end_matches(':')));
        let names = || {
            self.words
                .values()
                .filter(|words| own.is_none_or(|own| std::ptr::eq(own, *words)))
                .flatten()
                .cloned()
        };
        let agents =
            |suffix: &'static str| self.words.keys().map(move |name| format!("{name}{suffix}"));
        match (earlier.next(), earlier.next()) {
            (None, _) if word.starts_with(':') => commands().collect(),
            (Some(":help"), None) => commands().chain(internal()).collect(),
            _ if word.starts_with('.') => internal().collect(),
            (Some(":network"), None) => ["reorder", "duplicate", "drop", "delay", "reliable"]
                .map(String::from)
                .into(),
            (
                Some(
                    ":beliefs" | ":plans" | ":intentions" | ":events" | ":enactments"
                    | ":commitments" | ":enabled",
                ),
                None,
            )
            | (Some(":play"), _) => agents("").collect(),
            (Some(":hold" | ":release"), None) => names().collect(),
            (None, _) => agents(": ").collect(),
            (Some(command), None) if command.starts_with(':') && before.ends_with(' ') => {
                agents(": ").chain(names()).collect()
            }
            _ => names().chain(agents("")).chain(["holds".into()]).collect(),
        }
    }
}

impl Completer for Completion {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        at: usize,
        context: &Context,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        if line.starts_with(":load ") || line.starts_with(":save ") {
            return self.files.complete(line, at, context);
        }
        let typed = &line[..at];
        let is_command = typed
            .rsplit(' ')
            .next()
            .is_some_and(|word| word.starts_with(':'));
        let before = typed.trim_end_matches(|c: char| {
            c.is_alphanumeric() || "_.".contains(c) || is_command && ":-".contains(c)
        });
        let word = &typed[before.len()..];
        let choices = self
            .choices(before, word)
            .into_iter()
            .filter(|choice| choice.starts_with(word));
        Ok((
            before.len(),
            choices
                .map(|choice| Pair {
                    display: crate::cli::render::harmless(&choice),
                    replacement: choice,
                })
                .collect(),
        ))
    }
}

impl Validator for Completion {
    /// An empty line ends any entry.
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let goes_on = is_unfinished(context.input()) && !context.input().ends_with('\n');
        Ok(if goes_on {
            ValidationResult::Incomplete
        } else {
            ValidationResult::Valid(None)
        })
    }
}

impl Hinter for Completion {
    type Hint = String;
}

impl Highlighter for Completion {}

impl Helper for Completion {}

fn history_file() -> Option<PathBuf> {
    let named = std::env::var_os("RAGENT_HISTORY").map(PathBuf::from);
    named
        .or_else(|| Some(std::env::home_dir()?.join(".ragent_history")))
        .filter(|file| !file.as_os_str().is_empty())
}

pub(super) fn converse(partner: &mut impl Partner) -> std::io::Result<()> {
    // A step that does not end never takes the first Ctrl-C, so a second ends the process.
    flag::register_conditional_default(SIGINT, partner.interrupt())?;
    flag::register(SIGINT, partner.interrupt())?;
    let config = Config::builder()
        .completion_type(CompletionType::List)
        .max_history_size(5000)
        .map_err(std::io::Error::other)?;
    let mut editor = Editor::<Completion, FileHistory>::with_config(config.build())
        .map_err(std::io::Error::other)?;
    editor.set_helper(Some(Completion {
        commands: partner.commands(),
        ..Completion::default()
    }));
    partner.meet_person(&mut || {
        let mut printer = editor.create_external_printer().ok()?;
        Some(Box::new(move |line| drop(printer.print(line))) as Printer)
    });
    // The REPL is of use without a history, so trouble with that file is passed over.
    let history = history_file();
    history
        .iter()
        .for_each(|file| drop(editor.load_history(file)));
    loop {
        editor
            .helper_mut()
            .into_iter()
            .for_each(|completion| completion.words = partner.words());
        let text = match editor.readline(partner.prompt()) {
            Ok(text) => text,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(ReadlineError::Io(why)) if why.kind() == std::io::ErrorKind::InvalidData => {
                continue;
            }
            Err(why) => return Err(std::io::Error::other(why)),
        };
        let _ = editor.add_history_entry(text.trim_end());
        history
            .iter()
            .for_each(|file| drop(editor.append_history(file)));
        if !partner.take(&text) {
            return Ok(());
        }
    }
}
