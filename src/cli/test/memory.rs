//! How much memory a search can take without being killed for it.

/// Stacks and the allocator reserve about this many bytes of addresses beyond what they use.
const RESERVED: usize = 256 << 20;

/// Megabytes: at most `wanted`, and a third of any limit that Linux puts on the process. Other systems have no such files.
pub(super) fn affordable(wanted: usize) -> usize {
    let number = |file: &str, label: &str| {
        let text = std::fs::read_to_string(file).ok()?;
        let rest = text.lines().find_map(|line| line.strip_prefix(label))?;
        rest.split_whitespace().next()?.parse::<usize>().ok()
    };
    let usable = |addresses: usize| addresses.saturating_sub(RESERVED).max(RESERVED / 16);
    let bytes = [
        number("/proc/self/limits", "Max address space").map(usable),
        number("/proc/self/limits", "Max data size").map(usable),
        number("/sys/fs/cgroup/memory.max", ""),
        number("/proc/meminfo", "MemAvailable:").map(|kilobytes| kilobytes.saturating_mul(1024)),
    ];
    bytes
        .into_iter()
        .flatten()
        .fold(wanted, |least, bytes| least.min((bytes >> 20) / 3))
}
