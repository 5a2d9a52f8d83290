//! A steady trickle of records into every partition of a topic, new ones too.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread::{Scope, ScopedJoinHandle},
    time::Duration,
};

use super::{Record, Topic, numbered};

const RECORDS_A_ROUND: i64 = 5;
const PAUSE: Duration = Duration::from_millis(30);

/// Stops when dropped.
pub struct Load<'scope> {
    running: mpsc::Sender<()>,
    writer: ScopedJoinHandle<'scope, ()>,
}

impl<'scope> Load<'scope> {
    /// Records on odd partitions have keys, and so spread over an output's partitions.
    pub fn start(scope: &'scope Scope<'scope, '_>, topic: &'scope Topic) -> Self {
        let (running, stopped) = mpsc::channel();
        let producer = topic.kafka.producer(&[("enable.idempotence", "true")]);
        let key = |record: Record| match record.partition % 2 {
            0 => record,
            _ => Record { key: record.value.clone(), ..record },
        };
        let writer = scope.spawn(move || {
            let mut next = 0;
            while stopped.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
                let numbers = next..next + RECORDS_A_ROUND;
                next = numbers.end;
                let round =
                    (0..producer.partitions(topic)).flat_map(|it| numbered(it, numbers.clone()));
                producer.write(topic, round.map(key));
            }
        });
        Self { running, writer }
    }

    /// Returns once every record is acknowledged.
    pub fn stop(self) {
        drop(self.running);
        self.writer.join().unwrap();
    }
}
