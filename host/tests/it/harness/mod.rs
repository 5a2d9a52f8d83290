//! What the tests share: clusters, topics, the binary as a process, a proxy and a checker.

pub mod checker;
mod cluster;
mod java;
mod kafka;
mod load;
mod pipeline;
mod process;
mod producer;
pub mod proxy;
mod reader;
mod record;
mod topic;
mod wire;

use std::{
    iter,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

pub use cluster::{Cluster, succeed};
pub use kafka::Kafka;
pub use load::Load;
pub use pipeline::Pipeline;
pub use process::{Ended, Process, Signal, wasmill, with_environment_of};
pub use producer::Producer;
pub use reader::Reader;
pub use record::{HALF_PAST, Record, labels, minute, noise, numbered, texts, timed};
pub use topic::Topic;

/// How long anything may take. Only a failing test waits this long, so it suits a crowded machine.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Asks `probe` until it has an answer.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(answer) = probe() {
            return answer;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep((began.elapsed() / 10).clamp(Duration::from_millis(5), PATIENCE / 450));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// A name for a topic or a group. It has no digits, which could pass for an offset in a message.
pub fn unique_name() -> String {
    iter::once('t').chain(iter::repeat_with(fastrand::lowercase).take(11)).collect()
}

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// A module that `make test` builds, by its folder in the repository, such as `examples/orders`.
#[track_caller]
pub fn module(folder: &str) -> String {
    let folder = repository(folder);
    let file = folder.join(folder.file_name().unwrap()).with_extension("wasm");
    assert!(file.exists(), "{} is missing: `make test` builds it", file.display());
    file.display().to_string()
}
