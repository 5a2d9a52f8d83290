//! The real binary as a child process.

use std::{
    env,
    ffi::OsStr,
    fs,
    io::Write,
    os::unix::process::ExitStatusExt,
    path::Path,
    process::{Child, Command, Stdio},
    sync::Arc,
};

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
use tempfile::{NamedTempFile, TempDir};

use super::{Reader, Record, Topic, wait_for};

/// The binary, with none of the caller's `WASMILL_` settings and the tests' own cache of compiled modules.
pub fn wasmill(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wasmill"));
    for (name, _) in env::vars().filter(|(name, _)| name.starts_with("WASMILL_")) {
        command.env_remove(name);
    }
    command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command.args(args).stdin(Stdio::null());
    command
}

/// For a shell that is to run `inner`.
pub fn with_environment_of<'a>(inner: &Command, shell: &'a mut Command) -> &'a mut Command {
    inner.get_envs().fold(shell, |shell, (name, value)| match value {
        Some(value) => shell.env(name, value),
        None => shell.env_remove(name),
    })
}

/// Killed when dropped. Its log is shown if the test fails.
pub struct Process {
    child: Child,
    title: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    /// Holds files that it has yet to open.
    pub(super) folder: Option<Arc<TempDir>>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let stdout = NamedTempFile::new().unwrap();
        let handle = stdout.as_file().try_clone().unwrap();
        Self::start(command.stdout(handle), stdout)
    }

    /// Leaves stdout where the command points it.
    pub fn spawn_with_own_stdout(command: &mut Command) -> Self {
        Self::start(command, NamedTempFile::new().unwrap())
    }

    fn start(command: &mut Command, stdout: NamedTempFile) -> Self {
        let stderr = NamedTempFile::new().unwrap();
        let child = command.stderr(stderr.as_file().try_clone().unwrap()).spawn().unwrap();
        let title = format!("{:?} ({})", command.get_args().collect::<Vec<_>>(), child.id());
        Self { child, title, stdout, stderr, folder: None }
    }

    /// Runs the command to its end with this on its stdin.
    pub fn feed(command: &mut Command, stdin: &[u8]) -> Ended {
        let mut file = NamedTempFile::new().unwrap();
        file.write_all(stdin).unwrap();
        Self::spawn(command.stdin(file.reopen().unwrap())).wait()
    }

    pub fn stdout(&self) -> String {
        text(&self.stdout)
    }

    pub fn log(&self) -> String {
        text(&self.stderr)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// The most memory that it has had resident.
    pub fn peak_rss_mib(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        line.trim_end_matches("kB").trim().parse::<u64>().unwrap() / 1024
    }

    /// Like [`wait_for`], but fails as soon as the process has ended.
    #[track_caller]
    pub fn wait_for<T>(&mut self, what: &str, mut probe: impl FnMut(&Self) -> Option<T>) -> T {
        let answer = wait_for(what, || {
            let running = self.is_running();
            let answer = probe(self);
            (answer.is_some() || !running).then_some(answer)
        });
        let Some(answer) = answer else { panic!("{} ended before {what}", self.title) };
        answer
    }

    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut holds: impl FnMut() -> bool) {
        self.wait_for(what, |_| holds().then_some(()));
    }

    /// The first line of the log that holds `text`.
    #[track_caller]
    pub fn wait_for_log(&mut self, text: &str) -> String {
        self.wait_for(&format!("the log to say {text:?}"), |process| {
            let log = process.log();
            let mut lines = log.split_inclusive('\n');
            lines.find(|line| line.contains(text) && line.ends_with('\n')).map(str::to_owned)
        })
    }

    /// Waits until the latest word in the log is that the pipeline reads this many partitions.
    #[track_caller]
    pub fn wait_for_partitions(&mut self, count: usize) {
        self.wait_for(&format!("it to read {count} partitions"), |process| {
            (process.partitions() == Some(count)).then_some(())
        });
    }

    /// How many partitions the pipeline last said that it reads.
    pub fn partitions(&self) -> Option<usize> {
        let count = |after: &str| after.split_once(" partition")?.0.parse().ok();
        self.log().rsplit("reading ").find_map(count)
    }

    /// Waits until the topic holds at least `count` committed records.
    #[track_caller]
    pub fn wait_for_records(&mut self, topic: &Topic, count: usize) -> Vec<Record> {
        let mut reader = Reader::new(topic, &[]);
        self.wait_until(&format!("{count} records in {topic}"), || reader.poll().len() >= count);
        let mut records = reader.poll().to_vec();
        records.sort_by_key(|record| record.partition);
        records
    }

    /// Waits until the group's commits are at the topic's present ends.
    #[track_caller]
    pub fn wait_for_commits(&mut self, topic: &Topic, group: &str) {
        let ends: Vec<_> = topic.ends().into_iter().map(Some).collect();
        self.wait_until(&format!("the commits {ends:?}"), || topic.commits(group) == ends);
    }

    /// The address that `--listen 127.0.0.1:0` picked.
    #[track_caller]
    pub fn address(&mut self) -> String {
        let line = self.wait_for_log("listening on http://");
        let rest = line.split_once("http://").unwrap().1;
        rest.chars().take_while(|&it| it.is_ascii_digit() || it == '.' || it == ':').collect()
    }

    #[track_caller]
    pub fn wait(mut self) -> Ended {
        let what = format!("{} to end", self.title);
        let status = wait_for(&what, || self.child.try_wait().unwrap());
        let status = status.code().or(status.signal().map(|signal| -signal)).unwrap();
        Ended { status, stdout: self.stdout(), stderr: self.log() }
    }

    /// Sends SIGTERM, and expects a clean stop.
    #[track_caller]
    pub fn stop(mut self) -> Ended {
        assert!(self.is_running(), "{} ended by itself", self.title);
        self.signal(Signal::TERM);
        self.wait().succeeded()
    }

    #[track_caller]
    pub fn kill(mut self) {
        assert!(self.is_running(), "{} ended by itself", self.title);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        let status = self.child.wait().unwrap();
        eprintln!("--- {}: {status}\n{}", self.title, self.log());
    }
}

fn text(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned()
}

pub struct Ended {
    /// Minus the signal, if one killed it.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.status, 0, "the exit status");
        self
    }

    /// Expects this status and an error that names all these facts.
    #[track_caller]
    pub fn failed(self, status: i32, facts: &[&str]) -> Self {
        assert_eq!(self.status, status, "the exit status");
        let error = self.stderr.rfind("ERROR").map_or(&*self.stderr, |at| &self.stderr[at..]);
        assert_names(error, facts);
        self
    }

    /// Expects these facts anywhere in the log.
    #[track_caller]
    pub fn said(self, facts: &[&str]) -> Self {
        // Without each line's time, whose digits could pass for an offset.
        let messages =
            self.stderr.lines().map(|line| line.split_once("Z ").map_or(line, |it| it.1));
        assert_names(&messages.collect::<Vec<_>>().join("\n"), facts);
        self
    }

    /// Stdout as one JSON value a line.
    #[track_caller]
    pub fn json_lines(&self) -> Vec<serde_json::Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The values of the records on stdout, by source partition.
    #[track_caller]
    pub fn values(&self) -> Vec<String> {
        let mut records = self.json_lines();
        records.sort_by_key(|record| record["partition"].as_i64());
        records.iter().map(|record| record["value"].as_str().unwrap().to_owned()).collect()
    }

    /// One field of every partition in a `--json` report.
    #[track_caller]
    pub fn column(&self, field: &str) -> serde_json::Value {
        self.json()["partitions"].as_array().unwrap().iter().map(|it| it[field].clone()).collect()
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// Letter case is ignored, and a number counts only where it is not part of a longer one.
#[track_caller]
fn assert_names(message: &str, facts: &[&str]) {
    let text = message.to_lowercase();
    let digit = |it: char| it.is_ascii_digit();
    for fact in facts.iter().map(|fact| fact.to_lowercase()) {
        let named = text.match_indices(&fact).any(|(at, _)| {
            !(fact.starts_with(digit) && text[..at].ends_with(digit)
                || fact.ends_with(digit) && text[at + fact.len()..].starts_with(digit))
        });
        assert!(named, "{fact:?} is not named in: {message}");
    }
}
