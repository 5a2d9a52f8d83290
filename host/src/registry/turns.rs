//! Instances all want the same schema at once, and one request serves them. A schema for which the
//! registry keeps failing holds up no other.

use std::{
    collections::HashMap,
    sync::{self, Arc},
};

use tokio::sync::{Mutex, OwnedMutexGuard};

use super::Lookup;

#[derive(Default)]
pub struct Turns(sync::Mutex<HashMap<Lookup, Arc<Mutex<()>>>>);

impl Turns {
    pub async fn take(&self, lookup: &Lookup) -> OwnedMutexGuard<()> {
        let turn = {
            let mut turns = self.0.lock().expect("nothing panics under the lock");
            turns.retain(|_, turn| Arc::strong_count(turn) > 1);
            turns.entry(lookup.clone()).or_default().clone()
        };
        turn.lock_owned().await
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn only_the_same_lookup_waits_and_ended_turns_are_forgotten() {
        let turns = Turns::default();
        let take = |id| turns.take(&Lookup::Id(id)).now_or_never();
        let held = take(1).unwrap();
        assert!(take(1).is_none());
        assert!(take(2).is_some());
        drop(held);
        assert!(take(1).is_some());
        assert_eq!(turns.0.lock().unwrap().len(), 1);
    }
}
