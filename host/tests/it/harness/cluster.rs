//! A cluster of a test's own. Starting one is costly, so prefer [`Kafka::shared`].

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
    sync::{Arc, Mutex, PoisonError, Weak},
};

use tempfile::TempDir;

use super::{Kafka, repository};

/// Taken down when dropped.
pub struct Cluster {
    state: TempDir,
}

impl Cluster {
    /// `scripts/kafka up` with these options.
    pub fn up(options: &[&str]) -> Self {
        let cluster = Self { state: TempDir::new().unwrap() };
        cluster.script(&[&["up"], options].concat());
        cluster
    }

    /// Lends a cluster of three brokers to one test at a time. Tests that ask at once share its
    /// start, and the last takes it down.
    pub fn with_three_brokers(test: impl FnOnce(&Self)) {
        static CURRENT: Mutex<Weak<Mutex<Cluster>>> = Mutex::new(Weak::new());
        let mut current = CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
        let shared = current.upgrade().unwrap_or_else(|| {
            // The controller checks these against each other too.
            let quick_failover = [
                "group.consumer.session.timeout.ms=3000",
                "group.consumer.min.session.timeout.ms=1000",
                "group.consumer.heartbeat.interval.ms=300",
                "group.consumer.min.heartbeat.interval.ms=100",
            ];
            let settings = quick_failover.map(|setting| ["--set", setting]);
            Arc::new(Mutex::new(Self::up(&[&["--brokers", "3"], settings.as_flattened()].concat())))
        });
        *current = Arc::downgrade(&shared);
        drop(current);
        let cluster = shared.lock().unwrap_or_else(|after_a_failed_test| {
            let cluster = after_a_failed_test.into_inner();
            (1..=3).for_each(|broker| cluster.start(broker));
            cluster
        });
        test(&cluster);
    }

    pub fn kafka(&self) -> Kafka {
        Kafka::at(fs::read_to_string(self.file("bootstrap")).unwrap().trim())
    }

    /// A file that the script keeps about the cluster.
    pub fn file(&self, name: &str) -> PathBuf {
        self.state.path().join(name)
    }

    /// Brokers count from 1.
    pub fn kill(&self, broker: i32) {
        self.script(&["kill", &broker.to_string()]);
    }

    /// Returns once the broker is back in the cluster.
    pub fn start(&self, broker: i32) {
        self.script(&["start", &broker.to_string()]);
    }

    /// Runs a command of `scripts/kafka` on this cluster, and returns what it prints.
    #[track_caller]
    pub fn script(&self, args: &[&str]) -> String {
        succeed(self.command().args(args))
    }

    fn command(&self) -> Command {
        let mut command = Command::new(repository("scripts/kafka"));
        command.arg("--dir").arg(self.state.path());
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        _ = self.command().arg("down").status();
    }
}

/// Runs a tool to its end, and returns what it prints.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}
