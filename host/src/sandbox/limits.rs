//! Every limit on a module, with the abuse that it prevents. `docs/sandbox.md` lists them for users.

use std::time::Duration;

use wasmill_core::config::Limits;

/// Reading and hashing a huge file.
pub const FILE_BYTES: u64 = 64 << 20;
/// Code that takes the compiler for ever. CPU seconds; `WASMILL_COMPILE_SECONDS` changes it.
pub const COMPILE_SECONDS: u64 = 120;
/// Code that makes the compiler exhaust the machine. `WASMILL_COMPILE_MIB` changes it.
pub const COMPILE_MIB: u64 = 2048;
/// A small file that compiles to a huge one.
pub const COMPILED_BYTES: u64 = 256 << 20;
/// Uploads that fill the disk.
pub const CACHE_BYTES: u64 = 1 << 30;

/// Endless recursion.
pub const STACK_BYTES: usize = 1 << 20;
/// Each memory reserves 4 GiB of address space, however small it is.
pub const MEMORIES: usize = 16;
/// Tables cost host memory even when empty.
pub const TABLES: usize = 100;
/// So do the core instances within a component.
pub const CORE_INSTANCES: usize = 1000;
/// Each core instance has its own copy of its module's functions, globals and elements, outside
/// its memory. This bounds the instances times the number of those in the largest module.
pub const CORE_ITEMS: usize = 4 << 20;
/// Streams, timers and the like that are opened and never dropped.
pub const HANDLES: usize = 1000;
/// Making the host generate and hold a huge block.
pub const RANDOM_BYTES: u64 = 64 << 10;
/// Hiding in the time spent waiting for the registry, which is not counted. For each record.
pub const SCHEMA_FETCHES: u32 = 1000;

/// A flood of log lines: a module may write this much at once,
pub const LOG_BURST_BYTES: usize = 256 << 10;
/// and this much a second after that.
pub const LOG_BYTES_PER_SECOND: usize = 16 << 10;
/// What a line counts for beyond its text.
pub const LOG_LINE_WEIGHT: usize = 128;
/// One huge log line, or a message that would not fit in a dead letter.
pub const MESSAGE_BYTES: usize = 2 << 10;
pub const STACK_TRACE_BYTES: usize = 8 << 10;

/// Starting an interpreter takes longer than one record does.
pub fn init_time(limits: Limits) -> Duration {
    limits.timeout.saturating_mul(6).max(Duration::from_secs(1))
}

/// Outputs that fill the host's memory: the most weight of one call, and of one source record.
pub fn output_weight(limits: Limits) -> usize {
    (limits.memory_bytes / 4).min(1 << 30) as usize
}

/// The most weight that a module is offered at once, which leaves it room to work.
pub fn input_weight(limits: Limits) -> usize {
    (limits.memory_bytes / 16) as usize
}

/// A number of bytes for people.
pub fn size(bytes: u64) -> String {
    let (unit, name) = if bytes < 1 << 20 { (1 << 10, "KiB") } else { (1 << 20, "MiB") };
    format!("{} {name}", (bytes as f64 * 10.0 / f64::from(unit)).round() / 10.0)
}

#[cfg(test)]
mod tests;
