//! A pipeline file, built key by key, and the commands that take it.

use std::{fs, process::Command, sync::Arc};

use tempfile::TempDir;
use toml::{Table, Value};

use super::{Ended, Process, Topic, module, proxy::Proxy, unique_name, wasmill};

#[derive(Clone)]
pub struct Pipeline {
    /// Also its group.
    pub name: String,
    file: Table,
    folder: Arc<TempDir>,
}

impl Pipeline {
    /// A pipeline with a name of its own, from a topic to stdout. Its group rebalances quickly.
    pub fn reading(input: &Topic) -> Self {
        let name = unique_name();
        Self { name: name.clone(), file: Table::new(), folder: Arc::new(TempDir::new().unwrap()) }
            .set("name", name)
            .set("kafka.brokers", &*input.kafka.brokers)
            .set("source.topics", vec![&*input.name])
            .property("heartbeat.interval.ms", "200")
    }

    pub fn between(input: &Topic, output: &Topic) -> Self {
        Self::reading(input).set("sink.topic", &*output.name)
    }

    /// Sets a key such as `source.start`. Dots after the second belong to the key itself.
    pub fn set(mut self, path: &str, value: impl Into<Value>) -> Self {
        let (table, key) = self.place(path);
        table.insert(key.to_owned(), value.into());
        self
    }

    pub fn unset(mut self, path: &str) -> Self {
        let (table, key) = self.place(path);
        table.remove(key).unwrap();
        self
    }

    fn place<'path>(&mut self, path: &'path str) -> (&mut Table, &'path str) {
        let mut parts: Vec<_> = path.splitn(3, '.').collect();
        let key = parts.pop().unwrap();
        let table = parts.into_iter().fold(&mut self.file, |table, part| {
            table.entry(part).or_insert(Table::new().into()).as_table_mut().unwrap()
        });
        (table, key)
    }

    /// Sets a client property.
    pub fn property(self, key: &str, value: &str) -> Self {
        self.set(&format!("kafka.properties.{key}"), value)
    }

    /// Makes the group give up on a silent member soon.
    pub fn short_session(self) -> Self {
        self.property("session.timeout.ms", "3000")
    }

    /// The broker sets the heartbeat and the session of such a group.
    pub fn kip_848(self) -> Self {
        self.unset("kafka.properties.heartbeat.interval.ms").property("group.protocol", "consumer")
    }

    /// Reaches the cluster through a proxy.
    pub fn through(self, proxy: &Proxy) -> Self {
        self.set("kafka.brokers", &*proxy.brokers)
    }

    pub fn dead_letters(self, topic: &Topic) -> Self {
        self.set("errors.topic", &*topic.name)
    }

    /// Takes this long over every record.
    pub fn slow(self, delay_ms: u32) -> Self {
        self.probe(&[("slow", ""), ("delay_ms", &delay_ms.to_string())])
    }

    pub fn exactly_once(self) -> Self {
        self.set("sink.delivery", "exactly-once")
    }

    /// Appends a transform.
    pub fn transform(mut self, module: &str, settings: &[(&str, &str)]) -> Self {
        let settings: Table = settings.iter().map(|&(key, it)| (key.into(), it.into())).collect();
        let stage = [("module".into(), module.into()), ("settings".into(), settings.into())];
        let stages = self.file.entry("transforms").or_insert(Value::Array(Vec::new()));
        stages.as_array_mut().unwrap().push(Table::from_iter(stage).into());
        self
    }

    /// Appends the module in `host/tests/modules/probe`, whose source lists its settings.
    pub fn probe(self, settings: &[(&str, &str)]) -> Self {
        self.transform(&module("host/tests/modules/probe"), settings)
    }

    /// `wasmill COMMAND FILE FLAGS…`. The file lasts as long as the pipeline.
    pub fn command(&self, command: &str, flags: &[&str]) -> Command {
        let file = self.folder.path().join(unique_name()).with_extension("toml");
        fs::write(&file, self.file.to_string()).unwrap();
        let mut command = wasmill([command]);
        command.arg(file).args(flags);
        command
    }

    pub fn spawn(&self, command: &str, flags: &[&str]) -> Process {
        let mut process = Process::spawn(&mut self.command(command, flags));
        process.folder = Some(self.folder.clone());
        process
    }

    /// Runs a command to its end.
    #[track_caller]
    pub fn call(&self, command: &str, flags: &[&str]) -> Ended {
        self.spawn(command, flags).wait()
    }

    /// Starts `run`.
    pub fn start(&self) -> Process {
        self.spawn("run", &[])
    }

    /// Starts `run`, and waits until it reads this many partitions.
    #[track_caller]
    pub fn start_reading(&self, partitions: usize) -> Process {
        let mut process = self.start();
        process.wait_for_partitions(partitions);
        process
    }

    /// `run --stop latest`, to its end.
    #[track_caller]
    pub fn drain(&self) -> Ended {
        self.call("run", &["--stop", "latest"])
    }
}
