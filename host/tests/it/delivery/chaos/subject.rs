//! One pipeline under test: three instances, each behind a proxy of its own.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use super::{
    fault::{Harm, INSTANCES},
    report,
};
use crate::harness::{
    checker::{Findings, check},
    proxy::{Action, ApiKey, Proxy},
    *,
};

/// Records that hold this become dead letters.
const REJECTED: &str = "37";

pub struct Subject {
    delivery: &'static str,
    pub output: Topic,
    dead: Topic,
    pipeline: Pipeline,
    instances: [Instance; INSTANCES],
    reader: Reader,
}

struct Instance {
    process: Process,
    proxy: Proxy,
    network: Arc<Mutex<Network>>,
    frozen_until: Option<Instant>,
}

/// What is wrong with an instance's connections.
#[derive(Default)]
struct Network {
    cut_until: Option<Instant>,
    delay: Option<(Duration, Instant)>,
    replies_to_cut: Vec<ApiKey>,
    replies_cut: usize,
}

impl Network {
    fn decide(&mut self, api: ApiKey) -> Action {
        let now = Instant::now();
        if self.cut_until > Some(now) {
            return Action::Cut;
        }
        if let Some(at) = self.replies_to_cut.iter().position(|&it| it == api) {
            self.replies_to_cut.swap_remove(at);
            self.replies_cut += 1;
            return Action::CutReply;
        }
        self.delay
            .filter(|&(_, until)| until > now)
            .map_or(Action::Forward, |it| Action::Delay(it.0))
    }
}

impl Subject {
    pub fn start(input: &Topic, delivery: &'static str, protocol: &str) -> Self {
        let (output, dead) = (input.kafka.topic(3), input.kafka.topic(1));
        let pipeline = Pipeline::between(input, &output)
            .dead_letters(&dead)
            .probe(&[("reject", REJECTED)])
            .set("sink.delivery", delivery)
            .set("source.discovery-interval", "1s")
            .property("transaction.timeout.ms", "3000");
        let pipeline = match protocol {
            "classic" => pipeline.short_session(),
            "consumer" => pipeline.kip_848(),
            _ => panic!("the protocol is `classic` or `consumer`"),
        };
        let instances = [(); INSTANCES].map(|()| {
            let (proxy, network) = (Proxy::before(&input.kafka), Arc::<Mutex<Network>>::default());
            let faults = network.clone();
            proxy.rule(move |request| faults.lock().unwrap().decide(request.api));
            let process = pipeline.clone().through(&proxy).start();
            Instance { process, proxy, network, frozen_until: None }
        });
        Self { delivery, reader: Reader::new(&output, &[]), output, dead, pipeline, instances }
    }

    pub fn harm(&mut self, index: usize, harm: Harm) {
        self.thaw(false);
        let (instance, now) = (&mut self.instances[index], Instant::now());
        let mut network = instance.network.lock().unwrap();
        match harm {
            Harm::Kill => {
                instance.process.signal(Signal::KILL);
                instance.process = self.pipeline.clone().through(&instance.proxy).start();
                instance.frozen_until = None;
            }
            Harm::Freeze(time) => {
                instance.process.signal(Signal::STOP);
                instance.frozen_until = Some(now + time);
            }
            Harm::CutOff(time) => network.cut_until = Some(now + time),
            Harm::Delay(time) => network.delay = Some((time, now + Duration::from_secs(2))),
            // Without transactions, the request that commits is another.
            Harm::CutReply(ApiKey::EndTxn | ApiKey::TxnOffsetCommit)
                if self.delivery != "exactly-once" =>
            {
                network.replies_to_cut.push(ApiKey::OffsetCommit);
            }
            Harm::CutReply(api) => network.replies_to_cut.push(api),
        }
    }

    /// Wakes the instances whose time is up. None may have ended by itself.
    fn thaw(&mut self, all: bool) {
        for instance in &mut self.instances {
            assert!(instance.process.is_running(), "an instance of {} ended", self.delivery);
            if instance.frozen_until.take_if(|until| all || *until <= Instant::now()).is_some() {
                instance.process.signal(Signal::CONT);
            }
        }
    }

    /// How many outputs can be read so far.
    pub fn delivered(&mut self) -> usize {
        self.thaw(false);
        self.reader.poll().len()
    }

    /// Waits for the pipeline to commit the whole input, and compares.
    pub fn finish(mut self, input: &Topic) -> Findings {
        let during_faults = self.delivered();
        self.thaw(true);
        self.instances[0].process.wait_for_commits(input, &self.pipeline.name);
        let mut replies_cut = 0;
        for instance in self.instances {
            instance.proxy.forward_all();
            instance.process.stop();
            replies_cut += instance.network.lock().unwrap().replies_cut;
        }
        let [output, mut dead] = [&self.output, &self.dead].map(Topic::read_when_settled);
        assert!(
            dead.iter().all(|letter| letter.text().contains(REJECTED)),
            "a good record was set aside"
        );
        assert!(!output.iter().any(|it| it.text().contains(REJECTED)), "a bad record got through");
        dead.iter_mut().for_each(|letter| letter.partition = -1);
        let (input, written) = (input.read(), [output, dead].concat());
        let findings = check(&input, &written);
        let Findings { lost, repeated, reordered, invented } = &findings;
        let [lost, repeated, reordered, invented] =
            [lost, repeated, reordered, invented].map(Vec::len);
        report(&format!(
            "{}: {} records, {lost} lost, {repeated} repeated, {reordered} reordered, {invented} invented \
             ({during_faults} outputs came while faults went on; {replies_cut} replies were cut)",
            self.delivery,
            input.len(),
        ));
        findings
    }
}
