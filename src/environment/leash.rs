//! What keeps a child, and whatever it starts, from outliving this process.

use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, Weak};

use tempfile::TempDir;

use crate::threads::locked;

static ALL: Mutex<Vec<Weak<Mutex<Option<Held>>>>> = Mutex::new(Vec::new());

struct Held {
    /// `None` if it could not be started.
    child: Option<Child>,
    guard: Option<Child>,
    _folder: Option<TempDir>,
}

impl Drop for Held {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            let _ = child.kill().and_then(|()| child.wait());
        }
        // Waiting closes the guard's input, upon which it kills whatever the child has started.
        let _ = self.guard.as_mut().map(Child::wait);
    }
}

/// Dropping it kills the child's group, and removes the folder that was lent to it.
pub(super) struct Leash(Arc<Mutex<Option<Held>>>);

impl Leash {
    pub fn spawn(
        command: &mut Command,
        folder: Option<TempDir>,
    ) -> std::io::Result<(Leash, ChildStdin, ChildStdout)> {
        let mut all = locked(&ALL);
        let mut held = Held {
            child: None,
            guard: guard(command),
            _folder: folder,
        };
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let child = held.child.insert(command.spawn()?);
        let streams = child.stdin.take().zip(child.stdout.take());
        let (stdin, stdout) = streams.expect("both are piped");
        let leash = Leash(Arc::new(Mutex::new(Some(held))));
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&leash.0));
        Ok((leash, stdin, stdout))
    }

    /// How the child has ended, if it has.
    pub fn status(&self) -> Option<ExitStatus> {
        let _not_killed = locked(&ALL);
        let mut held = locked(&self.0);
        held.as_mut()?.child.as_mut()?.try_wait().ok()?
    }

    /// For a child whose output has ended. It kills whatever is left of the group.
    pub fn was_killed_for_terminal(&self) -> bool {
        let mut held = locked(&self.0);
        let guard = held.as_mut().and_then(|held| held.guard.take());
        guard.is_some_and(|guard| {
            guard
                .wait_with_output()
                .is_ok_and(|it| !it.stdout.is_empty())
        })
    }
}

/// For a process that is about to end without dropping anything.
pub(crate) fn kill_children() {
    let all = locked(&ALL);
    for held in all.iter().filter_map(Weak::upgrade) {
        locked(&held).take();
    }
    std::mem::forget(all);
}

/// Never returns after [`kill_children`]. A run must not take the end of its child for a failure, and store that.
pub(super) fn stall_if_killed() {
    drop(locked(&ALL));
}

/// Puts the child in a process group with a shell that kills the group when its input closes,
/// which happens however ragent ends, even by `kill -9`.
///
/// The terminal stops such a group, guard and all, when one of it reads a key. So the guard kills it then, and says so.
/// It writes one byte when it is ready for that.
#[cfg(unix)]
fn guard(command: &mut Command) -> Option<Child> {
    use std::io::Read;
    use std::os::unix::process::CommandExt;
    let script = "trap 'echo; kill -s KILL 0' TTIN TTOU; trap '' HUP INT PIPE TERM TSTP; echo; read line; kill -s KILL 0";
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", script])
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut guard = shell.spawn().ok()?;
    guard.stdout.as_mut()?.read_exact(&mut [0]).ok()?;
    command.process_group(guard.id() as i32);
    Some(guard)
}

#[cfg(not(unix))]
fn guard(_: &mut Command) -> Option<Child> {
    None
}
