//! The registry's answers, within a bound.

use std::{
    collections::{HashMap, VecDeque},
    time::{Duration, Instant},
};

use super::{Answer, Lookup, Reference};

const MAX_BYTES: usize = 32 << 20;
/// What an entry or a reference counts for beyond its text.
const OVERHEAD_BYTES: usize = 256;
/// How soon a subject's new version is noticed.
const LATEST_LIFETIME: Duration = Duration::from_secs(60);
/// Long enough to absorb a run of bad records; short, since the schema may be about to appear.
const UNKNOWN_LIFETIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Cache {
    entries: HashMap<Lookup, Entry>,
    /// The keys of `entries`, oldest first.
    order: VecDeque<Lookup>,
    bytes: usize,
}

struct Entry {
    answer: Answer,
    expires: Option<Instant>,
    bytes: usize,
}

impl Cache {
    pub fn get(&self, lookup: &Lookup, now: Instant) -> Option<Answer> {
        let entry = self.entries.get(lookup)?;
        entry.expires.is_none_or(|expires| now < expires).then(|| entry.answer.clone())
    }

    pub fn insert(&mut self, lookup: Lookup, answer: Answer, now: Instant) {
        let lifetime = match (&lookup, &answer) {
            (_, None) => Some(UNKNOWN_LIFETIME),
            (Lookup::Subject { version: None, .. }, _) => Some(LATEST_LIFETIME),
            _ => None,
        };
        let bytes = weight(&lookup, &answer);
        self.bytes += bytes;
        let entry = Entry { answer, expires: lifetime.map(|lifetime| now + lifetime), bytes };
        match self.entries.insert(lookup.clone(), entry) {
            Some(replaced) => self.bytes -= replaced.bytes,
            None => self.order.push_back(lookup),
        }
        while self.bytes > MAX_BYTES
            && let Some(oldest) = self.order.pop_front()
        {
            self.bytes -= self.entries.remove(&oldest).map_or(0, |entry| entry.bytes);
        }
    }
}

fn weight(lookup: &Lookup, answer: &Answer) -> usize {
    let reference = |to: &Reference| OVERHEAD_BYTES + to.name.len() + to.subject.len();
    let subject = if let Lookup::Subject { subject, .. } = lookup { subject.len() } else { 0 };
    let schema = answer.as_ref().map_or(0, |schema| {
        schema.text.len() + schema.references.iter().map(reference).sum::<usize>()
    });
    OVERHEAD_BYTES + 2 * subject + schema
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::registry::Schema;

    fn schema(bytes: usize) -> Answer {
        let text = "x".repeat(bytes);
        Some(Arc::new(Schema { id: 1, format: "AVRO".into(), text, references: Vec::new() }))
    }

    #[test]
    fn only_answers_that_can_change_expire() {
        let subject = |version| Lookup::Subject { subject: "s".into(), version };
        let (mut cache, start) = (Cache::default(), Instant::now());
        let lookups = [Lookup::Id(1), subject(Some(1)), subject(None), Lookup::Id(2)];
        for (lookup, answer) in lookups.iter().zip([schema(1), schema(1), schema(1), None]) {
            cache.insert(lookup.clone(), answer, start);
        }
        let known = |after| lookups.each_ref().map(|key| cache.get(key, start + after).is_some());
        assert_eq!(known(Duration::ZERO), [true, true, true, true]);
        assert_eq!(known(UNKNOWN_LIFETIME), [true, true, true, false]);
        assert_eq!(known(LATEST_LIFETIME), [true, true, false, false]);
    }

    #[test]
    fn the_oldest_entries_make_room() {
        let (mut cache, now, large) = (Cache::default(), Instant::now(), schema(1 << 20));
        for id in (0..100).flat_map(|id| [id, id]) {
            cache.insert(Lookup::Id(id), large.clone(), now);
        }
        let kept = (0..100).filter(|&id| cache.get(&Lookup::Id(id), now).is_some());
        assert!(kept.eq(69..100));
        assert_eq!(cache.order.len(), 31);
    }
}
