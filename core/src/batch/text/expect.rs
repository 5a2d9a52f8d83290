use serde_json::Value;

use super::Line;

/// A line of a file of expected outputs. It holds an output only to the fields that it states.
pub struct Expected<'a>(pub Line<'a>);

impl Expected<'_> {
    /// The names of the fields in which `actual` differs.
    pub fn differences(&self, actual: &Line) -> Vec<&'static str> {
        fn holds<T: PartialEq>(stated: &Option<T>, actual: &Option<T>) -> bool {
            stated.is_none() || stated == actual
        }
        let Self(expected) = self;
        let error = match (&expected.error, &actual.error) {
            (Some(part), Some(message)) => message.contains(part),
            (None, None) => true,
            _ => return vec!["error"],
        };
        let route = actual.route.clone().unwrap_or_default();
        [
            ("topic", holds(&expected.topic, &actual.topic)),
            ("partition", holds(&expected.partition, &actual.partition)),
            ("offset", holds(&expected.offset, &actual.offset)),
            ("timestamp", holds(&expected.timestamp, &actual.timestamp)),
            ("key", holds(&expected.key, &actual.key)),
            ("value", holds(&expected.value, &actual.value) || self.is_same_json(actual)),
            ("headers", holds(&expected.headers, &actual.headers)),
            ("route", holds(&expected.route, &Some(route))),
            ("to_partition", holds(&expected.to_partition, &actual.to_partition.or(Some(-1)))),
            ("error", error),
        ]
        .into_iter()
        .filter_map(|(name, holds)| (!holds).then_some(name))
        .collect()
    }

    /// A value that is written as JSON stands for that JSON however it is spaced or ordered.
    fn is_same_json(&self, actual: &Line) -> bool {
        let parse = |line: &Line| serde_json::from_slice::<Value>(line.value()?).ok();
        self.0.value_is_json && parse(&self.0).is_some_and(|json| Some(json) == parse(actual))
    }
}
