//! A cluster of a test's own. Starting one is costly, so prefer [`Kafka::shared`].

use std::{
    env, fs,
    path::PathBuf,
    process::{Command, Output},
};

use tempfile::TempDir;

use super::{Kafka, repository};

/// Taken down when dropped.
pub struct Cluster {
    state: TempDir,
}

impl Cluster {
    /// `scripts/kafka up` with these options, at the release in `WASMILL_TEST_KAFKA` if that is set.
    pub fn up(options: &[&str]) -> Self {
        let cluster = Self { state: TempDir::new().unwrap() };
        let version = env::var("WASMILL_TEST_KAFKA").ok();
        let version: Vec<_> = version.iter().flat_map(|it| ["--version", it]).collect();
        cluster.script(&[&["up"], &*version, options].concat());
        cluster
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
