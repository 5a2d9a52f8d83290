//! Java's client, for what it does differently from librdkafka. Each call starts a JVM.

use std::process::Command;

use super::{Process, Record, Topic, repository, succeed};

impl Topic {
    /// Writes the keys and values of each codec's records as one batch a partition.
    /// Partition -1 leaves the choice to Java's partitioner.
    pub fn write_with_java(&self, records: impl IntoIterator<Item = (&'static str, Record)>) {
        let line = |(codec, record): (&str, Record)| {
            let key = str::from_utf8(record.key.as_deref().unwrap()).unwrap();
            format!("{codec}\t{}\t{key}\t{}\n", record.partition, record.text())
        };
        let lines: String = records.into_iter().map(line).collect();
        Process::feed(&mut self.java("write"), lines.as_bytes()).succeeded();
    }

    /// The values in a topic of one partition.
    pub fn read_with_java(&self) -> Vec<String> {
        succeed(&mut self.java("read")).lines().map(str::to_owned).collect()
    }

    fn java(&self, task: &str) -> Command {
        let classpath = succeed(Command::new(repository("scripts/kafka")).arg("classpath"));
        let mut java = Command::new("java");
        java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dstdout.encoding=UTF-8"]);
        java.args(["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", classpath.trim()]);
        java.arg(repository("host/tests/java/Client.java"));
        java.args([task, &self.kafka.brokers, &self.name]);
        java
    }
}
