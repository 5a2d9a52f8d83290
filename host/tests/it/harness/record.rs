//! A Kafka record as the tests write and read it.

use std::ops::Range;

use rdkafka::message::{BorrowedMessage, Headers, Message};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    pub partition: i32,
    /// Ignored when writing.
    pub offset: i64,
    /// `None` is written as now.
    pub timestamp: Option<i64>,
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: Vec<(String, Option<Vec<u8>>)>,
}

impl Record {
    /// A record for partition 0 with no key.
    pub fn new(value: impl Into<Vec<u8>>) -> Self {
        Self { value: Some(value.into()), ..Self::default() }
    }

    pub fn on(self, partition: i32) -> Self {
        Self { partition, ..self }
    }

    pub fn at(self, epoch_ms: i64) -> Self {
        Self { timestamp: Some(epoch_ms), ..self }
    }

    pub fn keyed(self, key: impl Into<Vec<u8>>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    pub fn with_header(mut self, name: &str, value: Option<&str>) -> Self {
        self.headers.push((name.to_owned(), value.map(Into::into)));
        self
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.value.as_deref().unwrap_or(b"<null>")).into_owned()
    }

    /// The value of the last header of that name.
    #[track_caller]
    pub fn header(&self, name: &str) -> String {
        let found = self.headers.iter().rfind(|(key, _)| key == name);
        let Some((_, Some(value))) = found else { panic!("no header {name} in {self:?}") };
        String::from_utf8(value.clone()).unwrap()
    }
}

impl From<&BorrowedMessage<'_>> for Record {
    fn from(message: &BorrowedMessage<'_>) -> Self {
        let headers = message.headers().into_iter().flat_map(Headers::iter);
        Self {
            partition: message.partition(),
            offset: message.offset(),
            timestamp: message.timestamp().to_millis(),
            key: message.key().map(Vec::from),
            value: message.payload().map(Vec::from),
            headers: headers.map(|it| (it.key.to_owned(), it.value.map(Vec::from))).collect(),
        }
    }
}

/// Records whose values tell them apart: `0-7` is number 7 of partition 0.
pub fn numbered(partition: i32, numbers: Range<i64>) -> Vec<Record> {
    numbers.map(|number| Record::new(format!("{partition}-{number}")).on(partition)).collect()
}

/// 2026-07-12 10:30 in Shanghai, which is 02:30 UTC.
pub const HALF_PAST: i64 = 1_783_823_400_000;

/// The moment this many minutes after [`HALF_PAST`].
pub fn minute(number: i64) -> i64 {
    HALF_PAST + number * 60_000
}

/// [`numbered`] records, each stamped with the [`minute`] of its number.
pub fn timed(partition: i32, numbers: Range<i64>) -> Vec<Record> {
    let records = numbered(partition, numbers.clone()).into_iter();
    records.zip(numbers).map(|(record, number)| record.at(minute(number))).collect()
}

/// The values of these partitions' [`numbered`] records.
pub fn labels<const N: usize>(ranges: [(i32, Range<i64>); N]) -> Vec<String> {
    ranges
        .into_iter()
        .flat_map(|(partition, numbers)| texts(&numbered(partition, numbers)))
        .collect()
}

/// Letters that hardly compress.
pub fn noise(bytes: usize) -> String {
    let mut random = fastrand::Rng::with_seed(bytes as u64);
    (0..bytes).map(|_| random.alphabetic()).collect()
}

pub fn texts(records: &[Record]) -> Vec<String> {
    records.iter().map(Record::text).collect()
}
