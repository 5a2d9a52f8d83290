//! A broker from `scripts/kafka up --secure`, and pipelines that reach it through its listeners.

use std::{fs, path::PathBuf, process::Command};

use super::token_server::{TOKEN_START, TokenServer};
use crate::harness::*;

pub struct Secured {
    cluster: Cluster,
    /// Through the plaintext listener, where everything is allowed.
    pub kafka: Kafka,
    /// Holds the certificates.
    pub folder: PathBuf,
}

impl Secured {
    pub fn up() -> Self {
        let cluster = Cluster::up(&["--secure", "--set", "connections.max.idle.ms=2000"]);
        let folder = fs::read_to_string(cluster.file("data")).unwrap().trim().into();
        Self { kafka: cluster.kafka(), cluster, folder }
    }

    pub fn address(&self, listener: &str) -> String {
        let listeners = self.text("listeners");
        listeners.lines().find_map(|it| it.strip_prefix(&format!("{listener}="))).unwrap().into()
    }

    pub fn text(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap()
    }

    /// Runs a tool among the certificates.
    pub fn run(&self, line: &str) {
        let mut words = line.split_whitespace();
        succeed(Command::new(words.next().unwrap()).args(words).current_dir(&self.folder));
    }

    /// Runs one of Kafka's own tools on the cluster.
    pub fn administer(&self, class: &str, args: &str) {
        let tool = ["tool", class, "--bootstrap-server", &self.kafka.brokers];
        self.cluster.script(&Vec::from_iter(tool.into_iter().chain(args.split_whitespace())));
    }

    /// A copy of ten records through `address`, with this `client.properties`.
    pub fn copy(&self, address: &str, properties: &str) -> Copy {
        let (input, output) = (self.kafka.topic(1), self.kafka.topic(1));
        input.fill(0..10);
        let file = self.folder.join(unique_name());
        fs::write(&file, properties).unwrap();
        let pipeline = Pipeline::between(&input, &output)
            .set("kafka.brokers", address)
            .set("kafka.properties-file", file.display().to_string());
        Copy { input, output, pipeline }
    }
}

pub struct Copy {
    pub input: Topic,
    pub output: Topic,
    pub pipeline: Pipeline,
}

impl Copy {
    /// With the fullest log, in which there must be no secret.
    #[track_caller]
    pub fn drain(&self) -> Ended {
        let mut command =
            self.pipeline.command("run", &["--stop", "latest", "--log-level", "trace"]);
        let ended = Process::spawn(command.env("NO_PROXY", "localhost")).wait();
        for secret in ["-secret", "PRIVATE KEY", TOKEN_START] {
            assert!(!ended.stderr.contains(secret) && !ended.stdout.contains(secret), "{secret}");
        }
        ended
    }

    pub fn start(&self) -> Process {
        Process::spawn(self.pipeline.command("run", &[]).env("NO_PROXY", "localhost"))
    }

    /// The records show that the wire plane got in, and the commit that the control plane did.
    #[track_caller]
    pub fn works(&self) {
        self.drain().succeeded();
        self.assert_done();
    }

    #[track_caller]
    pub fn assert_done(&self) {
        checker::compare(&self.input, &self.output).assert_exactly_once();
        assert_eq!(self.input.commits(&self.pipeline.name), [Some(self.input.ends()[0])]);
    }

    #[track_caller]
    pub fn fails(&self, status: i32, facts: &[&str]) {
        self.drain().failed(status, facts);
        assert_eq!(self.output.ends(), [0]);
    }
}

pub const TLS: &str = "security.protocol=SSL\nssl.ca.location=ca.pem\n";
const SASL_TLS: &str = "security.protocol=SASL_SSL\nssl.ca.location=ca.pem\n";

pub fn password(mechanism: &str, user: &str) -> String {
    format!(
        "{SASL_TLS}sasl.mechanism={mechanism}\nsasl.username={user}\nsasl.password={user}-secret\n"
    )
}

pub fn oauth(server: &TokenServer) -> String {
    format!(
        "{SASL_TLS}sasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url={}\n\
         https.ca.location=ca.pem\nsasl.oauthbearer.scope=alice\nsasl.oauthbearer.extensions=pool=p\n\
         sasl.oauthbearer.client.id=app\nsasl.oauthbearer.client.secret=app-secret\n",
        server.url
    )
}
