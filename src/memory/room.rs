//! How much memory the process can take without being killed for it. Only Linux has the files that say so.

use std::path::Path;

pub(super) const MEGABYTE: u64 = 1 << 20;
/// Stacks and the allocator reserve about this many bytes of addresses beyond what they use.
const RESERVED: u64 = 256 * MEGABYTE;

/// Something that limits the memory of the process.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Room {
    /// Completes "the default follows from ...".
    pub cause: &'static str,
    pub bytes: u64,
    /// It also counts what is allocated and not yet used.
    counts_addresses: bool,
}

impl Room {
    /// The one that allows a run least.
    pub fn tightest() -> Option<Room> {
        all(&read).min_by_key(Room::for_a_run)
    }

    fn usable(&self) -> u64 {
        match self.counts_addresses {
            true => self.bytes.saturating_sub(RESERVED).max(self.bytes / 4),
            false => self.bytes,
        }
    }

    /// What is left over lets a step end. A queue that doubles takes many addresses, and uses few of them at first.
    pub fn for_a_run(&self) -> u64 {
        self.usable() / 16 * if self.counts_addresses { 9 } else { 12 }
    }
}

/// Megabytes for a search: at most `wanted`, and a third of what the process can take.
pub(crate) fn affordable(wanted: usize) -> usize {
    let thirds = all(&read).map(|room| room.usable() / MEGABYTE / 3);
    thirds.fold(wanted as u64, u64::min) as usize
}

/// The bytes that the process has in memory now.
pub(super) fn resident() -> u64 {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64)
}

fn read(file: &Path) -> String {
    std::fs::read_to_string(file).unwrap_or_default()
}

fn number(text: &str, label: &str) -> Option<u64> {
    let rest = text.lines().find_map(|line| line.strip_prefix(label))?;
    rest.split_whitespace().next()?.parse().ok()
}

fn all(read: &dyn Fn(&Path) -> String) -> impl Iterator<Item = Room> {
    let limits = read("/proc/self/limits".as_ref());
    let limit = |label| number(&limits, label);
    let available = number(&read("/proc/meminfo".as_ref()), "MemAvailable:");
    let machine = available.map(|kilobytes| kilobytes.saturating_mul(1024) + resident());
    [
        ("the limit on addresses", limit("Max address space"), true),
        ("the limit on data", limit("Max data size"), true),
        (
            "the limit on resident memory",
            limit("Max resident set"),
            false,
        ),
        ("the container's limit", container(read), false),
        ("the machine's free memory", machine, false),
    ]
    .into_iter()
    .filter_map(|(cause, bytes, counts_addresses)| {
        Some(Room {
            cause,
            bytes: bytes?,
            counts_addresses,
        })
    })
}

/// The least limit of the process's control group and those above it, in either version.
fn container(read: &dyn Fn(&Path) -> String) -> Option<u64> {
    let groups = read("/proc/self/cgroup".as_ref());
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (root, files): (_, &[&str]) = match controllers {
            "" => ("/sys/fs/cgroup", &["memory.max", "memory.high"]),
            "memory" => ("/sys/fs/cgroup/memory", &["memory.limit_in_bytes"]),
            _ => return None,
        };
        let folders = Path::new(group).ancestors();
        let paths = folders.flat_map(|folder| {
            (files.iter()).map(move |file| Path::new(root).join(folder).join(file))
        });
        paths.filter_map(|path| number(&read(&path), "")).min()
    };
    groups.lines().filter_map(limit_of).min()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn tightest(files: &[(&str, &str)]) -> Option<(&'static str, u64)> {
        let read = |path: &Path| {
            let found = files.iter().find(|(name, _)| Path::new(name) == path);
            found.map_or(String::new(), |(_, text)| (*text).into())
        };
        let room = all(&read).min_by_key(Room::for_a_run)?;
        Some((room.cause, room.for_a_run() / MEGABYTE))
    }

    #[test]
    fn the_tightest_of_machine_container_and_process_counts() {
        let mut files = vec![];
        assert_eq!(tightest(&files), None);
        files.push((
            "/proc/meminfo",
            "MemTotal: 9 kB\nMemAvailable: 16777216 kB\n",
        ));
        assert_eq!(tightest(&files).unwrap().0, "the machine's free memory");
        files.extend([
            ("/proc/self/cgroup", "4:memory:/old\n3:cpu:/\n0::/pod/job\n"),
            ("/sys/fs/cgroup/pod/job/memory.max", "max\n"),
            ("/sys/fs/cgroup/pod/memory.max", "4294967296\n"),
        ]);
        assert_eq!(tightest(&files), Some(("the container's limit", 3072)));
        files.push((
            "/sys/fs/cgroup/memory/memory.limit_in_bytes",
            "2147483648\n",
        ));
        assert_eq!(tightest(&files), Some(("the container's limit", 1536)));
        let limits = "Max data size   unlimited  unlimited  bytes\nMax address space  2147483648  unlimited  bytes\n";
        files.push(("/proc/self/limits", limits));
        assert_eq!(tightest(&files), Some(("the limit on addresses", 1008)));
    }
}
