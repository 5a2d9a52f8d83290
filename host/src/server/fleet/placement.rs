//! Which nodes run a job. Kafka's group protocol shares the slots out; the rest follows from that.

use std::collections::BTreeSet;

use crate::server::topics::SLOTS;

/// Who owns each slot, as far as this node knows.
pub struct Placement<'a> {
    own: &'a BTreeSet<usize>,
    others: [Option<&'a str>; SLOTS],
}

impl<'a> Placement<'a> {
    pub fn new(own: &'a BTreeSet<usize>, others: impl Iterator<Item = (&'a str, usize)>) -> Self {
        let mut owners = [None; SLOTS];
        others.for_each(|(node, slot)| owners[slot % SLOTS] = Some(node));
        Self { own, others: owners }
    }

    /// A job runs on the owner of its slot and, for each further instance, on the next node along
    /// the slots that does not have it yet. Nodes that disagree for a moment only share its partitions.
    pub fn is_here(&self, job: &str, instances: u32) -> bool {
        let first = crc_fast::checksum(crc_fast::CrcAlgorithm::Crc32Iscsi, job.as_bytes()) as usize;
        let mut earlier = BTreeSet::new();
        for slot in (0..SLOTS).map(|step| (first + step) % SLOTS) {
            if self.own.contains(&slot) {
                return earlier.len() < instances as usize;
            }
            // The first slot has an owner even if it has not been heard from.
            if earlier.is_empty() || self.others[slot].is_some() {
                earlier.insert(self.others[slot]);
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_instance_has_a_node_of_its_own() {
        let (mut random, names) = (fastrand::Rng::with_seed(1), ["a", "b", "c", "d"]);
        for round in 0..500 {
            let nodes = &names[..random.usize(1..=names.len())];
            let mut owners = Vec::from_iter((0..SLOTS).map(|slot| nodes[slot % nodes.len()]));
            random.shuffle(&mut owners);
            let instances = random.u32(1..=5);
            let runs = |node: &&&str| {
                let own = (0..SLOTS).filter(|&slot| owners[slot] == **node).collect();
                let others = owners.iter().copied().zip(0..).filter(|(other, _)| other != *node);
                Placement::new(&own, others).is_here(&round.to_string(), instances)
            };
            assert_eq!(nodes.iter().filter(runs).count(), nodes.len().min(instances as usize));
        }
    }

    #[test]
    fn a_silent_owner_keeps_its_job() {
        let runs = |slot: &usize| Placement::new(&[*slot].into(), [].into_iter()).is_here("job", 1);
        assert_eq!((0..SLOTS).filter(runs).count(), 1);
    }
}
